"""Keys and note names."""

import re
from typing import NamedTuple

from dat_bridge.errors import UserError

LETTER_PITCH_CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
ACCIDENTAL_SEMITONES = {"#": 1, "♯": 1, "b": -1, "B": -1, "♭": -1}

_MAJOR_TONICS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_MINOR_TONICS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
_KEY = re.compile(r"([a-g][#♯b♭]?)\s*(m|min|minor|maj|major)?", re.IGNORECASE)


class Key(NamedTuple):
    tonic: int
    minor: bool

    def __str__(self) -> str:
        return f"{_MINOR_TONICS[self.tonic]}m" if self.minor else _MAJOR_TONICS[self.tonic]

    def transposed(self, semitones: int) -> "Key":
        return Key((self.tonic + semitones) % 12, self.minor)


KEYS = tuple(Key(tonic, minor) for minor in (False, True) for tonic in range(12))
KEY_INDEX = {key: index for index, key in enumerate(KEYS)}


def pitch_class(note_name: str) -> int:
    """Of a letter followed by any accidentals, such as `Bb` or `f♯`."""
    shift = sum(ACCIDENTAL_SEMITONES[sign] for sign in note_name[1:])
    return (LETTER_PITCH_CLASSES[note_name[0].upper()] + shift) % 12


def parse_key(text: str) -> Key:
    match = _KEY.fullmatch(text.strip())
    if not match:
        raise UserError(f"{text[:40]!r} is not a key; write one like C, F#m or 'Bb minor'")
    return Key(pitch_class(match[1]), (match[2] or "").lower() in ("m", "min", "minor"))
