import pytest

from dat_bridge.model.session import Model
from tests.support.max.bridges import SteppedBridge
from tests.support.max.live import Live


@pytest.fixture(scope="session")
def shipped_model():
    return Model()


@pytest.fixture
def live():
    """Every scenario ends by stopping Live, which must leave no note on."""
    live = Live()
    yield live
    live.stop()
    live.run(100)
    live.network.close()
    assert not [patch.sounding for patch in live.patches if patch.sounding]


@pytest.fixture
def bridge(live, shipped_model, monkeypatch, tmp_path):
    monkeypatch.setenv("DAT_STYLES", str(tmp_path))
    bridge = SteppedBridge(live, shipped_model, monkeypatch)
    yield bridge
    bridge.kill()
    assert not bridge.lines
