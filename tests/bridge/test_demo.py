import os
import subprocess
import sys

import mido

from dat_bridge.tunes import TUNES


def test_with_no_display_it_shows_the_chords_and_leaves_them_in_a_file(tmp_path):
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "dat_bridge.demo", "--tune", "Greensleeves", "--bpm", "900"]
    env["SSH_CONNECTION"] = "no desktop"
    shown = subprocess.check_output(command, cwd=tmp_path, env=env, encoding="utf-8", timeout=60)

    _, melody, chords, bass = mido.MidiFile(tmp_path / "demo.mid").tracks
    pitches = [event.note for event in melody if event.type == "note_on"]
    assert pitches == [note.pitch for note in TUNES["Greensleeves"].melody]
    bars = [line.split() for line in shown.splitlines() if "●" in line]
    assert (bars[0][2], bars[-1][2]) == ("0.00", "1.00")
    symbols = [event.text for event in chords if event.type == "marker"]
    assert symbols == [cell for bar in bars for cell in bar[3:] if cell != "·"]
    assert len(symbols) == sum(event.type == "note_on" for event in bass) > 3
