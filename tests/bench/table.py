"""What a benchmark hands to the runner."""

from importlib import import_module
from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    figure: str
    reference: str = ""
    goal: str = ""
    met: bool | None = None


class Unavailable(Exception):
    """This benchmark cannot run here; the message says what it needs."""


def collect_rows(module, quick):
    rows = []
    try:
        rows.extend(import_module(f"tests.bench.{module}").rows(quick))
    except Unavailable as reason:
        rows.append(Row(module, f"not run: {reason}"))
    return rows


def percentile(values, percent):
    """The smallest value that at least `percent` of them do not exceed."""
    ordered = sorted(values)
    return ordered[max(0, -(-len(ordered) * percent // 100) - 1)]


def ms(seconds):
    return f"{seconds * 1e3:.{3 if seconds < 0.01 else 0}f} ms"
