"""Find the lead sheets under some folders, and read them."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dat_bridge.errors import UserError
from dat_bridge.music.midi.chunks import MIDI_SUFFIXES
from dat_training.corpora.abc import read_abc
from dat_training.corpora.cache import Entries, cached
from dat_training.corpora.midi import read_midi_sheet
from dat_training.corpora.musicxml import read_musicxml
from dat_training.corpora.pop909 import read_pop909
from dat_training.corpora.sheet import READ_ERRORS, LeadSheet, Skipped, skipped

CORPORA = ("pop909", "openewld", "nottingham", "other")

_Reader = Callable[..., Iterable[LeadSheet | Skipped]]
_READERS: dict[str, _Reader] = {
    ".abc": read_abc,
    **dict.fromkeys((".mxl", ".musicxml", ".xml"), read_musicxml),
    **dict.fromkeys(MIDI_SUFFIXES, read_midi_sheet),
}
_POP909_BEATS = "beat_midi.txt"
_POP909_CHORDS = "POP909_processed"
_NOTTINGHAM_TUNES = "ABC_cleaned"


class _Source(NamedTuple):
    corpus: str
    paths: tuple[Path, ...]
    read: _Reader  # takes the corpus, then the paths


def load_corpora(
    dirs: Iterable[Path | str],
    corpora: Collection[str] = CORPORA,
    on_skip: Callable[[Skipped], object] = lambda skipped: None,
) -> list[LeadSheet]:
    """Every lead sheet of `corpora` under `dirs`. `on_skip` hears of each that cannot be used."""
    if unknown := set(corpora) - set(CORPORA):
        raise UserError(f"no corpus is named {min(unknown)!r}; choose from {', '.join(CORPORA)}")
    sources = list(_sources(_files(dirs)))
    sheets = []
    for corpus in CORPORA:
        chosen = [source for source in sources if source.corpus == corpus]
        if corpus not in corpora or not chosen:
            continue
        paths = [path for source in chosen for path in source.paths]
        for entry in cached(paths, partial(_read, chosen)):
            if isinstance(entry, Skipped):
                on_skip(entry)
            else:
                sheets.append(entry)
    return sheets


def _files(dirs: Iterable[Path | str]) -> list[Path]:
    """Links are followed, each folder once. Hidden files and folders are left out."""
    files: list[Path] = []
    seen: set[str] = set()
    for given in map(Path, dirs):
        if not given.is_dir():
            raise UserError(f"{given} is not a folder")
        for folder, inner, names in os.walk(given.resolve(), followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                inner.clear()
                continue
            seen.add(real)
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            files += (Path(folder, name) for name in names if not name.startswith("."))
    return sorted(filter(Path.is_file, files))


def _sources(files: list[Path]) -> Iterator[_Source]:
    songs = [path.parent for path in files if path.name == _POP909_BEATS]
    corrected = {path.stem.strip(): path for path in files if path.parent.name == _POP909_CHORDS}
    # With no corrected chords at all, one song says so for the rest.
    for song in songs if corrected else songs[:1]:
        chords = [corrected[song.name]] if song.name in corrected else []
        paths = song / _POP909_BEATS, song / f"{song.name}.mid", *chords
        yield _Source("pop909", paths, read_pop909)

    # The corpora keep other versions of their songs, which would carry test songs into training.
    copies = set(songs)
    for folder in {path.parent for path in files}:
        if folder.name.startswith("POP909_"):
            copies.add(folder)
        elif folder.name == _NOTTINGHAM_TUNES:
            copies.update(map(folder.with_name, ("ABC_original", "MIDI")))
    for path in files:
        if (read := _READERS.get(path.suffix.lower())) and copies.isdisjoint(path.parents):
            yield _Source(_corpus(path), (path,), read)


def _corpus(path: Path) -> str:
    if path.parent.name == _NOTTINGHAM_TUNES:
        return "nottingham"
    in_openewld = any(re.fullmatch(r"(?i)openewld(-[\w.]+)?", name) for name in path.parts)
    return "openewld" if in_openewld else "other"


def _read(sources: list[_Source]) -> Entries:
    entries: Entries = []
    for corpus, paths, read in sources:
        try:
            entries.extend(read(corpus, *paths))
        except READ_ERRORS as error:
            entries.append(skipped(str(paths[0].parent if paths[1:] else paths[0]), error))
    return entries
