"""Put an ABC tune into the plain form that music21 reads rightly."""

import re
from typing import NamedTuple

from dat_bridge.errors import UserError
from dat_bridge.music.meter import parse_meter

# Fields that carry through music21 the signs that it would drop or misread.
ENDING, MARK, BAR_RESTS = "E", "I", "Z"

_MAX_PARTS = 1000
_FIELD = re.compile(r"[A-Za-z+]:(?![:|])")
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:[^][]*)]")
_REWRITTEN = re.compile(
    r"""
      (?P<kept>"[^"]*" | \([2-9](?::\d?){0,2})  # chord symbols and tuplets
    | (?:\[|(?<=\|))(?P<ending>\d[-,\d]*)
    | !(?P<mark>segno|coda|fine|dacoda|dacapo|D\.[CS]\.)[^!|\s]*!
    | [ZX](?P<bar_rests>\d{0,3})
    | (?P<hidden_rest>x)
    | (?P<bar_line>[:|]{2,})
    | ![^!|\s]*! | \{[^{}]*}  # decorations and grace notes
    | \[(?!\||[^][|]*]) | [^][A-Ga-gz0-9_^=,'/|<> -]  # slurs, ornaments and strays
    """,
    re.VERBOSE,
)
_MARKS = {"dacapo": "D.C.", "dacoda": "to coda"}


class PlainTune(NamedTuple):
    title: str
    order: str  # of the parts, a letter for each time that one is played
    text: str  # the first voice


def plain_tune(lines: list[str]) -> PlainTune:
    title = order = first_voice = voice = ""
    kept: list[str] = []
    in_body = False
    for line in lines:
        if in_body and not line.strip():
            break
        line = line.partition("%")[0]
        # Music and fields alternate.
        pieces = ["", line] if _FIELD.match(line) else _INLINE_FIELD.split(line) * in_body
        for index, piece in enumerate(pieces):
            name, value = (piece[0], piece[2:].strip()) if index % 2 else ("", piece)
            if name == "V":
                first_voice = first_voice or value.partition(" ")[0]
                voice = value.partition(" ")[0] if in_body else first_voice
            elif name == "P" and in_body:
                kept.append(f"P:{value}")
            elif voice != first_voice:
                continue
            elif name == "T":
                title = title or value
            elif name in ("P", "Y"):  # The Nottingham database keeps the order of parts under Y.
                order = value
            else:
                if name == "K" and not in_body:
                    in_body = True
                    if not any(field.startswith("M:") for field in kept):
                        kept.append("M:none")
                kept.append(_field(name, value) if name else _REWRITTEN.sub(_rewritten, value))
    return PlainTune(title, part_order(order), "\n".join(kept) + "\n")


def _field(name: str, value: str) -> str:
    """Empty if it does not bear on the notes."""
    match name:
        case "M" if value.lower() in ("", "none"):
            return "M:none"
        case "M":
            return "M:{}/{}".format(*parse_meter({"C": "4/4", "C|": "2/2"}.get(value, value)))
        case "L" if not re.fullmatch(r"[1-9](/[1-9]\d{0,2})?", value):
            raise UserError(f"L:{value[:20]} is not a note length; write one like L:1/8")
        case "L":
            return f"L:{value}" if "/" in value else f"L:{value}/1"
        case "Q" if tempo := re.search(r"[1-9]\d?/[1-9]\d? ?= ?[1-9]\d{0,3}", value):
            return "Q:" + tempo[0].replace(" ", "")
        case "K" if re.match(r"[A-G][#b]? *(?i:loc)", value):
            raise UserError("music21 does not read the Locrian mode; write its relative major")
        case "K" if re.match(r"[A-G]|H[Pp]|none", value):
            return "K:" + re.sub(r"\b\w+=\S+", "", value)
    return ""


def _rewritten(sign: re.Match[str]) -> str:
    match sign.lastgroup:
        case "kept":
            return sign[0]
        case "ending":
            return f"\n{ENDING}:{sign['ending']}\n"
        case "mark":
            return f"\n{MARK}:{_MARKS.get(sign['mark'], sign['mark'])}\n"
        case "bar_rests":
            return f"\n{BAR_RESTS}:{sign['bar_rests'] or 1}\n"
        case "hidden_rest":
            return "z"
        case "bar_line":
            return (" :|" if sign[0][0] == ":" else "||") + " |:" * sign[0].endswith(":")
    return ""


def part_order(text: str) -> str:
    """`A2(BC)2` is AABCBC. Prose is no order."""
    order = re.sub(r"[ .]", "", text)
    if not re.fullmatch(r"[A-Z\d()]{1,200}", order):
        return ""
    while group := re.search(r"\(([A-Z]*)\)(\d{0,2})|([A-Z])(\d{1,2})", order):
        repeated = (group[1] or group[3] or "") * int(group[2] or group[4] or 1)
        order = order[: group.start()] + repeated + order[group.end() :]
        if len(order) > _MAX_PARTS:
            raise UserError(f"it plays more than {_MAX_PARTS} parts")
    return order
