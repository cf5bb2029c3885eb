"""Chord symbols as musicians write them, read into the vocabulary."""

import re
import unicodedata

from dat_bridge.errors import UserError
from dat_bridge.music.chords import Chord
from dat_bridge.music.keys import pitch_class

_PLAIN_SIGNS = str.maketrans("♭♯−–—∆△^°Ø", "b#---ΔΔΔoø")
_SYMBOL = re.compile(
    r"""
    (?P<root>[a-g](?:(?:bb|\#\#)(?![59]|1[13])|[b\#])?) :?
    (?P<triad>dim|o(?!mit)|ø|h(?:dim)?|aug|\+|dom|min(?:or)?|mi|-|(?-i:m)(?!a(?!dd|lt)))?
    (?:/?(?P<major>maj(?:or)?|ma(?!dd)|(?-i:M)|Δ))?
    (?P<degree>6/?9|11|13|[245679])?
    (?P<rest>(?:sus[24]?|add|no|omit|alt|aug|dim|11|13|[-+\#b2-79])*)
    (?:/[a-g][b\#]{0,2})?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MAX_SYMBOL_CHARACTERS = 32


def plain_text(text: str) -> str:
    """Typeset signs as their keyboard forms, without invisible marks such as a BOM."""
    visible = "".join(sign for sign in text if unicodedata.category(sign) != "Cf")
    return unicodedata.normalize("NFKC", visible).translate(_PLAIN_SIGNS)


def parse_chord(symbol: str) -> Chord:
    """Read `Dm7`, `f♯-7♭5`, `C6/9/E` and the like. `M` is major and `m` minor.

    The root is always kept. A slash bass, and tones that the vocabulary lacks, are dropped.
    """
    match = None
    if len(symbol) <= _MAX_SYMBOL_CHARACTERS:
        # `C(b9)` is not on C flat, so the bracket leaves a mark between root and quality.
        plain = re.sub(r"^(\w[b#]?)\(", r"\1:", plain_text(symbol).strip())
        match = _SYMBOL.fullmatch(re.sub(r"[(), ]", "", plain))
    if not match:
        raise UserError(f"{symbol[:40]!r} is not a chord; write one like C, F#m, Bb7 or Ebmaj7")
    triad, major, degree, rest = (
        (match[name] or "").lower() for name in ("triad", "major", "degree", "rest")
    )
    return Chord(pitch_class(match["root"]), _quality(triad, major, degree, rest))


def _quality(triad: str, major: str, degree: str, rest: str) -> str:
    seventh = degree in ("7", "9", "11", "13") or rest.endswith(("7", "alt")) or triad == "dom"
    minor_seventh = seventh and not major
    flat_fifth = re.search("[b-]5|dim", rest)
    if "sus" in rest or (degree in ("2", "4", "11") and not triad and not major):
        return "sus2" if "sus2" in rest or degree == "2" else "sus4"
    if triad.startswith(("ø", "h")):
        return "m7b5"
    if triad in ("dim", "o") or (not triad and "dim" in rest):
        return "dim7" if minor_seventh else "dim"
    if triad.startswith(("m", "-")):
        if flat_fifth:
            return "m7b5" if minor_seventh else "dim"
        return "m7" if minor_seventh else "m"
    if triad in ("aug", "+") or re.search(r"[#+]5|aug|\+$", rest):
        return "aug"
    if minor_seventh:
        return "7"
    if degree.startswith("6") or "6" in rest.removeprefix("b6"):
        return "maj7" if seventh else "6"
    return "maj7" if seventh or major == "δ" else ""
