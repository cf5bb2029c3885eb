from importlib.resources import files
from pathlib import Path

import pytest

from dat_max import DEVICE_FILE, EXAMPLE_FILE
from dat_max.cli import main

DEVICE = (files("dat_max") / DEVICE_FILE).read_bytes()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("parent", ["Music", "Documents", "OneDrive/Documents"])
def test_the_device_goes_to_the_user_library(home, parent, capsys):
    library = home / parent / "Ableton/User Library"
    library.mkdir(parents=True)
    main([])
    installed = library / "Presets/MIDI Effects/Max MIDI Effect" / DEVICE_FILE
    assert installed.read_bytes() == DEVICE
    assert str(installed) in capsys.readouterr().out


def test_with_no_library_it_asks_for_a_folder(home, capsys):
    with pytest.raises(SystemExit, match="1"):
        main([])
    assert "dat-device FOLDER" in capsys.readouterr().err
    assert not list(home.iterdir())


def test_an_edited_device_is_kept_and_a_second_run_changes_nothing(home):
    (home / DEVICE_FILE).write_bytes(b"edited")
    main([str(home)])
    main([str(home)])
    assert [path.read_bytes() for path in sorted(home.iterdir())] == [DEVICE, b"edited"]


def test_a_file_in_place_of_the_folder_is_refused(home, capsys):
    (home / "notes").write_text("mine")
    with pytest.raises(SystemExit, match="1"):
        main(["notes"])
    assert capsys.readouterr().err.startswith("error: cannot write notes")
    assert (home / "notes").read_text() == "mine"


def test_the_example_goes_to_the_current_folder(home):
    main(["--example"])
    assert [path.name for path in home.iterdir()] == [EXAMPLE_FILE]
