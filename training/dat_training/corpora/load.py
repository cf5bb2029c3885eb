"""Find the lead sheets under some folders, and read them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from dat_bridge.errors import UserError
from dat_training.corpora.abc import read_abc
from dat_training.corpora.cache import Entries, cached
from dat_training.corpora.musicxml import read_musicxml
from dat_training.corpora.pop909 import read_pop909
from dat_training.corpora.sheet import READ_ERRORS, LeadSheet, Skipped, Source, skipped

CORPORA = ("pop909", "openewld", "nottingham", "other")
_READERS = {
    ".abc": read_abc,
    ".mxl": read_musicxml,
    ".musicxml": read_musicxml,
    ".xml": read_musicxml,
}


def load_corpora(
    dirs: Iterable[Path | str],
    corpora: Collection[str] = CORPORA,
    on_skip: Callable[[Skipped], object] = lambda skipped: None,
) -> list[LeadSheet]:
    """Every lead sheet of `corpora` under `dirs`. `on_skip` hears of each that cannot be used."""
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
    files: set[Path] = set()
    for given in map(Path, dirs):
        if not given.is_dir():
            raise UserError(f"{given} is not a folder")
        files.update(path for path in given.resolve().rglob("*") if path.is_file())
    return sorted(files)


def _sources(files: list[Path]) -> Iterator[Source]:
    corrected = {
        path.stem.strip(): path for path in files if path.parent.name == "POP909_processed"
    }
    for path in files:
        if path.name == "beat_midi.txt":
            number = path.parent.name
            chords = [corrected[number]] if number in corrected else []
            yield Source("pop909", (path, path.with_name(f"{number}.mid"), *chords), read_pop909)
        elif read := _READERS.get(path.suffix.lower()):
            yield Source(_corpus(path), (path,), read)


def _corpus(path: Path) -> str:
    folders = [part.lower() for part in path.parent.parts]
    if "abc_cleaned" in folders or any(name.startswith("nottingham") for name in folders):
        return "nottingham"
    return "openewld" if any(name.startswith("openewld") for name in folders) else "other"


def _read(sources: list[Source]) -> Entries:
    entries: Entries = []
    for corpus, paths, read in sources:
        try:
            entries.extend(read(corpus, *paths))
        except READ_ERRORS as error:
            entries.append(skipped(str(paths[0]), error))
    return entries
