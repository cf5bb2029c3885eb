"""The measurable traits that the named axes steer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dat_bridge.music.chords import CHORDS, NO_CHORD_INDEX
from dat_bridge.music.sheet import Integers, sheet_of
from dat_bridge.music.song import Song

IS_COLORED = np.array([*(chord.is_colored for chord in CHORDS), False])
IS_MINOR = np.array([*(chord.is_minor for chord in CHORDS), False])


class Traits(NamedTuple):
    motion: float  # chord changes a bar
    color: float  # share of sevenths and suspensions
    shade: float  # share of minor chords


# Of 8-bar windows in POP909 and OpenEWLD, rounded. They are the units of z_x's named axes, and so
# a part of the checkpoint and model formats.
TRAIT_MEANS = Traits(1.35, 0.2, 0.35)
TRAIT_SPREADS = Traits(0.5, 0.22, 0.2)


def pulse_traits(chords: Integers, bar_pulses: Integers) -> NDArray[np.float64]:
    """Traits over the pulses on which a chord sounds: (..., T) twice gives (..., 3)."""
    sounding = chords != NO_CHORD_INDEX
    count = np.maximum(sounding.sum(axis=-1), 1)
    changes = (sounding & (np.diff(chords, prepend=NO_CHORD_INDEX) != 0)).sum(axis=-1)
    bars = np.maximum((sounding / bar_pulses).sum(axis=-1), 1)
    shares = [flags[chords].sum(axis=-1) / count for flags in (IS_COLORED, IS_MINOR)]
    return np.stack([changes / bars, *shares], axis=-1)


def song_traits(song: Song) -> Traits:
    sheet = sheet_of(song)
    return Traits(*pulse_traits(sheet.chords, sheet.bar_pulses).tolist())
