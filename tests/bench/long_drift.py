"""Ten minutes on each clock, for drift and for the rare late chord."""

from tests.bench.midi_timing import BPM, lateness_rows, midi_system


def rows(quick):
    with midi_system():
        yield from lateness_rows(12 if quick else 10 * BPM)
