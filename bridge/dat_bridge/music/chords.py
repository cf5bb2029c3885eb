"""The chord vocabulary: 12 qualities on 12 roots."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# A quality's name is the suffix of its symbol. Commoner qualities come first and win ties.
QUALITIES: dict[str, tuple[int, ...]] = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
    "6": (0, 4, 7, 9),
    "dim": (0, 3, 6),
    "m7b5": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "aug": (0, 4, 8),
}


class Chord(NamedTuple):
    root: int
    quality: str

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """Root first."""
        return tuple((self.root + interval) % 12 for interval in QUALITIES[self.quality])

    @property
    def is_colored(self) -> bool:
        """Sevenths and suspensions. A sixth chord counts: it is an inverted minor seventh."""
        return len(QUALITIES[self.quality]) > 3 or self.quality.startswith("sus")

    @property
    def is_minor(self) -> bool:
        """Any chord with a minor third."""
        return QUALITIES[self.quality][1] == 3

    def transposed(self, semitones: int) -> "Chord":
        return Chord((self.root + semitones) % 12, self.quality)


CHORDS = tuple(Chord(root, quality) for quality in QUALITIES for root in range(12))
CHORD_INDEX = {chord: index for index, chord in enumerate(CHORDS)}
NO_CHORD_INDEX = len(CHORDS)


def nearest_chord(pitches: Iterable[int], *, root: int | None = None) -> Chord:
    """Name some MIDI pitches, in any inversion, as the closest chord of the vocabulary.

    The lowest pitch settles ties such as C6 against Am7. A known `root` is always kept.
    """
    ordered = sorted(pitches)
    return _nearest_chord(frozenset(pitch % 12 for pitch in ordered), ordered[0] % 12, root)


@lru_cache(maxsize=4096)
def _nearest_chord(sounding: frozenset[int], bass: int, root: int | None) -> Chord:
    def distance(chord: Chord) -> tuple[float, bool]:
        tones = set(chord.pitch_classes)
        # Players leave out fifths freely, and add ninths that the vocabulary lacks.
        missing = sum(0.4 if (tone - chord.root) % 12 == 7 else 1.2 for tone in tones - sounding)
        foreign = sum(0.7 if (tone - chord.root) % 12 == 2 else 1.0 for tone in sounding - tones)
        return round(missing + foreign, 1), chord.root != bass

    return min((chord for chord in CHORDS if root in (None, chord.root)), key=distance)
