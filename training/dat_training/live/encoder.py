"""Q(z | x, c): eight bars of chords and melody to a posterior over z_x."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dat_bridge.music.places import PHRASE_BARS, PLACES
from dat_training.backbone import Windows
from dat_training.live.tables import CHORD_SIZE, FRAME_SIZE, chord_table, step_table

# A typed progression is a style with no melody.
_NO_MELODY_SHARE = 0.2


class Encoder(nn.Module):
    steps: Tensor
    chords: Tensor
    intervals: Tensor

    def __init__(self, hidden: int, z_dims: int) -> None:
        super().__init__()
        self.register_buffer("steps", step_table(), persistent=False)
        self.register_buffer("chords", chord_table(), persistent=False)
        self.register_buffer("intervals", torch.eye(12), persistent=False)
        self.pulse = nn.Linear(FRAME_SIZE + 2 * CHORD_SIZE + 12, 2 * hidden)
        self.place = nn.Embedding(PLACES * PHRASE_BARS, 2 * hidden)
        nn.init.normal_(self.place.weight, std=0.1)
        self.time = nn.LSTM(2 * hidden, hidden, batch_first=True, bidirectional=True)
        self.posterior = nn.Linear(4 * hidden, 2 * z_dims)

    def forward(self, windows: Windows) -> tuple[Tensor, Tensor]:
        melody = F.embedding(windows.melody, self.steps).flatten(2)
        if self.training:
            melody = melody * (torch.rand_like(melody[:, :1, :1]) > _NO_MELODY_SHARE)
        previous = torch.cat([windows.chords[:, :1], windows.chords[:, :-1]], dim=1)
        chords, before = (F.embedding(row, self.chords) for row in (windows.chords, previous))
        changed = (windows.chords != previous)[..., None]
        moves = F.embedding((windows.chords + 156 - previous) % 12, self.intervals) * changed
        pulses = self.pulse(torch.cat([melody, chords, before, moves], dim=2))
        pulses = F.relu(pulses + self.place(windows.places * PHRASE_BARS + windows.phrases))
        states, _ = self.time(pulses)
        summary = torch.cat([pulses.mean(dim=1), states.mean(dim=1)], dim=1)
        mean, log_sigma = self.posterior(4 * summary).float().chunk(2, dim=1)
        return mean, log_sigma
