"""ABC tunes with chord symbols. A file may hold many; of several voices, the first is read."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from dat_bridge.errors import UserError
from dat_bridge.music.keys import KEYS, LETTER_PITCH_CLASSES, Key
from dat_bridge.music.meter import Meter
from dat_bridge.music.symbols import parse_chord
from dat_training.corpora import abc_fields
from dat_training.corpora.score import Bar, WrittenNote, song_of, unfolded
from dat_training.corpora.sheet import (
    READ_ERRORS,
    LeadSheet,
    Skipped,
    read_limited,
    skipped,
    titled_sheet,
)

_NOTE = re.compile(r"([_^]{1,2}|=)?([A-Ga-gzx])([,']*)(\d*/*\d*)(-?)")
_TOKEN = re.compile(
    rf"""
      (?P<note>{_NOTE.pattern})
    | "(?P<symbol>[^"]*)"
    | \[(?P<field>[A-Za-z]:[^][]*)]
    | (?P<bar_line>(?:\[?\||:(?=[:|]))[:|]*]?|:)(?P<bar_ending>\d[-,\d]*)?
    | \[(?P<ending>\d[-,\d]*)
    | \[(?P<together>[^][|]*)](?P<length>\d*/*\d*)
    | \((?P<tuplet>[2-9](?::\d?){{0,2}})
    | (?P<broken><{{1,3}}|>{{1,3}})
    | (?P<tie>-)
    | [ZX](?P<bar_rests>\d{{0,3}})
    | !(?P<decoration>[^!|\s]*)!
    | \{{[^{{}}]*}}
    """,
    re.VERBOSE,
)
_ACCIDENTALS = {"__": -2, "_": -1, "=": 0, "^": 1, "^^": 2}
_MARKS = {"D.C.": "dacapo", "D.S.": "dalsegno", "dacoda": "tocoda"}


def read_abc(corpus: str, path: Path) -> Iterator[LeadSheet | Skipped]:
    with path.open("rb") as file:
        text = "\n".join(read_limited(file).decode("utf-8-sig", "replace").splitlines())
    tunes = re.split(r"(?m)^X:", text)[1:]
    if not tunes:
        raise UserError("no tune; each starts with an X: line")
    for source in tunes:
        number, *lines = source.split("\n")
        tune = _Tune()
        try:
            for line in lines:
                if not line.strip() and tune.in_body:
                    break
                tune.read_line(line.partition("%")[0])
            title = tune.title or f"{path.stem} {number.strip()}"
            yield titled_sheet(corpus, title, song_of(tune.played()))
        except READ_ERRORS as error:
            yield skipped(f"{path}, tune {number.strip()[:10]}", error)


class _Tune:
    def __init__(self) -> None:
        self.title = ""
        self.in_body = False
        self._order = ""
        self._part: list[Bar] = []
        self._parts = [("", self._part)]
        self._bar = Bar(None)
        self._meter: Meter | None = None
        self._keys: tuple[Key, ...] = KEYS
        self._unit_beats = 0.0
        self._signature: dict[str, int] = {}
        self._accidentals: dict[str, int] = {}
        self._first_voice = self._voice = ""
        self._tuplet_scale, self._tuplet_notes = 1.0, 0
        self._next_scale = 1.0
        self._last_beats, self._last_natural = 0.0, 0
        self._last_note: WrittenNote | None = None

    def played(self) -> Iterator[Bar]:
        self._end_bar()
        named = dict(self._parts)
        parts = [bars for _, bars in self._parts]
        order = abc_fields.part_order(self._order)
        if order and named.keys() >= set(order):
            parts = [parts[0], *(named[name] for name in order)]
        for bars in filter(None, parts):
            # A variation written without chords is not all on the last one.
            if not any(bar.chords for bar in bars):
                bars[0].chords.append((0.0, None))
            yield from unfolded(bars)

    def read_line(self, line: str) -> None:
        if re.match(r"[A-Za-z+]:(?![:|])", line):
            self._field(line)
        elif self.in_body:
            for token in _TOKEN.finditer(line):
                if token["field"]:
                    self._field(token["field"])
                elif self._voice == self._first_voice:
                    self._token(token)

    def _field(self, field: str) -> None:
        name, value = field[0], field[2:].strip()
        if name == "V":
            voice = value.partition(" ")[0]
            self._first_voice = self._first_voice or voice
            self._voice = voice if self.in_body else self._first_voice
        elif name == "P" and self.in_body:
            self._end_bar()
            self._bar.endings = frozenset()
            self._part = []
            self._parts.append((value, self._part))
        elif self._voice != self._first_voice:
            return
        elif name == "T":
            self.title = self.title or value
        elif name in "PY":  # The Nottingham database keeps the order of parts under Y.
            self._order = value
        elif name == "M":
            self._meter = abc_fields.meter(value)
        elif name == "L":
            self._unit_beats = 4 * abc_fields.unit(value)
        elif name == "Q":
            self._bar.tempo_bpm = abc_fields.tempo_bpm(value)
        elif name == "K":
            self._signature, self._keys = abc_fields.key(value) or (self._signature, self._keys)
            self._unit_beats = self._unit_beats or abc_fields.usual_unit_beats(self._meter)
            self.in_body = True

    def _token(self, token: re.Match[str]) -> None:
        if token["note"]:
            self._notes(token["note"], "")
        elif token["together"]:
            self._notes(token["together"], token["length"])
        elif token["symbol"]:
            self._symbol(token["symbol"].strip())
        elif token["bar_line"]:
            self._bar_line(token["bar_line"])
        elif token["tuplet"]:
            self._tuplet_scale, self._tuplet_notes = abc_fields.tuplet(token["tuplet"], self._meter)
        elif token["broken"]:
            moved = (1 - 0.5 ** len(token["broken"])) * (1 if ">" in token["broken"] else -1)
            self._bar.beats += moved * self._last_beats
            self._revise_last_note(beats=(1 + moved) * self._last_beats)
            self._next_scale = 1 - moved
        elif token["tie"]:
            self._revise_last_note(ties_on=True)
        elif token["bar_rests"] is not None and self._meter:
            self._bar.beats += self._meter.bar_beats * int(token["bar_rests"] or 1)
        elif sign := token["decoration"]:
            self._bar.marks.add(_MARKS.get(sign[:4], _MARKS.get(sign, sign)))
        if numbers := token["ending"] or token["bar_ending"]:
            self._bar.endings = abc_fields.endings(numbers)

    def _notes(self, text: str, length: str) -> None:
        """A note, a rest, or notes struck together, which last as long as their first."""
        written = _NOTE.findall(text)
        if not written:
            return
        beats = self._unit_beats * abc_fields.length(written[0][3]) * abc_fields.length(length)
        beats *= self._next_scale * (self._tuplet_scale if self._tuplet_notes > 0 else 1)
        self._next_scale = 1.0
        self._tuplet_notes -= 1
        pitches = [
            (self._pitch(*note[:3]), bool(note[4])) for note in written if note[1] not in "zx"
        ]
        note = WrittenNote(self._bar.beats, beats, *max(pitches)) if pitches else None
        if note:
            self._bar.notes.append(note)
        self._last_note, self._last_beats = note, beats
        self._bar.beats += beats

    def _pitch(self, accidental: str, letter: str, octaves: str) -> int:
        name = letter.upper()
        natural = 60 + LETTER_PITCH_CLASSES[name]
        natural += 12 * (letter.islower() + octaves.count("'") - octaves.count(","))
        last = self._last_note
        if accidental:
            self._accidentals[name] = _ACCIDENTALS.get(accidental, 0)
        elif last and last.ties_on and natural == self._last_natural:
            return last.pitch  # A tie carries its accidental over the bar line.
        self._last_natural = natural
        return natural + self._accidentals.get(name, self._signature.get(name, 0))

    def _revise_last_note(self, *, beats: float | None = None, ties_on: bool = False) -> None:
        if (last := self._last_note) and self._bar.notes:
            revised = last._replace(beats=beats or last.beats, ties_on=ties_on or last.ties_on)
            self._last_note = self._bar.notes[-1] = revised

    def _symbol(self, text: str) -> None:
        if text.upper() in ("N.C.", "NC"):
            self._bar.chords.append((self._bar.beats, None))
        elif text[:1].isupper():
            # Nottingham writes d for diminished, a for augmented, and + for a sharp in the bass.
            text = re.sub(r"/[a-g]\+$", "", text)
            text = re.sub(r"^(.[b#]?)d(7?)$", r"\1dim\2", text)
            text = re.sub(r"^(.[b#]?)a(7?)$", r"\1aug\2", text)
            with contextlib.suppress(UserError):  # Any text may stand in quotes.
                self._bar.chords.append((self._bar.beats, parse_chord(text)))

    def _bar_line(self, sign: str) -> None:
        self._end_bar()
        if sign.startswith(":") and self._part:
            self._part[-1].passes = 2
        if sign != "|" or self._ending_is_complete():
            self._bar.endings = frozenset()
        self._bar.starts_repeat |= sign.endswith(":")

    def _ending_is_complete(self) -> bool:
        """A second ending is seldom closed; it is taken to be as long as the first."""
        recent = [bar.endings for bar in self._part[-16:] if bar.endings]
        current = self._bar.endings
        return 1 not in current and 2 * recent.count(current) >= len(recent)

    def _end_bar(self) -> None:
        self._accidentals = {}
        bar = self._bar
        if bar.beats:
            bar.meter, bar.keys = self._meter, self._keys
            self._part.append(bar)
            self._bar = Bar(None, endings=bar.endings)
