"""The keyboard's own options: one table for flags, the settings file, CCs and the panel."""

import re
import sys
from dataclasses import dataclass, replace

from dat_bridge.edges.clocks.taps import FASTEST_BPM, SLOWEST_BPM
from dat_bridge.errors import UserError
from dat_bridge.music.keys import pitch_class
from dat_bridge.settings import SETTINGS, Choice, Number, Setting

CLOCKS = ("auto", "internal", "midi", "pedal")


_NOTE_NAME = re.compile(r"([a-g][#♯b♭]?)(-1|\d)", re.IGNORECASE)


def _read_port(text: str) -> str:
    if not text.strip():
        raise UserError("a port's name cannot be empty; see --list-ports")
    return text.strip()


def _read_split(text: str) -> int | None:
    text = text.strip()
    if text.lower() == "off":
        return None
    if match := _NOTE_NAME.fullmatch(text):
        letter = pitch_class(match[1][0])
        accidental = (pitch_class(match[1]) - letter + 1) % 12 - 1
        text = str(12 * (int(match[2]) + 1) + letter + accidental)
    try:
        return int(Number(0, 127, whole=True).parse(text))
    except UserError:
        raise UserError(f"{text!r:.40} is not a key; write one like C4 or 60, or off") from None


_PORT = Choice(("virtual", "none"), _read_port)
_DEFAULT_PORT = "none" if sys.platform == "win32" else "virtual"
_CHANNEL = Number(1, 16, whole=True)
_SPLIT = Choice(("off", "C3", "F3", "G3", "C4"), _read_split)
SWITCH = Choice(("off", "on"))


_ROWS: tuple[tuple[str, Number | Choice, str], ...] = (
    ("midi-in", _PORT, "the keyboard: a port's name, or part of it"),
    ("midi-out", _PORT, "the synth: a port's name, or part of it"),
    ("clock-in", _PORT, "a second input, heard only for its MIDI clock"),
    ("clock", Choice(CLOCKS), "what gives the beat; auto is internal until MIDI clock starts"),
    ("bpm", Number(SLOWEST_BPM, FASTEST_BPM), "quarter notes a minute, for the internal clock"),
    ("count-in", Number(0, 8, whole=True), "bars of click before the first chord"),
    ("click", SWITCH, "a click on every pulse of the internal clock"),
    ("split", _SPLIT, "keys below this one play the chords; C4 or 60 is middle C"),
    ("thru", SWITCH, "pass the melody on to the synth"),
    ("chord-channel", _CHANNEL, "the chords' MIDI channel"),
    ("bass-channel", _CHANNEL, "the bass line's MIDI channel"),
    ("thru-channel", Number(0, 16, whole=True), "the melody's MIDI channel; 0 keeps it, for MPE"),
    ("click-channel", _CHANNEL, "the click's MIDI channel"),
)
OPTIONS = {
    name: Setting(name, name.replace("-", "_"), values, help) for name, values, help in _ROWS
}
PORT_OPTIONS = ("midi-in", "midi-out", "clock-in")
SETTINGS_AND_OPTIONS = SETTINGS | OPTIONS


@dataclass(frozen=True, slots=True)
class Options:
    midi_in: str = _DEFAULT_PORT
    midi_out: str = _DEFAULT_PORT
    clock_in: str = "none"
    clock: str = "auto"
    bpm: float = 120
    count_in: int = 0
    click: str = "off"
    split: int | None = None
    thru: str = "off"
    chord_channel: int = 1
    bass_channel: int = 2
    thru_channel: int = 3
    click_channel: int = 10

    def changed(self, name: str, value: str | float) -> "Options":
        option = OPTIONS[name]
        return replace(self, **{option.attribute: option.parse(value)})

    def shown(self, name: str) -> str | float:
        """The value in a form that `changed` takes back."""
        value = getattr(self, OPTIONS[name].attribute)
        return ("off" if value is None else str(value)) if name == "split" else value
