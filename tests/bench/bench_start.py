"""How long the commands take to start."""

import os
import subprocess
import sys
import time
from importlib.metadata import distribution
from pathlib import Path
from statistics import median

from tests.bench.table import Row, ms
from tests.support.bridge import running_bridge


def run_s(*command):
    start_s = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start_s


def ready_s():
    start_s = time.perf_counter()
    with running_bridge() as bridge:
        bridge.client().settle()
        return time.perf_counter() - start_s


def rows(quick):
    # An installed package starts from bytecode, which a first run writes.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    ready_s()
    runs = range(1 if quick else 5)
    ready = median(ready_s() for _ in runs)
    floor = median(run_s(sys.executable, "-c", "import dat_bridge, onnxruntime") for _ in runs)
    reference = f"import onnxruntime: {ms(floor)}"
    yield Row("Start to first /dat/pong", ms(ready), reference, "≤ 600 ms", ready <= 0.6)

    bare = f"bare Python: {ms(median(run_s(sys.executable, '-c', '') for _ in runs))}"
    for script in distribution("dat-harmonizer").entry_points:
        command = Path(sys.executable).with_name(script.name)
        yield Row(f"{script.name} --help", ms(median(run_s(command, "--help") for _ in runs)), bare)
