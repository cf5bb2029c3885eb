"""Loading the corpora, and evaluating the shipped model on them."""

import os
import tempfile
from time import perf_counter
from unittest import mock

from dat_bridge.model.session import Model
from dat_bridge.settings import Settings
from dat_training.corpora import load_corpora
from tests.bench.table import Row, Unavailable


def rows(quick):
    if "DAT_DATA" not in os.environ:
        raise Unavailable("needs the corpora in DAT_DATA")
    try:
        from dat_training.evaluation.report import evaluate
    except ModuleNotFoundError as error:
        raise Unavailable("needs the train extra") from error

    corpora = ["pop909"] if quick else ["pop909", "openewld", "nottingham"]
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, XDG_CACHE_HOME=cache):
        for state in ("first time", "cached"):
            start_s = perf_counter()
            sheets = load_corpora([os.environ["DAT_DATA"]], corpora)
            yield Row(f"Load {len(sheets):,} songs, {state}", f"{perf_counter() - start_s:.1f} s")

    start_s = perf_counter()
    report = evaluate(
        Model(), sheets, Settings(), split="validation", corpora=corpora[:1], most_songs=20
    )
    songs = report["corpora"][corpora[0]]["songs"]
    yield Row(
        f"dat-eval on {songs} songs of {corpora[0]}, four modes and baselines",
        f"{perf_counter() - start_s:.1f} s",
    )
