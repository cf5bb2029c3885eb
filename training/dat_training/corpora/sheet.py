"""What every reader produces."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from dat_bridge.music.song import ChordSpan, Song

SPLITS = ("train", "validation", "test")


class LeadSheet(NamedTuple):
    corpus: str
    title: str
    split: str
    song: Song


class Skipped(NamedTuple):
    name: str
    reason: str

    def __str__(self) -> str:
        line = f"skipped {self.name}: {self.reason}"
        return "".join(char if char.isprintable() else "?" for char in line)


class Source(NamedTuple):
    """The files behind some lead sheets. `read` takes the corpus, then the paths."""

    corpus: str
    paths: tuple[Path, ...]
    read: Callable[..., Iterable[LeadSheet | Skipped]]


def split_by_digit(digit: int) -> str:
    return {5: "test", 9: "validation"}.get(digit, "train")


def split_by_title(title: str) -> str:
    """Case, accents and punctuation are ignored, so that copies of a song share a split."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title).casefold()))
    return split_by_digit(int(hashlib.sha256(letters.encode()).hexdigest(), 16) % 10)


def joined_spans(spans: Iterable[ChordSpan]) -> tuple[ChordSpan, ...]:
    """Make one span of a chord that is restated."""
    joined: list[ChordSpan] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and last.chord == span.chord and span.beat - last.beat - last.beats < 1e-6:
            joined[-1] = last._replace(beats=span.beat + span.beats - last.beat)
        elif span.beats > 0:
            joined.append(span)
    return tuple(joined)
