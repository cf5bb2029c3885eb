"""Loops: notice that the melody has just repeated itself, and remember the chords it got.

A loop is found in the string of pitches, where a substring search is quick, and confirmed by the
notes' times, which may differ by a step. Note lengths are ignored: players never repeat them.
"""

from collections.abc import Sequence
from functools import lru_cache

from dat_bridge.music.chords import Chord
from dat_bridge.music.frames import ONSET, STEPS, Frame

MAX_LOOP_PULSES = 2048
MAX_LOOP_NOTES = 2048

_SLACK_STEPS = 1
_MAX_TRIES = 24
_TRIM = 256
_OPENING_NOTES = 4
_OPENING_BARS = 4


@lru_cache(maxsize=4096)
def onsets(frame: Frame) -> tuple[tuple[int, int], ...]:
    """The step and pitch of each note that starts in the frame."""
    return tuple((step, token - ONSET) for step, token in enumerate(frame) if token >= ONSET)


class Loop:
    """`pulses` is the period, or 0 while the melody is not looping."""

    def __init__(self) -> None:
        self._kept_frames: list[Frame] = []  # one period, while the transport is stopped
        self._kept_chords: list[Chord | None] = []
        self.forget()

    def forget(self) -> None:
        self.pulses = 0
        self.is_heard = True  # False from a resume until the melody bears it out
        self._notes = 0  # in one period
        self._run = 0  # notes in a row that have matched the period before
        self._told_notes = 0  # in a period that was given, which no loop inside it outranks
        self._offered_pulses = 0
        self._step = 0
        self._marked_step = 0
        self._learn_step = -1
        self.pitches = bytearray()
        self._steps: list[int] = []
        self._frames: list[Frame] = []
        self._chords: list[Chord | None] = []

    def advance(self, heard: Frame, chord: Chord | None, bar_pulses: int) -> None:
        """Add a pulse that is over, and the chord to replay for it."""
        pitches, steps, frames = self.pitches, self._steps, self._frames
        frames.append(heard)
        self._chords.append(chord)
        struck = onsets(heard)
        for step, pitch in struck:
            step += self._step
            if self.pulses:
                self._run += 1
                self.is_heard = True
                if pitches[-self._notes] != pitch or abs(step - self._due_step()) > _SLACK_STEPS:
                    self.drop()
            pitches.append(pitch)
            steps.append(step)
        self._step += STEPS
        if self.pulses and self._due_step() + _SLACK_STEPS < self._step:
            self.drop()
        if struck:
            self._search(bar_pulses)
        if self._step == self._learn_step:
            self.learn(0)
        if len(frames) > MAX_LOOP_PULSES + _TRIM:
            del frames[:-MAX_LOOP_PULSES], self._chords[:-MAX_LOOP_PULSES]
            del pitches[: -2 * MAX_LOOP_NOTES], steps[: -2 * MAX_LOOP_NOTES]

    def expect(self, pulses: int, *, is_guess: bool = False) -> bool:
        """Take the last `pulses` as a loop, unheard. Chords replay once it has repeated."""
        if pulses == self.pulses:
            return True
        if not 0 < pulses <= min(len(self._frames), MAX_LOOP_PULSES):
            return False
        notes = sum(len(onsets(frame)) for frame in self._frames[-pulses:])
        if not 0 < notes <= MAX_LOOP_NOTES:
            return False
        self.pulses, self._notes, self._told_notes = pulses, notes, 0 if is_guess else notes
        self._run = self._matching_run(notes, pulses)
        return True

    def offer(self, pulses: int) -> None:
        """A transport has looped. It is believed once: a player may be improvising over it."""
        if pulses != self._offered_pulses and self.expect(pulses):
            self._offered_pulses = pulses

    def guess(self, bar_pulses: int) -> None:
        """At a bar line: a melody that has just repeated its opening is probably a looping clip."""
        frames, age = self._frames, (self._step - self._marked_step) // STEPS
        if self.pulses or age > len(frames):
            return
        for count in range(bar_pulses, min(_OPENING_BARS * bar_pulses, age // 2) + 1, bar_pulses):
            opening = list(map(onsets, frames[-age : count - age]))
            if sum(map(len, opening)) >= _OPENING_NOTES:
                if opening == list(map(onsets, frames[-count:])):
                    self.expect(age - count, is_guess=True)
                return

    def mark(self, pulses_on: int) -> None:
        """The playing, or a loop to be learned on request, starts this far from now."""
        self._marked_step = self._step + pulses_on * STEPS

    def learn(self, pulses_on: int) -> None:
        """The loop runs from the mark to this far from now, where the next may start."""
        if pulses_on > 0:
            self._learn_step = self._step + pulses_on * STEPS
        else:
            self.expect((self._step - self._marked_step) // STEPS + pulses_on)
            self.mark(pulses_on)

    def drop(self) -> None:
        self.pulses = self._told_notes = self._run = 0
        self.is_heard = True

    def forget_chords(self) -> None:
        self._chords.clear()
        self._kept_chords = [None] * len(self._kept_frames)

    def keep(self) -> bool:
        """Keep a loop that has repeated, for when the transport starts again."""
        if not self.pulses or self._run < self._notes:
            return False
        self._kept_frames = self._frames[-self.pulses :]
        self._kept_chords = ([None] * self.pulses + self._chords)[-self.pulses :]
        return True

    def resume(self, pulses_on: int, bar_pulses: int) -> None:
        """Take up the kept loop this far from where it was left, as if it had played on."""
        period = list(zip(self._kept_frames, self._kept_chords, strict=True))
        turn = pulses_on % len(period)
        self.forget()
        for frame, chord in 2 * (period[turn:] + period[:turn]):
            self.advance(frame, chord, bar_pulses)
        self.is_heard = False

    def future(self, count: int) -> list[Frame]:
        """The loop's frames from this pulse on."""
        start = len(self._frames) - self.pulses
        frames = self._frames[start : start + count]
        return frames if len(frames) == count else (frames * count)[:count]

    def replay(self, future: Sequence[Frame]) -> Chord | None:
        """The chord of one period ago, unless the melody that is known to come leaves the loop."""
        if self._run < self._notes or not 0 < self.pulses <= len(self._chords):
            return None
        if future:
            looped = self.future(len(future))
            if looped != future and _tune(looped) != _tune(future):
                return None
        return self._chords[-self.pulses]

    def next_change(self, chord: Chord) -> Chord | None:
        start = len(self._chords) - self.pulses + 1
        for other in self._chords[start : start + 16]:
            if other != chord:
                return other
        return None

    def has_on_pulse(self, pitch: int) -> bool:
        """Whether the loop has this note about now, in any octave."""
        return (
            self._due_step() <= self._step + _SLACK_STEPS
            and (self.pitches[-self._notes] - pitch) % 12 == 0
        )

    def _due_step(self) -> int:
        return self._steps[-self._notes] + self.pulses * STEPS

    def _search(self, bar_pulses: int) -> None:
        """Look for a period longer than the present run, which outranks the loop inside it."""
        pitches, steps = self.pitches, self._steps
        count = len(pitches)
        notes = max(self._run, self._told_notes) + 1
        has_shorter_period = False
        for _ in range(_MAX_TRIES):
            if 2 * notes > count:
                return
            found = pitches.rfind(pitches[-notes:], 0, count - notes)
            if found < 0:
                return
            notes = count - notes - found
            if notes > MAX_LOOP_NOTES:
                return
            if pitches.endswith(pitches[-notes:], 0, count - notes):
                pulses = (steps[-1] - steps[-1 - notes] + STEPS // 2) // STEPS
                run = self._matching_run(notes, pulses) if 0 < pulses <= MAX_LOOP_PULSES else 0
                if run >= notes:
                    # Any tune repeats a small figure. That is a loop only when it fills bars.
                    is_long = min(pulses, run) > 2 and not has_shorter_period
                    if is_long or pulses % bar_pulses == 0:
                        self.pulses, self._notes, self._run = pulses, notes, run
                        notes = run
                    has_shorter_period = True
            notes += 1

    def _matching_run(self, notes: int, pulses: int) -> int:
        pitches, steps, period_steps = self.pitches, self._steps, pulses * STEPS
        index = len(steps) - 1
        while (
            index >= notes
            and pitches[index] == pitches[index - notes]
            and abs(steps[index] - steps[index - notes] - period_steps) <= _SLACK_STEPS
        ):
            index -= 1
        return len(steps) - 1 - index


def _tune(frames: Sequence[Frame]) -> list[int]:
    return [token for frame in frames for token in frame if token >= ONSET]
