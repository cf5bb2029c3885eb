from hypothesis import given, settings
from hypothesis import strategies as st

from dat_bridge.music.frames import HELD, ONSET, REST, Framer, melody_frames
from dat_bridge.music.meter import Meter, MeterChange, pulses
from dat_bridge.music.song import Note

BAR = list(pulses([MeterChange(0, Meter(4, 4))], 4))


def test_steps_are_onsets_holds_and_rests():
    frames = melody_frames([Note(0, 0.5, 60), Note(0.75, 0.5, 64)], BAR[:2])
    assert frames == [(ONSET + 60, HELD + 60, REST, ONSET + 64), (HELD + 64, REST, REST, REST)]


def test_a_note_just_ahead_of_the_beat_counts_as_on_it():
    assert melody_frames([Note(0.9, 1, 62)], BAR[:2]) == [
        (REST,) * 4,
        (ONSET + 62, HELD + 62, HELD + 62, HELD + 62),
    ]


def test_the_top_of_notes_struck_together_is_the_melody():
    chord = [Note(0, 1, 64), Note(0.02, 1, 72), Note(0.04, 1, 60)]
    assert melody_frames(chord, BAR) == melody_frames([Note(0, 1, 72)], BAR)


def test_an_overlap_gives_way_to_the_new_note():
    legato = [Note(0, 1.4, 67), Note(1, 1, 60)]
    assert melody_frames(legato, BAR) == melody_frames([Note(0, 1, 67), Note(1, 1, 60)], BAR)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 95), st.integers(1, 48), st.integers(0, 127)),
        unique_by=lambda note: note[2],
    )
)
def test_notes_heard_live_give_the_frames_of_the_written_melody(drawn):
    melody = sorted(Note(start / 24, length / 24, pitch) for start, length, pitch in drawn)
    events = [(note.beat, 1, order, note.pitch) for order, note in enumerate(melody)]
    events += [(note.beat + note.beats, 0, 0, note.pitch) for note in melody]
    framer = Framer()
    for beat, is_on, _, pitch in sorted(events):
        (framer.note_on if is_on else framer.note_off)(beat, pitch)
    assert [framer.take(pulse) for pulse in BAR] == melody_frames(melody, BAR)
