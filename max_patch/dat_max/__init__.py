"""The Max for Live device, a plain Max example, and what builds them."""

DEVICE_FILE = "DAT Harmonizer.amxd"
EXAMPLE_FILE = "dat-example.maxpat"
