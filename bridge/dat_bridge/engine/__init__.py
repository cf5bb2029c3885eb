"""Timed events in, timed events out, with no I/O."""
