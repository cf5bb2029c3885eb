"""A real `dat-bridge` between a keyboard and a synth, over JACK."""

import itertools
import tempfile
import time
from contextlib import ExitStack, contextmanager

from tests.support.bridge import running_bridge
from tests.support.jack import Keys, Sounds, wait_until

CHORDS, BASS, THRU, CLICK = 1, 2, 3, 10
CLOCK, START, CONTINUE, STOP, SONG_POSITION = 0xF8, 0xFA, 0xFB, 0xFC, 0xF2
_UNMAPPED_CC = 119


class Stage:
    def __init__(self, bridge, keys, synth):
        self.bridge, self.keys, self.synth = bridge, keys, synth
        self._markers = itertools.cycle(range(128))

    def press(self, *pitches, velocity=90, channel=1):
        for pitch in pitches:
            self.keys.send(0x90 + channel - 1, pitch, velocity)

    def lift(self, *pitches, channel=1):
        self.press(*pitches, velocity=0, channel=channel)

    def control(self, cc, *positions):
        for position in positions:
            self.keys.send(0xB0, cc, position)

    def stamp(self, cc=64):
        """A pedal goes down and up, long enough after the last time not to be a bounce."""
        self.control(cc, 127, 0)
        self.settle()
        time.sleep(0.07)

    def settle(self):
        """Wait until the bridge has dealt with all that was sent. It needs `--thru`."""
        marker, since = (_UNMAPPED_CC, next(self._markers)), len(self.synth.heard)
        self.control(*marker)
        wait_until(lambda: marker in [m[1:] for _, m in self.synth.heard[since:]], "the marker")

    def wait_for_chord(self):
        wait_until(
            lambda: len(self.synth.sounding(CHORDS)) > 1 and self.synth.sounding(BASS), "a chord"
        )

    def wait_for_silence(self):
        wait_until(lambda: not self.synth.sounding(), "silence")


@contextmanager
def on_stage(*flags, env=None):
    """JACK must be running. However the test ends, the bridge must leave no note on."""
    with ExitStack() as exits:
        home = exits.enter_context(tempfile.TemporaryDirectory())
        synth = exits.enter_context(Sounds())
        keys = exits.enter_context(Keys())
        ports = ("--midi-in", "keys:", "--midi-out", "synth:")
        with running_bridge(*ports, *flags, env={"DAT_HOME": home} | (env or {})) as bridge:
            stage = Stage(bridge, keys, synth)
            exits.callback(lambda: stage.keys.close())
            yield stage
        assert bridge.process.returncode == 0
        stage.wait_for_silence()
