import numpy as np
import pytest

from dat_bridge.music.frames import HELD, ONSET, SILENT_FRAME
from dat_bridge.music.recall import MEMORY_BARS, Recall

TUNE = (60, 64, 62, 67, 65, 69, None, 71, 72, 62, 64, 60, 67, 65, 62, 59)


def frame(pitch):
    return SILENT_FRAME if pitch is None else (ONSET + pitch, *[HELD + pitch] * 3)


def hear(pitches, bar_pulses=4):
    """Yields the recall just before each pulse."""
    recall, heard = Recall(), SILENT_FRAME
    for index, pitch in enumerate(pitches):
        recall.advance(heard, index % bar_pulses)
        yield recall, pitch
        heard = frame(pitch)


@pytest.mark.parametrize("passes", [2, MEMORY_BARS])
def test_a_repeat_is_guessed_before_it_is_played(passes):
    for index, (recall, pitch) in enumerate(hear(TUNE * passes)):
        if index >= len(TUNE) + 4 and pitch:
            assert recall.features[pitch % 12] > 0.6


def test_a_first_hearing_is_not_guessed_and_keeps_the_wait():
    for recall, _ in hear(range(60, 72)):
        assert recall.features[:12].max() < 0.05
        assert recall.expects_note


def test_only_a_well_known_rest_ends_the_wait():
    last_pass = [recall.expects_note for recall, _ in hear(TUNE * 6)][-len(TUNE) :]
    assert last_pass == [pitch is not None for pitch in TUNE]


def test_one_note_for_ever_stays_finite():
    for recall, _ in hear([60] * 2000, bar_pulses=1):
        assert np.isfinite(recall.features).all()
