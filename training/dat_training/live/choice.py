"""From the decoder's beliefs to the chord that is played."""

import torch
from torch import Tensor, nn

from dat_bridge.music.chords import CHORDS
from dat_training.live.decoder import Beliefs
from dat_training.live.tables import chord_table


class Choice(nn.Module):
    fits: Tensor
    stays: Tensor

    def __init__(self) -> None:
        super().__init__()
        tones = chord_table()[:-1, :12]
        self.register_buffer("fits", (3 * tones / tones.sum(1, keepdim=True)).T, persistent=False)
        self.register_buffer("stays", torch.eye(len(CHORDS) + 1, len(CHORDS)), persistent=False)

    def forward(self, beliefs: Beliefs, sounding: Tensor, z: Tensor, noise: Tensor) -> Tensor:
        scores = beliefs.chord + 4 * beliefs.melody.softmax(dim=-1) @ self.fits + noise
        return (scores + self.stays[sounding] * (beliefs.hold + 0.5)).argmax(dim=-1)
