from collections import Counter
from dataclasses import replace

import pytest

from dat_bridge.errors import UserError
from dat_bridge.music.midi.write import write_song
from dat_bridge.tunes import TUNES
from dat_training.corpora import Skipped, load_corpora
from dat_training.corpora.cache import cached
from dat_training.corpora.sheet import split_by_title

ABC = 'X:1\nT:{}\nM:4/4\nL:1/4\nK:C\n"C"CDEF|"G"G4|\n'


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def test_a_folder_of_mixed_files_gives_its_lead_sheets_and_a_reason_for_the_rest(tmp_path):
    tune = TUNES["Amazing Grace"]
    write(tmp_path / "deep/er/grace.MID", write_song(tune))
    write(tmp_path / "bare.mid", write_song(replace(tune, chords=())))
    write(tmp_path / "reel.abc", ABC.format("Reel"))
    for name in ("broken.mxl", "broken.mid", "broken.xml", "broken.abc", "._reel.abc", "notes.txt"):
        write(tmp_path / name, b"\xff\x00 junk")
    skipped = []
    grace, reel = load_corpora([tmp_path, tmp_path / "deep"], on_skip=skipped.append)
    assert [(s.corpus, s.title) for s in (grace, reel)] == [("other", "grace"), ("other", "Reel")]
    assert [span.chord for span in grace.song.chords] == [span.chord for span in tune.chords]
    assert grace.song.keys == tune.keys
    assert len(skipped) == 5
    assert "no chords" in skipped[0].reason


def test_corpora_are_told_by_their_layout_and_their_copies_left_out(tmp_path):
    write(tmp_path / "folk/ABC_cleaned/jigs.abc", ABC.format("Jig"))
    write(tmp_path / "folk/ABC_original/jigs.abc", ABC.format("Jig"))
    write(tmp_path / "POP909_processed/005.mid", write_song(TUNES["Amazing Grace"]))
    write(tmp_path / "mine/reel.abc", ABC.format("Reel"))
    assert [sheet.corpus for sheet in load_corpora([tmp_path])] == ["nottingham", "other"]
    assert [sheet.title for sheet in load_corpora([tmp_path], ["other"])] == ["Reel"]


def test_linked_folders_are_read_once(tmp_path):
    write(tmp_path / "elsewhere/reel.abc", ABC.format("Reel"))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "data")
    assert len(load_corpora([tmp_path / "data"])) == 1


def test_a_missing_folder_or_unknown_corpus_is_refused(tmp_path):
    with pytest.raises(UserError, match="not a folder"):
        load_corpora([tmp_path / "nothing"])
    with pytest.raises(UserError, match="no corpus is named 'pop'"):
        load_corpora([tmp_path], ["pop"])


def test_a_files_name_cannot_steer_the_terminal():
    assert str(Skipped("a\x1b[2J\n.mid", "why")) == "skipped a?[2J?.mid: why"


def test_titles_split_eight_to_one_to_one_however_they_are_spelt():
    splits = Counter(split_by_title(f"Song {number}") for number in range(2000))
    assert splits == pytest.approx({"train": 1600, "validation": 200, "test": 200}, abs=45)
    assert all(
        split_by_title(f"Café, No. {n}") == split_by_title(f"cafe no {n}") for n in range(50)
    )


def test_the_cache_serves_only_the_same_content(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = tmp_path / "songs/reel.abc"
    write(path, ABC.format("Reel") + "%" * 300_000)
    entries = [*load_corpora([path.parent]), Skipped("name", "reason")]
    reads = []

    def load():
        return cached([path], lambda: reads.append(1) or entries)

    write(path, ABC.format("Real") + "%" * 300_000)
    assert (load(), load(), len(reads)) == (entries, entries, 1)
    (stored,) = (tmp_path / "cache").rglob("*.json")
    stored.write_bytes(stored.read_bytes()[:-9])
    assert (load(), len(reads)) == (entries, 2)
