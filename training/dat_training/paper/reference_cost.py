"""What a beat costs with the paper's full-size model: the yardstick of the benchmarks."""

import time

import torch

from dat_bridge.music.sheet import WINDOW_PULSES
from dat_bridge.music.song import Song
from dat_training.config import configure
from dat_training.paper.backbone import PaperBackbone
from dat_training.paper.harmonizers import tensor_windows


def full_size_beat_s(song: Song, repeats: int = 5) -> float:
    """CPU seconds a beat to encode the first 8 bars of `song` and decode them greedily.

    The best of `repeats`, in torch on one thread. The weights are untrained, which changes
    nothing: as in the authors' code, every beat takes all five note steps.
    """
    backbone = PaperBackbone(configure(backbone="paper")).eval()
    windows = tensor_windows([song])
    threads, costs_s = torch.get_num_threads(), []
    torch.set_num_threads(1)
    try:
        for _ in range(repeats):
            started_s = time.thread_time()
            with torch.no_grad():
                backbone.decode(backbone.encode(windows)[0], windows.melody)
            costs_s.append(time.thread_time() - started_s)
    finally:
        torch.set_num_threads(threads)
    return min(costs_s) / WINDOW_PULSES
