"""The settings table: flags, `/dat/set`, MIDI CC, device, panel and docs derive from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from dat_bridge.errors import UserError
from dat_bridge.music.keys import KEYS, Key, parse_key
from dat_bridge.music.meter import COMMON_TIME, Meter, parse_meter

LISTEN_MODES = ("predict", "follow", "bar", "ahead")
PRESETS = ("natural", "lush", "folk", "ballad", "jazz", "dark", "bright", "still")
USER_SLOTS = tuple(f"user{number}" for number in range(1, 9))
VOICINGS = ("close", "open", "drop2", "shell")
PATTERNS = ("pad", "pulse", "strum", "arpeggio", "charleston", "offbeat", "oompah")
PARTS = ("both", "chords", "bass")
COMMON_METERS = ("4/4", "3/4", "2/4", "2/2", "6/8", "9/8", "12/8", "5/4", "7/8")


class Number(NamedTuple):
    low: float
    high: float
    whole: bool = False

    def parse(self, value: str | float) -> float:
        try:
            number = float(value)
        except (ValueError, OverflowError):
            number = math.nan
        if not self.low <= number <= self.high or (self.whole and not number.is_integer()):
            kind = "whole number" if self.whole else "number"
            raise UserError(f"{value!r:.40} is not a {kind} from {self.low:g} to {self.high:g}")
        return int(number) if self.whole else number


class Choice(NamedTuple):
    """A number picks from `options` by position, as menus send it.

    With `read`, the options are only the usual values, and other text is allowed too.
    """

    options: tuple[str, ...]
    read: Callable[[str], Any] | None = None

    def parse(self, value: str | float) -> Any:
        if not isinstance(value, str) and value in range(len(self.options)):
            value = self.options[int(value)]
        if isinstance(value, str):
            if self.read:
                return self.read(value)
            if (word := value.strip().lower()) in self.options:
                return word
        raise UserError(f"{value!r:.40} is not one of {', '.join(self.options)}")


def _read_key(text: str) -> Key | None:
    return None if text.strip().lower() == "auto" else parse_key(text)


def _row(default: Any, values: Number | Choice, help: str) -> Any:
    return field(default=default, metadata={"values": values, "help": help})


_UNIT = Number(0, 1)
_STYLE = Choice(PRESETS + USER_SLOTS, str.strip)


@dataclass(frozen=True, slots=True)
class Settings:
    """One player's settings. A field's name, with `-` for `_`, is the setting's name."""

    listen: str = _row("follow", Choice(LISTEN_MODES), "how much melody is heard before a chord")
    style: str = _row(
        "natural", _STYLE, "a preset, a saved style, a typed progression or a MIDI file"
    )
    morph_to: str = _row("lush", _STYLE, "the style at the far end of the knob")
    knob: float = _row(0.0, _UNIT, "the z_x knob: moves from style to morph-to")
    motion: float = _row(0.5, _UNIT, "fewer or more chord changes")
    color: float = _row(0.5, _UNIT, "fewer or more sevenths and suspensions")
    shade: float = _row(0.5, _UNIT, "fewer or more minor chords")
    meter: Meter = _row(  # noqa: RUF009
        COMMON_TIME, Choice(COMMON_METERS, parse_meter), "used where no file or clock gives one"
    )
    key: Key | None = _row(  # noqa: RUF009
        None, Choice(("auto", *map(str, KEYS)), _read_key), "the melody's key, such as F or C#m"
    )
    variety: float = _row(0.0, _UNIT, "chance in the choice of chords, for another take")
    seed: int = _row(0, Number(0, 9999, whole=True), "which take variety plays")
    voicing: str = _row("close", Choice(VOICINGS), "how the chord's notes are spread")
    register: int = _row(0, Number(-12, 12, whole=True), "semitones to move the voicing's range")
    pattern: str = _row("pad", Choice(PATTERNS), "the rhythm that the chords are played in")
    swing: float = _row(0.0, _UNIT, "delays a pattern's off-beats; 1 is a triplet feel")
    dynamics: float = _row(0.7, _UNIT, "how closely loudness follows the melody's")
    parts: str = _row("both", Choice(PARTS), "play the chords, the bass or both")
    latency: float = _row(
        0.0, Number(0, 100), "milliseconds by which the melody reaches the bridge late"
    )

    def changed(self, name: str, value: str | float) -> "Settings":
        setting = find_setting(name)
        return self.replaced(setting.attribute, setting.parse(value))

    def replaced(self, attribute: str, parsed: Any) -> "Settings":
        return replace(self, **{attribute: parsed})

    def shown(self, name: str) -> str | float:
        """The value in a form that `changed` takes back."""
        value = getattr(self, find_setting(name).attribute)
        if isinstance(value, int | float):
            return value
        return "auto" if value is None else str(value)


class Setting(NamedTuple):
    name: str
    attribute: str
    values: Number | Choice
    help: str

    def parse(self, value: str | float) -> Any:
        try:
            return self.values.parse(value)
        except UserError as error:
            raise UserError(f"{self.name}: {error}") from None


SETTINGS = {
    row.name.replace("_", "-"): Setting(row.name.replace("_", "-"), row.name, **row.metadata)
    for row in fields(Settings)
}


def plain_name(typed: str) -> str:
    return typed.strip().lower().replace("_", "-")


def find_setting(name: str) -> Setting:
    setting = SETTINGS.get(plain_name(name))
    if setting is None:
        raise UserError(f"no setting is named {name!r:.40}; choose from {', '.join(SETTINGS)}")
    return setting
