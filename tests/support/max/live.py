"""A stand-in for Live: a scheduler, a transport, clips, and the devices in a Set."""

import heapq
import itertools
from collections import defaultdict

from dat_max import DEVICE_FILE
from tests.support.max import timed
from tests.support.max.network import Network
from tests.support.max.patch import Patch

_STEPS_PER_BEAT = 12
_TICKS_PER_BEAT = 480
_POSITION_ERROR_TICKS = -0.4  # Live reports a beat from the start of an audio buffer.


class Live:
    """Time is virtual: `bridge.wait_until` decides whether it passes in reality too."""

    def __init__(self):
        self.now_ms = 0.0
        self.tempo_bpm = 120.0
        self.meter, self.meter_beat = (4, 4), 0
        self.loop = None
        self.song = {"root_note": (0,), "scale_intervals": (0, 2, 4, 5, 7, 9, 11)}
        self.network = Network(self)
        self.patches = []
        self.bridge = None
        self._clips = {}
        self._agenda, self._order = [], itertools.count()
        self._run = None
        self._step = self._played_steps = 0
        self._step_ms = 0.0

    def add(self, name=DEVICE_FILE, *, port_seed=None, **values):
        number = len(self.patches) + 1
        patch = Patch(self, name, number, port_seed)
        self.patches.append(patch)
        values = {name.replace("_", "-"): value for name, value in values.items()}
        patch.load({"port": self.network.bridge_port} | values)
        return patch

    def set_clip(self, patch, notes, beats):
        """A looping clip, from the start of the song."""
        events = defaultdict(list)
        for note in notes:
            events[round(note.beat * _STEPS_PER_BEAT)].append((note.pitch, note.velocity))
            end = round((note.beat + note.beats) * _STEPS_PER_BEAT) - 1
            events[end].insert(0, (note.pitch, 0))
        self._clips[patch] = (events, round(beats * _STEPS_PER_BEAT))

    def set_scale(self, root, intervals):
        self.song = {"root_note": (root,), "scale_intervals": intervals}
        for patch in self.patches:
            for observer in patch.all(timed.LiveObserver):
                observer.on_song_change()

    def play(self, beat=0):
        self._run = run = object()
        self._step, self._played_steps = round(beat * _STEPS_PER_BEAT) - 1, -1
        self._take_step(run)

    def stop(self):
        self._run = None
        for patch, (events, _) in self._clips.items():
            for pitch in {pitch for step in events.values() for pitch, _ in step}:
                patch.midi(0x90, pitch, 0)

    @property
    def beat(self):
        return self._step / _STEPS_PER_BEAT + self._beats_into_step

    @property
    def played_beats(self):
        return self._played_steps / _STEPS_PER_BEAT + self._beats_into_step

    def transport_state(self):
        numerator, denominator = self.meter
        ticks = self.beat * _TICKS_PER_BEAT + _POSITION_ERROR_TICKS
        counted, units = divmod(ticks - self.meter_beat * _TICKS_PER_BEAT, 1920 / denominator)
        bar, beat = divmod(int(counted), numerator)
        values = bar + 1, beat + 1, units, _TICKS_PER_BEAT, self.tempo_bpm
        return [*((value,) for value in values), self.meter, (int(bool(self._run)),), (ticks,)]

    def after(self, delay_ms, action):
        heapq.heappush(self._agenda, (self.now_ms + delay_ms, next(self._order), action))

    def run(self, ms):
        ended = []
        self.after(ms, lambda: ended.append(True))
        self.run_until(lambda: ended, ms + 1)

    def run_beats(self, beats):
        self.run(beats * 60_000 / self.tempo_bpm)

    def run_until(self, is_done, patience_ms=30_000):
        end_ms = self.now_ms + patience_ms
        while not is_done():
            assert self.now_ms <= end_ms, "it never happened"
            due_ms = self._agenda[0][0]
            if self.bridge:
                self.bridge.wait_until(due_ms)
            else:
                self.now_ms = due_ms
            if self._agenda[0][0] <= self.now_ms:
                heapq.heappop(self._agenda)[2]()

    @property
    def _beats_into_step(self):
        return (self.now_ms - self._step_ms) * self.tempo_bpm / 60_000 if self._run else 0.0

    def _take_step(self, run):
        if run is not self._run:
            return
        self._step, self._played_steps = self._step + 1, self._played_steps + 1
        self._step_ms = self.now_ms
        if self.loop and self._step == self.loop[1] * _STEPS_PER_BEAT:
            self._step = self.loop[0] * _STEPS_PER_BEAT
        self.after(60_000 / self.tempo_bpm / _STEPS_PER_BEAT, lambda: self._take_step(run))
        for patch in self.patches:
            events, steps = self._clips.get(patch, ({}, 1))
            for pitch, velocity in events.get(self._step % steps, ()):
                patch.midi(0x90, pitch, velocity)
            if self._step % _STEPS_PER_BEAT == 0:
                for metro in patch.all(timed.Metro):
                    metro.on_beat()
