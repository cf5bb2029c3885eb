"""The live model: a conditional VAE on a small causal backbone."""
