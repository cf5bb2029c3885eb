"""Typed progressions, such as `Dm7 G7 Cmaj7 A7` or `| C . . G/B | Am F | % |`."""

import re
from itertools import accumulate, pairwise

from dat_bridge.errors import UserError
from dat_bridge.music.chords import Chord
from dat_bridge.music.meter import COMMON_TIME, Meter, MeterChange
from dat_bridge.music.song import ChordSpan, Song
from dat_bridge.music.symbols import parse_chord, plain_text

MAX_PROGRESSION_CHARACTERS = 10_000
MAX_CHORDS_A_BAR = 32

_BAR_LINE = re.compile(r":?[|¦│‖]+:?")
_SEPARATOR = re.compile(r"-{1,3}>|[→>;\"'“”‘’\[\]]|(?<!\S)-+(?!\S)")  # noqa: RUF001
_WORD = re.compile(r"(?:\([^()]{0,24}\)|[^\s,])+")
_CAPITAL_M = re.compile(r"([A-G][#B]?)M(?!AJ|A\d|I)")
_AGAIN = ("/", ".", "%")
_NO_CHORD = ("n.c.", "n.c", "nc", "n")


def parse_progression(text: str, meter: Meter = COMMON_TIME) -> Song:
    """Chords without a melody: one a bar or, given bar lines, sharing the bar that they are in.

    `/` or `.` holds the chord before, `%` repeats the bar before, and `N.C.` is silence.
    """
    if len(text) > MAX_PROGRESSION_CHARACTERS:
        raise UserError(f"a progression may have at most {MAX_PROGRESSION_CHARACTERS:,} characters")
    bars = _bars(_SEPARATOR.sub(" ", plain_text(text)))
    symbols = [word for bar in bars for word in bar if word.lower() not in _AGAIN + _NO_CHORD]
    if not symbols:
        raise UserError("the progression has no chords; write one like 'Dm7 G7 Cmaj7 A7'")
    if max(map(len, bars)) > MAX_CHORDS_A_BAR:
        raise UserError(f"a bar may have at most {MAX_CHORDS_A_BAR} chords; add bar lines")
    chords = _read_symbols(symbols)

    spans: list[ChordSpan] = []
    chord: Chord | None = None
    words: list[str] = []
    for index, bar in enumerate(bars):
        words = words if bar == ["%"] and words else bar
        edges = accumulate(_shares(len(words), meter), initial=index * meter.bar_beats)
        for word, (start, end) in zip(words, pairwise(edges), strict=True):
            previous, chord = chord, chord if word in _AGAIN else chords.get(word)
            if chord is None:
                continue
            if chord == previous:
                start = spans.pop().beat
            spans.append(ChordSpan(start, end - start, chord))
    return Song((), tuple(spans), (MeterChange(0.0, meter),))


def _bars(text: str) -> list[list[str]]:
    if not _BAR_LINE.search(text):
        return [[word] for word in _words(text)]
    bars = (_words(bar) for line in text.splitlines() for bar in _BAR_LINE.split(line))
    return [bar for bar in bars if bar]


def _words(text: str) -> list[str]:
    # In `C-G-Am-F` the dashes separate chords; in `C-7`, `C-add9` and `C-b5` they mean minor.
    return _WORD.findall(re.sub(r"-(?!add|alt|b5)(?=[a-g])", " ", text, flags=re.IGNORECASE))


def _shares(count: int, meter: Meter) -> list[float]:
    """Whole pulses where they go round, the first chords taking those left over."""
    each, left_over = divmod(meter.bar_pulses, count)
    if not each or meter.bar_beats % meter.pulse_beats:
        return [meter.bar_beats / count] * count
    return [(each + (index < left_over)) * meter.pulse_beats for index in range(count)]


def _read_symbols(symbols: list[str]) -> dict[str, Chord]:
    """Letter case can carry meaning, and only the other chords tell whether it does here."""
    chords = {symbol: parse_chord(symbol) for symbol in symbols}
    text = " ".join(symbols)
    shouts = text.isupper() or "MAJ" in text
    if shouts and not re.search(r"[A-G][#B]?(MI|-)", text):
        for symbol in chords:
            if capital_m := _CAPITAL_M.match(symbol):
                if not (text.isupper() and "MAJ" in text):
                    rest = symbol[capital_m.end() :].lower()
                    raise _major_or_minor(symbol, capital_m[1], "maj" + rest if rest else "", rest)
                chords[symbol] = parse_chord(symbol.lower())
    # In `C a F G` a small letter may mean minor. A phone capitalises just the first word.
    if any(symbol[0].isupper() for symbol in symbols[1:]) and not any(
        chord.is_minor for chord in chords.values()
    ):
        for symbol in chords:
            if bare := re.fullmatch(r"([a-g][#b]?)(7?)", symbol):
                raise _major_or_minor(symbol, bare[1], bare[2], bare[2])
    return chords


def _major_or_minor(symbol: str, root: str, major_suffix: str, after_m: str) -> UserError:
    root = root.capitalize()
    return UserError(
        f"{symbol!r} could be major or minor; write {root}{major_suffix} or {root}m{after_m}"
    )
