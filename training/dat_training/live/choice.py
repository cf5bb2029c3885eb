"""From the decoder's beliefs to the chord that is played. The weights suit the validation songs."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dat_bridge.music.chords import CHORDS
from dat_training.live.decoder import Beliefs
from dat_training.live.tables import chord_table

# A chord's score is mostly its root's, so that C, Csus2 and Cmaj7 do not split their vote.
_QUALITY_WEIGHT = 0.25
# For the expected share of the melody in the chord, discounted for chords of four notes.
_FIT_WEIGHT = 1.2
# The sounding chord gains this much, and more the surer the decoder is that a human would hold.
_STAY = 0.15
_STAY_WHEN_HOLDING = 0.55
_STAY_WHEN_CHANGING = 0.2
_SAME_ROOT_CHANGE = -0.3
# For each unit of debt in motion, color and shade.
_MOTION_GAIN, _COLOR_GAIN, _SHADE_GAIN = 0.45, 0.5, 0.2
_BARRED = -1e4


class Choice(nn.Module):
    fits: Tensor
    same_chord: Tensor
    same_root: Tensor
    debt_gains: Tensor

    def __init__(self) -> None:
        super().__init__()
        count = len(CHORDS)
        table = chord_table()
        tones, roots, colored, minor = table[:-1, :12], table[:, 12:24], *table[:-1, 24:26].T
        same_chord = torch.eye(count + 1, count)
        debt_gains = torch.zeros(3, 1 + 2 * count)
        debt_gains[0, 0] = -_MOTION_GAIN
        debt_gains[1, 1 : 1 + count] = _COLOR_GAIN * colored
        debt_gains[2, 1 + count :] = _SHADE_GAIN * minor
        for name, value in {
            "fits": (_FIT_WEIGHT * 3 * tones / tones.sum(dim=1, keepdim=True)).T.contiguous(),
            "same_chord": same_chord,
            "same_root": roots @ roots[:-1].T,
            "debt_gains": debt_gains,
        }.items():
            self.register_buffer(name, value, persistent=False)

    def forward(self, beliefs: Beliefs, sounding: Tensor, noise: Tensor, debts: Tensor) -> Tensor:
        """Int64 (R,) for R rows of beliefs; the other shapes are those of `Backbone.step`.

        Whether to change, and to which root, is settled first. Color then picks among that root's
        chords, so that it never moves a root or adds a change.
        """
        count = len(CHORDS)
        motion, color, shade = (debts @ self.debt_gains).split([1, count, count], dim=1)
        by_quality = beliefs.chord.view(-1, count // 12, 12)
        by_root = by_quality.logsumexp(dim=1, keepdim=True)
        scores = (_QUALITY_WEIGHT * by_quality + (1 - _QUALITY_WEIGHT) * by_root).view(-1, count)
        moves = F.embedding(sounding, _SAME_ROOT_CHANGE * (self.same_root - self.same_chord))
        scores = scores + beliefs.melody.softmax(dim=1) @ self.fits + (noise + shade + moves)

        is_sounding = F.embedding(sounding, self.same_chord)
        holding = F.leaky_relu(beliefs.hold, _STAY_WHEN_CHANGING / _STAY_WHEN_HOLDING)
        stay = _STAY_WHEN_HOLDING * holding + (_STAY + motion)
        plain = (scores + stay * is_sounding).argmax(dim=1)

        other_roots = F.embedding(plain, _BARRED * (1 - self.same_root))
        colored = (scores + other_roots + (color + _BARRED * is_sounding)).argmax(dim=1)
        return plain.where(plain == sounding, colored)
