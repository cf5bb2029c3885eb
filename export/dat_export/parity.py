"""Checks that ONNX Runtime plays a whole song as torch does."""

from random import Random

import numpy as np
import torch

from dat_bridge.errors import UserError
from dat_bridge.model.decoder import Decoder
from dat_bridge.model.session import Model
from dat_bridge.model.windows import windows_of
from dat_bridge.music.chords import CHORDS, Chord
from dat_bridge.music.frames import SILENT_FRAME, melody_frames
from dat_bridge.music.keys import KEYS
from dat_bridge.music.song import ChordSpan, Note, Song
from dat_training.backbone import Backbone, Windows

TOLERANCE = 1e-3
# Two chords whose scores are within rounding of each other may swap places.
_NEAR_TIE_SHARE = 0.002


def check_parity(backbone: Backbone, model: Model) -> float:
    """The largest difference in any number. Raises UserError if the two do not agree."""
    song = _probe_song()
    with torch.no_grad():
        z, _ = backbone.encode(Windows(*map(torch.from_numpy, windows_of(song))))
        differences, same_chords = _play_both(backbone, model, song)
    differences.append(np.abs(z.numpy() - model.encode_windows(song)).max())
    worst, swapped = float(np.max(differences)), 1 - float(np.mean(same_chords))
    if not worst <= TOLERANCE or swapped > _NEAR_TIE_SHARE:
        raise UserError(
            f"ONNX Runtime and torch differ by {worst:.2g}, and on {swapped:.1%} of chords; "
            "nothing was written"
        )
    return worst


def _play_both(backbone: Backbone, model: Model, song: Song) -> tuple[list[float], list[bool]]:
    """Each runs on its own state, through every horizon and preset, so that errors may build."""
    grid = list(song.pulses())
    frames = [SILENT_FRAME, *melody_frames(song.melody, grid)]
    styles = list(model.presets.values())
    decoder, state = Decoder(model), torch.zeros(1, backbone.state_size)
    sounding: Chord | None = None
    differences, same_chords = [], []
    for index, pulse in enumerate(grid):
        follow = index % 2 == 0
        decoder.advance(frames[index], pulse)
        options = decoder.choose(
            sounding,
            styles[pulse.bar % len(styles)],
            key=KEYS[0] if pulse.bar % 5 == 4 else None,
            follow=follow,
            future=() if follow else frames[index + 1 :][: index % 11],
            variety=0.5 if pulse.bar % 7 == 6 else 0.0,
        )
        inputs, (_, _, keys, next_state) = decoder.buffers(follow)
        own_inputs = [*map(torch.tensor, inputs[:-1]), state]
        chords, _, torch_keys, state = backbone.step(*own_inputs)
        differences += [np.abs(state.numpy() - next_state).max()]
        differences += [np.abs(torch_keys.numpy() - keys).max()]
        same_chords += [CHORDS[a] == b for a, b in zip(chords, options.chords, strict=True)]
        sounding = options.chords[-1]
    return differences, same_chords


def _probe_song() -> Song:
    """64 bars in which four seeded phrases return, so that recall has work to do."""
    chance = Random(0)
    scale = (60, 62, 64, 65, 67, 69, 71, 72)
    phrases = [
        [(step / 2, chance.choice(scale)) for step in range(30) if chance.random() < 0.6]
        for _ in range(4)
    ]
    melody = [
        Note(16 * number + beat, chance.choice((0.4, 1.0)), pitch)
        for number in range(16)
        for beat, pitch in chance.choice(phrases)
    ]
    chords = [ChordSpan(beat, 2, chance.choice(CHORDS)) for beat in range(0, 256, 2)]
    return Song(tuple(melody), tuple(chords))
