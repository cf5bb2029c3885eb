"""The shipped device, interpreted in real time, against a `dat-bridge` process."""

from dat_bridge.music.song import Note
from tests.support.bridge import running_bridge
from tests.support.max.bridges import RealTime


def test_the_device_outlives_a_killed_bridge_and_plays_with_the_next(live):
    live.tempo_bpm = 200.0
    with running_bridge() as first:
        RealTime(live, first.port)
        device = live.add(parts="bass")
        live.set_clip(device, [Note(0, 1, 72), Note(1, 1, 67)], 2)
        live.play()
        live.run_until(lambda: device.sounding)
        first.process.kill()
    live.run_until(lambda: device["status"].text.startswith("Offline"))
    assert not device.sounding
    with running_bridge("--osc-port", first.port):
        live.run_until(lambda: device.sounding)
        assert len(device.sounding) == 1
