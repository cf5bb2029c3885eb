"""Entry points of the commands that need the `train` extra."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from dat_bridge.errors import UserError, exit_on_error

_EXTRA_MODULES = ("matplotlib", "music21", "onnx", "scipy", "torch", "tqdm")


@contextmanager
def needing_train_extra() -> Iterator[None]:
    # Torch's threads spin while they wait, which all but stops them when a core is busy.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with exit_on_error():
        try:
            yield
        except ModuleNotFoundError as error:
            if error.name not in _EXTRA_MODULES:
                raise
            raise UserError(
                f"this command needs {error.name}, from the train extra: "
                'run pip install ".[train]" in a clone of dat-harmonizer'
            ) from None


def train() -> None:
    with needing_train_extra():
        from dat_training.cli import main

        main()


def evaluate() -> None:
    with needing_train_extra():
        from dat_training.evaluation.cli import main

        main()


def paper() -> None:
    with needing_train_extra():
        from dat_training.paper.cli import main

        main()
