"""The values of ABC's fields and signs."""

import re

from dat_bridge.errors import UserError
from dat_bridge.music.keys import KEYS, Key, pitch_class
from dat_bridge.music.meter import Meter, parse_meter
from dat_training.corpora.key_labels import keys_of_signature
from dat_training.corpora.score import checked_tempo

_MAX_PARTS = 1000
_SHARPS_ORDER = "FCGDAEB"
_MODE_SHARPS = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}


def key(value: str) -> tuple[dict[str, int], tuple[Key, ...]] | None:
    """Each letter's semitones, and the keys that may be meant. None if it only sets a clef."""
    match = re.match(r"([A-G])([#b]?) *([A-Za-z]*)", value)
    if not match:
        return ({}, KEYS) if value.lower().startswith("none") else None
    letter, accidental, mode = match.groups()
    mode_sharps = _MODE_SHARPS.get(mode[:3].lower(), 0)
    sharps = _SHARPS_ORDER.index(letter) - 1 + {"#": 7, "b": -7, "": 0}[accidental] + mode_sharps
    signature = {name: (sharps - place + 6) // 7 for place, name in enumerate(_SHARPS_ORDER)}
    for sign, name in re.findall(r"\s([_=^])([A-Ga-g])", value):
        signature[name.upper()] = "_=^".index(sign) - 1
    # Tunes in a minor key are often filed under its relative major, but never the reverse.
    named = Key(pitch_class(letter + accidental), mode_sharps < -1)
    return signature, (named,) if mode_sharps else keys_of_signature(sharps)


def meter(value: str) -> Meter | None:
    if value.lower() in ("", "none"):
        return None
    return parse_meter({"C": "4/4", "C|": "2/2"}.get(value, value))


def unit(value: str) -> float:
    """In whole notes."""
    if not re.fullmatch(r"[1-9](/[1-9]\d{0,2})?", value):
        raise UserError(f"L:{value[:20]} is not a note length; write one like L:1/8")
    return length(value)


def usual_unit_beats(meter: Meter | None) -> float:
    return 0.25 if meter and meter.bar_beats < 3 else 0.5


def tempo_bpm(value: str) -> float | None:
    match = re.search(r"(\d{1,2})/([1-9]\d?) ?= ?(\d{1,4})", value)
    return checked_tempo(4 * int(match[1]) / int(match[2]) * int(match[3])) if match else None


def length(text: str) -> float:
    """In units: `3`, `3/2`, `/` (a half), `//` (a quarter)."""
    top, _, bottom = text.partition("/")
    return int(top or 1) / (int(bottom.lstrip("/") or 0) or 1 << text.count("/"))


def tuplet(text: str, meter: Meter | None) -> tuple[float, int]:
    """From `p:q:r`, how much the notes shrink and how many there are."""
    notes, in_time_of, count = (int(number or 0) for number in [*text.split(":"), "", ""][:3])
    odd = 3 if meter and meter.is_compound else 2
    in_time_of = in_time_of or {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(notes, odd)
    return in_time_of / notes, count or notes


def endings(text: str) -> frozenset[int]:
    """From `1`, `1,3` or `1-3`."""
    ranges = re.findall(r"(\d)(?:-(\d))?", text)
    return frozenset(n for first, last in ranges for n in range(int(first), int(last or first) + 1))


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
