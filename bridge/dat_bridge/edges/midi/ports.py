"""MIDI ports, found by name and found again after they were unplugged."""

import gc
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dat_bridge.edges.midi.messages import Message
from dat_bridge.errors import UserError

Receiver = Callable[[float, Message], None]

VIRTUAL = "virtual"
NONE = "none"

_CLIENT = "dat-bridge"
# ALSA appends " 20:0" and Windows an index; Windows also puts "2- " before a replugged device.
_CHANGING_NUMBERS = re.compile(r" \d+(:\d+)?$|\b\d+- ")
_LOOPBACK = re.compile(r"midi.through|iac driver|loopmidi|loopbe", re.IGNORECASE)


class NoMidiSystem(UserError):
    """Only an error if the user asked for something that needs MIDI."""


def match_port(wanted: str, names: Sequence[str]) -> list[str]:
    """The best matches: exact, else apart from case and changing numbers, else as a part."""
    part = wanted.casefold()
    return (
        [name for name in names if name == wanted][:1]
        or [name for name in names if _lasting(name) in (part, _lasting_if_alsa(wanted))]
        or [name for name in names if part in name.casefold()]
    )


def _lasting(name: str) -> str:
    return _CHANGING_NUMBERS.sub("", name).casefold()


def _lasting_if_alsa(typed: str) -> str:
    """A typed "Bus 2" must never find "Bus 1", so only an ALSA address is dropped from it."""
    return re.sub(r" \d+:\d+$", "", typed).casefold()


def find_again(name: str, names: Sequence[str], others: Sequence[str]) -> str | None:
    """What the unplugged port `name` is called now. `others` were there beside it all along."""
    if name in names:
        return name
    # Windows renumbers the ports that stay, so compare counts and not whole names.
    alike = [found for found in names if _lasting(found) == _lasting(name)]
    if len(alike) <= sum(_lasting(other) == _lasting(name) for other in others):
        return None
    return next(found for found in alike if found not in others)


def refuse_loopback(input_name: str, output_name: str) -> None:
    """A piano's input and output share a name too, so only known loopback drivers are refused."""
    if sys.platform == "win32":
        input_name, output_name = _lasting(input_name), _lasting(output_name)
    if input_name == output_name and _LOOPBACK.search(input_name):
        raise UserError(
            f"{input_name!r} is a loopback port, so as both input and output it would feed the "
            "chords back in; use one port for each"
        )


@contextmanager
def _quietly() -> Iterator[None]:
    """ALSA and JACK write their complaints straight to descriptor 2."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as null:
            os.dup2(null.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _new_client(is_input: bool, name: str) -> Any:
    """An rtmidi object on the first MIDI system that answers: on Linux ALSA, then JACK."""
    os.environ["JACK_NO_START_SERVER"] = "1"
    try:
        import rtmidi
    except ImportError as error:
        raise NoMidiSystem(f"no MIDI system: {error} (on Linux, install libasound2)") from None
    apis = [api for api in rtmidi.get_compiled_api() if api != rtmidi.API_RTMIDI_DUMMY]
    if "JACK_DEFAULT_SERVER" in os.environ:
        apis.sort(key=lambda api: api != rtmidi.API_UNIX_JACK)
    for api in apis:
        try:
            with _quietly():
                return (rtmidi.MidiIn if is_input else rtmidi.MidiOut)(api, name)
        except rtmidi.RtMidiError:
            continue
    tried = " or ".join(rtmidi.get_api_display_name(api) for api in apis)
    raise NoMidiSystem(f"no MIDI system: {tried} is not running")


class Port:
    """One input or output. `receive(at_s, message)` makes it an input, and runs on any thread."""

    def __init__(self, role: str, receive: Receiver | None = None) -> None:
        self.name = NONE
        self.plugged = False
        self._role = role
        self._receive = receive
        self._direction = "input" if receive else "output"
        self._others: Sequence[str] = ()
        # macOS shows the port's name alone, and the others put the client's before it.
        self._label = f"{_CLIENT} {role}" if sys.platform == "darwin" else role
        self._client = _new_client(receive is not None, f"{_CLIENT}-{role}")

    def __str__(self) -> str:
        return f"the virtual port {_CLIENT} {self._role}" if self.name == VIRTUAL else self.name

    def names(self) -> list[str]:
        """Ports to choose from, which leaves out the bridge's own."""
        return [name for name in self._all_names() if not name.startswith(_CLIENT)]

    def _all_names(self) -> list[str]:
        try:
            return [name or "" for name in self._client.get_ports()]
        except (OSError, ValueError):  # A device left in the middle of the listing.
            return []

    def find(self, wanted: str) -> str:
        if wanted.lower() == VIRTUAL:
            if sys.platform == "win32":
                raise UserError(
                    "Windows has no virtual MIDI ports: name a port from --list-ports, "
                    "or make one with loopMIDI"
                )
            return VIRTUAL
        names = self.names()
        matches = match_port(wanted, names)
        if len(matches) == 1:
            return matches[0]
        problem = "more than one" if matches else "no"
        choices = ", ".join(map(repr, matches or names))
        advice = f"choose from {choices}" if choices else "none is plugged in"
        raise UserError(f"{problem} MIDI {self._direction} matches {wanted!r:.80}: {advice}")

    def open(self, name: str) -> None:
        """Open, once, what `find` gave. An input opens paused."""
        if name == VIRTUAL:
            self._attach(name, lambda: self._client.open_virtual_port(self._label))
        else:
            self._attach_by_name(name)

    def _attach_by_name(self, name: str) -> None:
        names = self._all_names()
        self._attach(name, lambda: self._client.open_port(names.index(name), self._label))
        self._others = [other for other in names if other != name]

    def _attach(self, name: str, open_port: Callable[[], object]) -> None:
        if self._receive:
            self._client.ignore_types(sysex=True, timing=False, active_sense=False)
        try:
            with _quietly():
                open_port()
        except Exception as error:  # rtmidi's errors derive from several built-in kinds.
            raise UserError(
                f"cannot open MIDI {self._direction} {name!r}; is another program using it? "
                f"({error})"
            ) from None
        self.name, self.plugged = name, True

    def pause(self) -> bool:
        """Let an input's messages wait in rtmidi's queue. True if it was listening."""
        if listening := self.plugged and self._receive is not None:
            self._client.cancel_callback()
        return listening

    def resume(self) -> None:
        if self.plugged and self._receive:
            while event := self._client.get_message():
                self._on_message(event, self._receive)
            self._client.set_callback(self._on_message, self._receive)
            # Cancelling frees rtmidi's record of the callback, under any call that is already
            # waiting for the GIL. This reference keeps it alive.
            self._callback_record = gc.get_referents(self._client)

    @staticmethod
    def _on_message(event: tuple[Message, float], receive: Receiver) -> None:
        receive(time.perf_counter(), event[0])

    def send(self, message: Message) -> None:
        if self.plugged:
            try:
                self._client.send_message(message)
            except OSError:  # Just unplugged: `has_gone` will say so.
                return

    def has_gone(self) -> bool:
        if not self.plugged or self.name == VIRTUAL:
            return False
        names = self._all_names()
        if found := find_again(self.name, names, self._others):
            self._others = [other for other in names if other != found]
        return not found

    def detach(self) -> None:
        """Only while every input is paused."""
        self.plugged = False
        with _quietly():
            self._client.close_port()

    def reconnects(self) -> bool:
        """Open an unplugged port again if it has come back."""
        if self.plugged or self.name == NONE:
            return False
        if found := find_again(self.name, self._all_names(), self._others):
            # It may be listed before its driver is ready; the next try will do.
            with suppress(UserError):
                self._attach_by_name(found)
                self.resume()
        return self.plugged

    def close(self) -> None:
        """Only while every input is paused. Any later use of the port would crash."""
        self.detach()
        with _quietly():
            self._client.delete()
