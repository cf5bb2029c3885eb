"""Parsed corpora, kept as JSON in the user's cache folder."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import dat_bridge.music
from dat_bridge.atomic import write_atomically
from dat_bridge.errors import UserError
from dat_bridge.music.chords import CHORD_INDEX, CHORDS
from dat_bridge.music.keys import KEY_INDEX, KEYS
from dat_bridge.music.meter import Meter, MeterChange
from dat_bridge.music.song import ChordSpan, KeyChange, Note, Song, TempoChange
from dat_training.corpora.sheet import MAX_FILE_BYTES, LeadSheet, Skipped

Entries = list[LeadSheet | Skipped]

_FORMAT_VERSION = 1
_FEWEST_BYTES = 200_000  # Less than this is read too quickly to be worth a file.


def cached(paths: Sequence[Path], read: Callable[[], Entries]) -> Entries:
    """What `read` gave last time, if neither `paths` nor the code that reads them has changed."""
    music = Path(dat_bridge.music.__file__).parent
    code = [*Path(__file__).parent.glob("*.py"), *music.rglob("*.py")]
    try:
        sizes = [path.stat().st_size for path in paths]
        if sum(sizes) < _FEWEST_BYTES or max(sizes) > MAX_FILE_BYTES:
            return read()
        digest = _digest([*sorted(code), *paths])
    except OSError:
        return read()
    # Named by place, so that an edited corpus replaces its old entry.
    place = hashlib.sha256(os.fsencode(os.path.commonpath(paths) + paths[0].name)).hexdigest()
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dat-harmonizer"
    file = folder / f"corpus-{place[:16]}.json"

    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(file.read_bytes())
        if (stored["version"], stored["digest"]) == (_FORMAT_VERSION, digest):
            return [_decoded(entry) for entry in stored["entries"]]
    entries = read()
    stored = {"version": _FORMAT_VERSION, "digest": digest, "entries": [*map(_encoded, entries)]}
    with contextlib.suppress(UserError):  # A cache that cannot be written only costs time.
        write_atomically(file, json.dumps(stored, separators=(",", ":")).encode())
    return entries


def _digest(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(os.fsencode(path) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _encoded(entry: LeadSheet | Skipped) -> list[Any]:
    if isinstance(entry, Skipped):
        return list(entry)
    song = entry.song
    chords = [(beat, beats, CHORD_INDEX[chord]) for beat, beats, chord in song.chords]
    keys = [(beat, KEY_INDEX[key]) for beat, key in song.keys]
    return [*entry[:3], song.melody, chords, song.meters, song.tempos, keys]


def _decoded(entry: list[Any]) -> LeadSheet | Skipped:
    if len(entry) == len(Skipped._fields):
        return Skipped(*entry)
    corpus, title, split, melody, chords, meters, tempos, keys = entry
    song = Song(
        tuple(map(Note._make, melody)),
        tuple(ChordSpan(beat, beats, CHORDS[index]) for beat, beats, index in chords),
        tuple(MeterChange(beat, Meter(*meter)) for beat, meter in meters),
        tuple(map(TempoChange._make, tempos)),
        tuple(KeyChange(beat, KEYS[index]) for beat, index in keys),
    )
    return LeadSheet(corpus, title, split, song)
