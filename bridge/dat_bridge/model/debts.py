"""Keeps what is played at the traits that z_x names, whatever the melody suggests.

The first dimensions of z_x stand for motion, color and shade. Left alone, a model that always
plays its likeliest chord would round a share of 20% sevenths down to none. So each trait keeps a
running debt against its target, which the graph settles wherever that costs the music least.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dat_bridge.music.chords import NO_CHORD_INDEX
from dat_bridge.music.traits import IS_COLORED, IS_MINOR, TRAIT_MEANS, TRAIT_SPREADS, Traits

# A debt halves in about 23 pulses.
_LEAK = 0.97
# Lists, which are quicker than arrays to index one chord at a time.
_COLORED: list[bool] = IS_COLORED.tolist()
_MINOR: list[bool] = IS_MINOR.tolist()
# At the average setting the melody should have the most say, and all of it on how minor it is.
_LEAST_GRIPS = Traits(motion=0.1, color=0.5, shade=0.0)
_FULL_GRIP_SPREADS = 1 / 3

# Motion, color and shade owed, and the last chord counted.
Debts = tuple[float, float, float, int]
NO_DEBTS: Debts = (0.0, 0.0, 0.0, NO_CHORD_INDEX)


class Aim(NamedTuple):
    targets: Traits
    grips: Traits

    @staticmethod
    def toward(z: NDArray[np.float32]) -> "Aim":
        axes = z[: len(Traits._fields)]
        targets = np.multiply(axes, TRAIT_SPREADS) + TRAIT_MEANS
        grips = np.abs(axes / _FULL_GRIP_SPREADS).clip(_LEAST_GRIPS, 1)
        return Aim(Traits(*targets.tolist()), Traits(*grips.tolist()))

    def after(self, debts: Debts, played: int, bar_pulses: int) -> Debts:
        """The debts once the chord with index `played` has sounded for a pulse."""
        motion, color, shade, before = debts
        if played == NO_CHORD_INDEX:
            return motion, color, shade, played
        (motion_target, color_target, shade_target), (motion_grip, color_grip, shade_grip) = self
        return (
            _LEAK * motion + motion_grip * (motion_target / bar_pulses - (played != before)),
            _LEAK * color + color_grip * (color_target - _COLORED[played]),
            _LEAK * shade + shade_grip * (shade_target - _MINOR[played]),
            played,
        )
