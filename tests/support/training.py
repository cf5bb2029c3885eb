"""A corpus and a configuration small enough to train on in a second."""

from dat_bridge.tunes import TUNES
from dat_training.config import configure
from dat_training.corpora import LeadSheet

TINY = {
    "width": 0.2,
    "steps": 20,
    "batch_size": 4,
    "excerpt_windows": 1,
    "adversary_batch_size": 4,
    "renditions": 3,
    "validate_every": 10,
}


def tiny_config(**options):
    return configure(**TINY | options)


def tune_sheets():
    splits = ("train", "train", "train", "validation")
    return [
        LeadSheet("other", title, split, song)
        for split, (title, song) in zip(splits, TUNES.items(), strict=True)
    ]
