"""Q(z | x, c): eight bars of chords and melody to a posterior over z_x."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dat_bridge.music.places import PHRASE_BARS, PLACES
from dat_training.backbone import Windows
from dat_training.live.tables import CHORD_SIZE, FRAME_SIZE, chord_table, step_table


class Encoder(nn.Module):
    steps: Tensor
    chords: Tensor

    def __init__(self, hidden: int, z_dims: int) -> None:
        super().__init__()
        self.register_buffer("steps", step_table(), persistent=False)
        self.register_buffer("chords", chord_table(), persistent=False)
        self.pulse = nn.Linear(FRAME_SIZE + 2 * CHORD_SIZE + 1, 2 * hidden)
        self.place = nn.Embedding(PLACES * PHRASE_BARS, 2 * hidden)
        nn.init.normal_(self.place.weight, std=0.1)
        self.time = nn.LSTM(2 * hidden, hidden, batch_first=True, bidirectional=True)
        self.posterior = nn.Linear(4 * hidden, 2 * z_dims)

    def forward(self, windows: Windows) -> tuple[Tensor, Tensor]:
        melody = F.embedding(windows.melody, self.steps).flatten(2)
        chords = F.embedding(windows.chords, self.chords)
        before = F.pad(chords[:, :-1], (0, 0, 1, 0))
        changed = (chords - before).abs().amax(dim=2, keepdim=True)
        pulses = self.pulse(torch.cat([melody, chords, before, changed], dim=2))
        pulses = F.relu(pulses + self.place(windows.places * PHRASE_BARS + windows.phrases))
        states, _ = self.time(pulses)
        summary = torch.cat([pulses.mean(dim=1), states.mean(dim=1)], dim=1)
        mean, log_sigma = self.posterior(4 * summary).float().chunk(2, dim=1)
        return mean, log_sigma
