"""Running a Host in the test's own thread."""

from time import perf_counter

from tests.support.bridge import PATIENCE_S


def run_until(host, condition):
    limit_s = perf_counter() + PATIENCE_S
    while not condition():
        assert perf_counter() < limit_s, "it never happened"
        host.loop.call_at(perf_counter() + 0.002, lambda: None)
        host.loop.turn()
