"""Note to chord over MIDI ports, and how punctual the chords are on each clock."""

from tests.bench.midi_timing import lateness_rows, midi_system, note_to_chord_rows


def rows(quick):
    with midi_system():
        yield from note_to_chord_rows(3 if quick else 40)
        yield from lateness_rows(3 if quick else 44)
