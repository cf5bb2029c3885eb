"""Fixed descriptions of melody steps and chords, as rows to look up."""

import torch
from torch import Tensor

from dat_bridge.music.chords import CHORDS
from dat_bridge.music.frames import HELD, ONSET, STEPS, UNHEARD

STEP_SIZE = 14
FRAME_SIZE = STEPS * STEP_SIZE
CHORD_SIZE = 39


def step_table() -> Tensor:
    """Float (tokens, 14): pitch class, onset, unheard. Octaves are left out on purpose."""
    table = torch.zeros(UNHEARD + 1, STEP_SIZE)
    pitches = torch.arange(128)
    table[HELD + pitches, pitches % 12] = 1
    table[ONSET + pitches, pitches % 12] = 1
    table[ONSET:UNHEARD, 12] = 1
    table[UNHEARD, 13] = 1
    return table


def chord_table() -> Tensor:
    """Float (145, 39): tones, root, colored, minor, sounding, quality."""
    table = torch.zeros(len(CHORDS) + 1, CHORD_SIZE)
    for index, chord in enumerate(CHORDS):
        row = table[index]
        row[list(chord.pitch_classes)] = 1
        row[12 + chord.root] = 1
        row[24:27] = torch.tensor([chord.is_colored, chord.is_minor, True])
        row[27 + index // 12] = 1
    return table
