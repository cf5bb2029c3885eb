"""A step of training with the shipped model's configuration, and an export."""

import tempfile
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

from tests.bench.table import Row, Unavailable, ms


def rows(quick):
    if not find_spec("torch"):
        raise Unavailable("needs the train extra")
    import torch

    from dat_export.export import export_onnx
    from dat_training.config import Config
    from dat_training.loop import Trainer
    from tests.support.training import tune_sheets

    torch.set_num_threads(1)
    steps = 10 if quick else 40
    for bfloat16 in (False, True):
        trainer = Trainer(Config(renditions=2, bfloat16=bfloat16), tune_sheets())
        for step in range(1, 11):
            trainer.step(step)
        start_s = perf_counter()
        for step in range(11, 11 + steps):
            trainer.step(step)
        precision = "bfloat16" if bfloat16 else "float32"
        measure = f"A training step with its share of the adversary, {precision}, one thread"
        yield Row(measure, ms((perf_counter() - start_s) / steps))

    checkpoint = trainer.validate(step, {"songs": {}}, None)
    with tempfile.TemporaryDirectory() as folder:
        start_s = perf_counter()
        export_onnx(checkpoint, Path(folder, "model.onnx"))
        yield Row("Export, with its parity check", ms(perf_counter() - start_s))
