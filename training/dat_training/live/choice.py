"""From the decoder's beliefs to the chord that is played. The weights suit the validation songs."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dat_bridge.music.chords import CHORDS, Chord
from dat_bridge.music.keys import KEYS, Key
from dat_training.live.decoder import Beliefs
from dat_training.live.tables import chord_table

# A chord's score is mostly its root's, so that C, Csus2 and Cmaj7 do not split their vote.
_QUALITY_WEIGHT = 0.25
# For the expected share of the melody in the chord, discounted for chords of four notes.
_FIT_WEIGHT = 1.5
# The sounding chord gains this much, and more the surer the decoder is that a human would hold.
_STAY = 0.12
_STAY_WHEN_HOLDING = 0.52
_STAY_WHEN_CHANGING = 0.2
# For each unit of debt in motion, color and shade.
_MOTION_GAIN, _COLOR_GAIN, _SHADE_GAIN = 0.65, 0.5, 0.2
_FOREIGN_COLOR, _FOREIGN_MINOR, _FOREIGN_ROOT = -1.5, -0.8, -0.35
_BARRED = -1e4
_CHORDS = len(CHORDS)


def _pull(chord: Chord, following: Chord) -> float:
    """What the sounding chord asks for, which beliefs about the melody alone cannot know."""
    interval = (following.root - chord.root) % 12
    if interval == 5:
        return 0.6 if chord.quality == "7" else 0.2
    if interval or chord == following:
        return 0.0
    if chord.quality.startswith("sus"):
        return 0.3 if following.quality in ("", "m", "7") else -0.3
    return -0.3 if chord.is_minor == following.is_minor else -0.8


def _foreignness(key: Key, chord: Chord) -> tuple[float, float]:
    """Paying a debt should not leave the key: the biases for coloring, and for choosing."""
    scale = (0, 2, 3, 5, 7, 8, 10) if key.minor else (0, 2, 4, 5, 7, 9, 11)
    foreign = [(tone - key.tonic) % 12 not in scale for tone in chord.pitch_classes]
    color_tone = 1 if chord.quality.startswith("sus") else -1
    return (
        _FOREIGN_COLOR * (chord.is_colored and foreign[color_tone]),
        _FOREIGN_MINOR * (chord.quality in ("m", "m7") and any(foreign))
        + _FOREIGN_ROOT * foreign[0],
    )


class Choice(nn.Module):
    """All that is linear is tabulated, because each operation costs time on stage."""

    roots: Tensor
    least_odds: Tensor
    evidence_weights: Tensor
    gains: Tensor
    after_chord: Tensor
    stays: Tensor
    other_roots: Tensor

    def __init__(self) -> None:
        super().__init__()
        table = chord_table()
        tones, roots, colored, minor = table[:-1, :12], table[:-1, 12:24], *table[:-1, 24:26].T
        fits = 3 * tones / tones.sum(dim=1, keepdim=True)
        same_chord, same_root = torch.eye(_CHORDS + 1, _CHORDS), table[:, 12:24] @ roots.T
        moves = [[_pull(chord, following) for following in CHORDS] for chord in CHORDS]
        foreign = torch.tensor([[_foreignness(key, chord) for chord in CHORDS] for key in KEYS])
        debt_gains = torch.block_diag(
            torch.tensor(-_MOTION_GAIN / _STAY_WHEN_HOLDING),
            _COLOR_GAIN * colored,
            _SHADE_GAIN * minor,
        )
        tables = {
            "roots": roots,
            "least_odds": torch.full((12,), 1e-30),
            "evidence_weights": torch.cat([(1 - _QUALITY_WEIGHT) * roots.T, _FIT_WEIGHT * fits.T]),
            # These two give three biases side by side: for staying, for coloring, for choosing.
            "gains": torch.cat([debt_gains, F.pad(foreign.transpose(1, 2).flatten(1), (1, 0))]),
            "after_chord": torch.cat(
                [
                    torch.full((_CHORDS + 1, 1), _STAY / _STAY_WHEN_HOLDING),
                    _BARRED * same_chord,
                    torch.tensor([*moves, [0.0] * _CHORDS]),
                ],
                dim=1,
            ),
            "stays": _STAY_WHEN_HOLDING * same_chord,
            "other_roots": _BARRED * (1 - same_root),
        }
        for name, value in tables.items():
            self.register_buffer(name, value.contiguous(), persistent=False)

    def forward(
        self, beliefs: Beliefs, key: Tensor, sounding: Tensor, noise: Tensor, debts: Tensor
    ) -> Tensor:
        """Int64 (R,) for R rows of beliefs. `key` is logits; see `Backbone.step` for the shapes.

        Whether to change, and to which root, is settled first. Color then picks among that root's
        chords, so that it never moves a root or adds a change.
        """
        pressures = torch.cat([debts, key.softmax(dim=1)], dim=1)
        biases = torch.addmm(F.embedding(sounding, self.after_chord), pressures, self.gains)
        stay_bias, color_bias, chord_bias = biases.split([1, _CHORDS, _CHORDS], dim=1)
        root_odds = torch.addmm(self.least_odds, beliefs.chord.softmax(dim=1), self.roots)
        evidence = torch.cat([root_odds.log(), beliefs.melody.softmax(dim=1)], dim=1)
        scores = torch.addmm(beliefs.chord, evidence, self.evidence_weights, beta=_QUALITY_WEIGHT)
        scores = scores + (chord_bias + noise)

        stay = F.leaky_relu(beliefs.hold, _STAY_WHEN_CHANGING / _STAY_WHEN_HOLDING) + stay_bias
        plain = torch.addmm(scores, stay, F.embedding(sounding, self.stays)).argmax(dim=1)
        colored = (scores + F.embedding(plain, self.other_roots) + color_bias).argmax(dim=1)
        return plain.where(plain == sounding, colored)
