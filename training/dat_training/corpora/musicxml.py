"""MusicXML lead sheets, plain or zipped."""

import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from dat_bridge.errors import UserError
from dat_bridge.music.chords import Chord
from dat_bridge.music.keys import KEYS, LETTER_PITCH_CLASSES, Key
from dat_bridge.music.meter import Meter, checked_meter
from dat_bridge.music.symbols import parse_chord
from dat_training.corpora.key_labels import keys_of_signature
from dat_training.corpora.score import Bar, WrittenNote, checked_tempo, song_of, unfolded
from dat_training.corpora.sheet import LeadSheet, read_limited, titled_sheet

_KINDS = {
    "": "major power pedal other Neapolitan",
    "m": "minor minor-sixth minor-major major-minor",
    "7": "dominant dominant-seventh dominant-ninth dominant-13th Italian French German",
    "m7": "minor-seventh minor-ninth minor-11th minor-13th",
    "maj7": "major-seventh major-ninth major-11th major-13th",
    "sus4": "suspended-fourth dominant-11th",
    "sus2": "suspended-second",
    "6": "major-sixth",
    "dim": "diminished",
    "m7b5": "half-diminished Tristan",
    "dim7": "diminished-seventh",
    "aug": "augmented augmented-seventh augmented-ninth",
}
_QUALITIES = {kind: quality for quality, kinds in _KINDS.items() for kind in kinds.split()}
# The quality that an added or altered (degree, semitones) leads to.
_ALTERED = {
    ("", 7, 0): "7",
    ("", 5, 1): "aug",
    ("", 6, 0): "6",
    ("m", 7, 0): "m7",
    ("m", 5, -1): "dim",
    ("7", 5, 1): "aug",
    ("m7", 5, -1): "m7b5",
}
_JUMP_WORDS = {"dacapo": r"d\. ?c\b|da capo", "dalsegno": r"d\. ?s\b|dal segno"}


def read_musicxml(corpus: str, path: Path) -> Iterator[LeadSheet]:
    with path.open("rb") as file:
        content = read_limited(file)
    score = _parsed(_unzipped(content) if path.suffix.lower() == ".mxl" else content)
    if score.tag != "score-partwise":
        raise UserError("not a partwise MusicXML score")
    parts = score.findall("part")
    chord_part = next((part for part in parts if part.find("*/harmony") is not None), None)
    if chord_part is None:
        raise UserError("no chord symbols")
    bars = _bars(parts[0])
    if chord_part is not parts[0]:
        for bar, chord_bar in zip(bars, _bars(chord_part), strict=False):
            bar.chords = chord_bar.chords
    title = score.findtext("work/work-title") or score.findtext("movement-title") or path.stem
    yield titled_sheet(corpus, title, song_of(unfolded(bars)))


def _unzipped(content: bytes) -> bytes:
    """The first score in the archive. Its index is no help: OpenEWLD's is often not XML."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.infolist():
                # Other methods inflate without a limit, and MusicXML does not allow them.
                allowed = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                if allowed and re.fullmatch(r"(?!META-INF|__MACOSX).*xml", member.filename):
                    with archive.open(member) as file:
                        return read_limited(file)
        raise UserError("the archive holds no score")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"not a readable .mxl archive: {error}") from error


def _parsed(content: bytes) -> Element:
    def refuse_definitions(*doctype: object) -> None:
        if doctype[-1]:
            raise UserError("it defines its own XML entities, which can expand without limit")

    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_definitions
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.data
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise UserError(f"not XML: {error}") from error
    return tree.close()


def _bars(part: Element) -> list[Bar]:
    """The part's first voice is its melody."""
    bars: list[Bar] = []
    meter: Meter | None = None
    keys: tuple[Key, ...] = KEYS
    endings: frozenset[int] = frozenset()
    divisions = 1.0
    voice = part.findtext("*/note/voice")
    for measure in part.iterfind("measure"):
        bar = Bar(meter, keys, endings=endings)
        at = onset = 0.0
        for element in measure:
            beats = _number(element, "duration") / divisions
            if element.tag == "note" and element.find("grace") is None:
                if element.find("chord") is None:
                    onset, at = at, at + beats
                pitch = element.find("pitch")
                heard = element.find("cue") is None and element.findtext("voice", voice) == voice
                if pitch is not None and heard:
                    ties_on = any(tie.get("type") == "start" for tie in element.findall("tie"))
                    height = _semitones(pitch, "") + 12 * int(_number(pitch, "octave") + 1)
                    bar.notes.append(WrittenNote(onset, beats, height, ties_on))
            elif element.tag in ("forward", "backup"):
                at = at + beats if element.tag == "forward" else max(0.0, at - beats)
            elif element.tag == "harmony":
                bar.chords.append((at + _number(element, "offset") / divisions, _chord(element)))
            elif element.tag == "attributes":
                divisions = _number(element, "divisions") or divisions
                if top := element.findtext("time/beats"):
                    count = sum(map(int, top.split("+")))
                    bar.meter = meter = checked_meter(count, _number(element, "time/beat-type"))
                if element.findtext("key/fifths"):
                    bar.keys = keys = keys_of_signature(int(_number(element, "key/fifths")))
            elif element.tag == "barline":
                endings = _read_barline(element, bar, endings)
            elif element.tag in ("direction", "sound"):
                _read_direction(element, bar)
            bar.beats = max(bar.beats, at)
        if not bar.beats and meter:
            bar.beats = meter.bar_beats
        bars.append(bar)

    # Of two coda signs, the first is where the player leaves.
    codas = [bar for bar in bars if "coda" in bar.marks]
    if len(codas) > 1:
        codas[0].marks.add("tocoda")
    return bars


def _read_barline(barline: Element, bar: Bar, endings: frozenset[int]) -> frozenset[int]:
    """Returns the endings that the next bar is under."""
    for repeat in barline.iter("repeat"):
        if repeat.get("direction") == "forward":
            bar.starts_repeat = True
        else:
            bar.passes = int(repeat.get("times", 2))
    for ending in barline.iter("ending"):
        endings = frozenset()
        if ending.get("type") == "start":
            endings = frozenset(map(int, re.findall(r"\d+", ending.get("number", ""))))
            bar.endings = endings
    return endings


def _read_direction(direction: Element, bar: Bar) -> None:
    bar.marks.update(sign.tag for sign in direction.iter() if sign.tag in ("segno", "coda"))
    for sound in direction.iter("sound"):
        bar.marks.update(sound.keys())
        bar.tempo_bpm = checked_tempo(float(sound.get("tempo", 0))) or bar.tempo_bpm
    for words in direction.iter("words"):
        text = (words.text or "").strip().lower()
        bar.marks.update(mark for mark, spelt in _JUMP_WORDS.items() if re.match(spelt, text))
        if text in ("fine", "to coda"):
            bar.marks.add(text.replace(" ", ""))


def _chord(harmony: Element) -> Chord | None:
    root, kind = harmony.find("root"), harmony.find("kind")
    if root is None or kind is None or (name := (kind.text or "").strip()) == "none":
        return None
    quality = _QUALITIES.get(name, "")
    if name == "other" or name not in _QUALITIES:
        with contextlib.suppress(UserError):
            quality = parse_chord("C:" + kind.get("text", name)).quality
    for degree in harmony.findall("degree"):
        if degree.findtext("degree-type") != "subtract":
            change = int(_number(degree, "degree-value")), int(_number(degree, "degree-alter"))
            quality = _ALTERED.get((quality, *change), quality)
    return Chord(_semitones(root, "root-") % 12, quality)


def _semitones(spelling: Element, prefix: str) -> int:
    letter = spelling.findtext(f"{prefix}step", "").strip()
    return LETTER_PITCH_CLASSES[letter] + round(_number(spelling, f"{prefix}alter"))


def _number(element: Element, path: str) -> float:
    number = float(element.findtext(path) or 0)
    if not abs(number) < 1e9:
        raise UserError(f"{number} is no {path}")
    return number
