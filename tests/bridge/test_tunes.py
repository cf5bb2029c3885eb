import pytest

from dat_bridge.tunes import TUNES


@pytest.mark.parametrize("title", TUNES)
def test_melody_and_chords_end_together_on_the_tonic(title):
    song = TUNES[title]
    note, span, key = song.melody[-1], song.chords[-1], song.keys[0].key
    assert note.beat + note.beats == span.beat + span.beats
    assert note.pitch % 12 == span.chord.root == key.tonic
    assert span.chord.is_minor == key.minor


def test_a_bar_is_shared_among_its_words_and_holds_cross_bar_lines():
    melody = [note[:3] for note in TUNES["Amazing Grace"].melody]
    assert melody[:4] == [(2, 1, 62), (3, 2, 67), (5, 0.5, 71), (5.5, 0.5, 67)]
    assert (21, 5, 74) in melody
