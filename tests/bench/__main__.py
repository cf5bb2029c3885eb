"""Print every speed figure beside its reference from the same run, and its goal.

A benchmark is a module `bench_NAME.py` in this folder with a function `rows(quick)` that yields
`Row`s. One named `long_NAME.py` takes many minutes, and runs only when asked for.
"""

import os
import platform
import sys
import tempfile
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tests.bench.table import Row, collect_rows

VERDICTS = {True: "met", False: "MISSED", None: ""}


def modules(prefix):
    paths = sorted(Path(__file__).parent.glob(f"{prefix}*.py"))
    return {path.stem.removeprefix(prefix): path.stem for path in paths}


def print_cells(*cells):
    widths = (46, 34, 34, 26, 6)
    print("|", " | ".join(map(str.ljust, cells, widths)), "|", flush=True)


def run_alone(module, quick):
    """A process each, so that one benchmark's imports and threads cannot slow the next."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            return pool.submit(collect_rows, module, quick).result()
        except Exception as error:
            return [Row(module, f"failed: {error!r}", met=False)]


def main():
    usual, long = modules("bench_"), modules("long_")
    known = usual | long
    parser = ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"only these: {', '.join(known)}")
    parser.add_argument("--quick", action="store_true", help="fewer samples, for a rough look")
    parser.add_argument("--long", action="store_true", help=f"also run {', '.join(long)}")
    flags = parser.parse_args()
    if unknown := set(flags.names) - set(known):
        parser.error(f"no benchmark is named {', '.join(unknown)}; choose from {', '.join(known)}")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print_cells("Measure", "Figure", "Reference", "Goal", "")
    print_cells(*["---"] * 5)
    missed = False
    with tempfile.TemporaryDirectory() as styles:
        os.environ["DAT_STYLES"] = styles
        for name in flags.names or (known if flags.long else usual):
            for *cells, met in run_alone(known[name], flags.quick):
                verdict = None if met is None else bool(met)
                print_cells(*cells, VERDICTS[verdict])
                missed |= verdict is False
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
