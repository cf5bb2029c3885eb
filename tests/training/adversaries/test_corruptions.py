import pytest
import torch

from dat_bridge.music.frames import HELD, ONSET, REST
from dat_training.adversaries.corruptions import erase, mask, melody_bits, transpose

MELODY = torch.tensor([[ONSET + 60, HELD + 60, REST, ONSET + 67, ONSET + 76, ONSET + 59]])
IS_ONSET = [True, False, False, True, True, True]


def set_bits(bits):
    return [step.nonzero()[:, 0].tolist() for step in bits]


def pitches(bits):
    return bits[..., :12].argmax(-1) + 12 * bits[..., 18:].argmax(-1)


def test_the_encoding_is_the_papers():
    assert set_bits(melody_bits(MELODY[0])) == [[0, 23], [15], [16], [7, 23], [4, 24], [11, 22]]


def test_transposition_moves_each_melody_whole_by_its_own_interval():
    torch.manual_seed(0)
    bits, scored = transpose(MELODY.expand(300, -1))
    shifts = pitches(bits)[:, IS_ONSET] - torch.tensor([60, 67, 76, 59])
    assert (shifts == shifts[:, :1]).all()
    assert set(shifts[:, 0].tolist()) == set(range(-5, 7))
    assert set_bits(bits[0, 1:3]) == [[15], [16]]
    assert scored[0].tolist() == IS_ONSET


def test_notes_at_the_ends_of_the_keyboard_stay_notes_and_keep_their_interval():
    torch.manual_seed(0)
    bits, _ = transpose(torch.tensor([[ONSET, ONSET + 127]]).expand(100, -1))
    assert (bits[..., :12].sum(-1) == 1).all()
    assert (bits[..., :12].argmax(-1).diff() % 12 == 7).all()


@pytest.mark.parametrize(("rate", "hidden"), [(1.0, 4), (0.5, 3), (0.2, 1)])
def test_masking_hides_pitch_classes_and_scores_only_those(rate, hidden):
    bits, scored = mask(MELODY, rate)
    plain = melody_bits(MELODY)
    assert scored.sum() == scored[0, IS_ONSET].sum() == hidden
    assert not bits[scored][:, :12].any()
    assert torch.equal(bits[..., 12:], plain[..., 12:])
    assert torch.equal(bits[~scored], plain[~scored])


def test_erasing_leaves_nothing():
    bits, scored = erase(MELODY)
    assert not bits.any()
    assert scored[0].tolist() == IS_ONSET
