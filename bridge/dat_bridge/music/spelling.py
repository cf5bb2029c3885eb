"""Chord symbols, spelled for the key.

Notes are placed on the line of fifths (F = -1, C = 0, G = 1, F# = 6), where a scale degree lies
at the same distance from the tonic in every key.
"""

from functools import cache

from dat_bridge.music.chords import Chord
from dat_bridge.music.keys import Key

_LETTERS = "FCGDAEB"
_EASY_TO_READ = range(-6, 11)  # Gb to A#: no Cb, Fb, E#, B# or double accidental.
_DIMINISHED = ("dim", "dim7", "m7b5")
_TRITONE = 6


@cache  # At most 144 chords in 25 keys.
def chord_symbol(chord: Chord, key: Key | None) -> str:
    """Such as `Bb` in F and `A#dim` in B. With no key, spelled as in C."""
    key = key or Key(0, minor=False)
    degree = _degree_in_fifths(chord, key)
    place = _tonic_in_fifths(key) + degree
    in_scale = degree in (range(-4, 3) if key.minor else range(-1, 6))
    if not in_scale and place not in _EASY_TO_READ:
        place += 12 if place < 0 else -12
    sharps, letter = divmod(place + 1, 7)
    return _LETTERS[letter] + "#" * sharps + "b" * -sharps + chord.quality


def _tonic_in_fifths(key: Key) -> int:
    name = str(key)
    return _LETTERS.index(name[0]) - 1 + 7 * (name.count("#") - name.count("b"))


def _degree_in_fifths(chord: Chord, key: Key) -> int:
    """Borrowed chords stand on lowered degrees, and leading-tone chords on raised ones."""
    semitones = (chord.root - key.tonic) % 12
    if chord.quality in _DIMINISHED:
        flattest = -4 if key.minor else -1
    elif semitones == _TRITONE and not chord.is_minor:
        flattest = -6  # The tritone substitute, on bV.
    else:
        flattest = -5
    return (semitones * 7 - flattest) % 12 + flattest
