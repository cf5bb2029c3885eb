"""The real bridge, played through real MIDI ports."""

import time

import pytest

from tests.support.jack import wait_until
from tests.support.stage import (
    BASS,
    CHORDS,
    CLICK,
    CLOCK,
    CONTINUE,
    SONG_POSITION,
    START,
    STOP,
    THRU,
    on_stage,
)

pytestmark = pytest.mark.usefixtures("jack")

PEDAL = ("--clock", "pedal", "--thru")


def tick(stage, ticks):
    for _ in range(ticks):
        stage.keys.send(CLOCK)
        time.sleep(0.007)


def chord_lines(stage):
    return [line for line in stage.bridge.lines if line.startswith("keyboard: bar")]


def test_the_first_note_starts_the_bar_and_so_does_the_first_after_a_long_rest():
    with on_stage("--bpm", 400) as stage:
        stage.press(72)
        stage.wait_for_chord()
        stage.lift(72)
        stage.wait_for_silence()
        time.sleep(1.3)
        wait_until(lambda: "rest" in chord_lines(stage)[-1], "the release")
        lines = len(chord_lines(stage))
        stage.press(74)
        wait_until(lambda: chord_lines(stage)[lines:], "another chord")
        assert all("bar 1 beat 1 " in chord_lines(stage)[index] for index in (0, lines))


def test_a_key_asks_for_the_count_in_and_the_chords_wait_for_it():
    with on_stage("--bpm", 300, "--meter", "6/8", "--count-in", 2, "--thru") as stage:
        stage.press(36, 72)
        stage.wait_for_chord()
        clicks = stage.synth.struck(CLICK)
        assert [pitch for _, pitch, _ in clicks] == [76, 77, 76, 77]
        assert clicks[-1][0] <= stage.synth.struck(CHORDS)[0][0]
        assert stage.synth.sounding(THRU) == [72]


def test_the_click_runs_before_any_note_and_taps_set_its_tempo():
    with on_stage("--bpm", 20, "--click", "--thru") as stage:
        wait_until(lambda: stage.synth.struck(CLICK), "the first click")

        def tap_and_count():
            stage.control(67, 127, 0)
            time.sleep(0.18)
            return len(stage.synth.struck(CLICK))

        # At 20 BPM, nine clicks would outlast the wait.
        wait_until(lambda: tap_and_count() >= 9, "a faster click")
        assert not stage.synth.struck(CHORDS)


def test_midi_clock_that_runs_on_while_stopped_then_song_position_and_continue():
    with on_stage("--clock", "midi", "--thru") as stage:
        stage.press(72)
        tick(stage, 12)
        stage.keys.send(START)
        stage.settle()
        assert not stage.synth.struck(CHORDS)
        tick(stage, 30)
        stage.bridge.wait_for_line("bar 1 beat 1 ")
        stage.keys.send(STOP)
        stage.lift(72)
        stage.wait_for_silence()
        struck = stage.synth.struck(CHORDS)
        stage.press(76)
        tick(stage, 40)
        stage.keys.send(SONG_POSITION, 6, 1)
        stage.keys.send(CONTINUE)
        stage.settle()
        assert stage.synth.struck(CHORDS) == struck
        tick(stage, 20)
        # 134 sixteenths is halfway through the second beat of bar 9.
        stage.bridge.wait_for_line("bar 9 beat 3 ")


def test_by_default_midi_clock_takes_over_when_it_starts():
    with on_stage("--bpm", 20, "--pattern", "pulse") as stage:
        stage.press(72)
        stage.keys.send(START)
        tick(stage, 80)
        wait_until(lambda: len(stage.synth.struck(CHORDS)) >= 9, "chords at the clock's tempo")
        stage.keys.send(STOP)
        stage.wait_for_silence()


def test_in_free_time_only_the_pedal_moves_on_and_hold_freezes_the_chord():
    with on_stage(*PEDAL, "--motion", 1) as stage:
        stage.press(72)
        stage.settle()
        assert not stage.synth.struck(CHORDS)
        stage.stamp()
        stage.wait_for_chord()
        stage.control(66, 127)
        stage.lift(72)
        stage.press(73)
        struck = stage.synth.struck(CHORDS)
        for _ in range(4):
            stage.stamp()
        assert stage.synth.struck(CHORDS) == struck
        stage.control(66, 0)
        for _ in range(4):
            stage.stamp()
        assert stage.synth.struck(CHORDS) != struck


def test_the_left_hand_replaces_the_chord_and_is_captured_as_the_style(tmp_path):
    config = tmp_path / "gig.toml"
    config.write_text('split = "C4"\n[cc]\n20 = "capture"\n21 = "loop"\n22 = "panic"\n')
    with on_stage(*PEDAL, "--config", config, env={"DAT_STYLES": tmp_path}) as stage:
        stage.control(20, 127)
        stage.bridge.wait_for_line("error: ")
        for chord in ([50, 53, 57], [43, 47, 53]):
            stage.press(*chord, 72)
            for _ in range(4):
                stage.stamp()
            assert stage.synth.sounding(CHORDS) == chord
            assert not stage.synth.sounding(BASS)
            stage.lift(*chord, 72)
        stage.control(20, 127)
        stage.bridge.wait_for_line("saved as 'captured'")
        assert list(tmp_path.glob("*captured*"))
        stage.control(21, 127)
        stage.press(76)
        wait_until(lambda: stage.stamp() or stage.synth.sounding(BASS), "the model to carry on")
        stage.control(22, 127)
        stage.wait_for_silence()


def test_the_sustain_pedal_keeps_left_hand_notes_and_mpe_passes_through():
    flags = ("--clock", "midi", "--thru", "--thru-channel", 0, "--split", 60, "--chord-channel", 16)
    with on_stage(*flags) as stage:
        stage.control(64, 127)
        stage.press(48)
        stage.lift(48)
        stage.press(72, channel=4)
        stage.press(72, channel=5)
        stage.keys.send(0xE4, 0, 70)
        stage.lift(72, channel=4)
        for malformed in ([0x90, 200, 1], [0x90, 61], [61, 61, 61]):
            stage.keys.send(*malformed)
        stage.settle()
        assert [stage.synth.sounding(channel) for channel in (16, 4, 5)] == [[48], [], [72]]
        stage.control(64, 0)
        stage.settle()
        assert stage.synth.sounding() == [72]
    assert [m for _, m in stage.synth.heard if m[0] == 0xE4] == [(0xE4, 0, 70), (0xE4, 0, 64)]


def test_output_echoed_to_the_input_is_not_heard_as_melody():
    with on_stage("--bpm", 400, "--thru", "--pattern", "pulse") as stage:
        stage.synth.then = lambda message: stage.keys.send(*message)
        for pitch in (72, 67, 64):
            struck = len(stage.synth.struck(CHORDS))
            stage.press(pitch)
            wait_until(lambda struck=struck: stage.synth.struck(CHORDS)[struck + 6 :], "chords")
            stage.lift(pitch)
        stage.wait_for_silence()
        assert {pitch for _, pitch, _ in stage.synth.struck(THRU)} == {72, 67, 64}


def test_a_learned_control_is_kept_across_runs_and_replaces_the_mod_wheel(tmp_path):
    with on_stage("--learn", "knob", env={"DAT_HOME": tmp_path}) as stage:
        stage.control(21, 10)
        stage.bridge.wait_for_line("CC 21 is now knob")
    with on_stage(env={"DAT_HOME": tmp_path}) as stage:
        stage.control(21, 64)
        stage.control(1, 127)
        stage.press(72)
        assert "knob 0.50" in stage.bridge.wait_for_line("keyboard: bar")
