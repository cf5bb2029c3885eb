import pytest

from tests.support.jack import has_jack, jack_server


@pytest.fixture(scope="module")
def jack():
    if not has_jack():
        pytest.skip("needs jackd")
    with jack_server() as server:
        yield server
