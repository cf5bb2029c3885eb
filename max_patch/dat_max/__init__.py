"""The Max for Live device and what builds it."""
