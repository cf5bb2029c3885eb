import pytest

from tests.support.bridge import running_bridge


@pytest.fixture(scope="session")
def osc_bridge():
    with running_bridge("--no-midi") as bridge:
        yield bridge


@pytest.fixture
def client(osc_bridge):
    return osc_bridge.client()
