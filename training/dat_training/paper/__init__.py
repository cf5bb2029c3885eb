"""DAT-CVAE as Zhao, Xia and Wang published it (ISMIR 2022), and the paper's experiments."""
