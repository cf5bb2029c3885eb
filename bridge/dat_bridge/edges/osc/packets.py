"""OSC datagrams, read and written with python-osc behind the checks that it lacks.

Alone, it loops for ever on a bundle element of negative size, reads a missing float as 0, and
lets an unknown type tag shift every later argument.
"""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types

from dat_bridge.errors import UserError

Argument = int | float | str

MAX_PACKET_BYTES = 16_384
BUNDLE_PREFIX = b"#bundle\0"

_BUNDLE_HEADER_BYTES = 16
_TAG_BYTES = {"i": 4, "f": 4, "h": 8, "d": 8, "T": 0, "F": 0, "s": 0}
_WRITERS: dict[type, tuple[str, Callable[[Any], bytes]]] = {
    int: ("i", struct.Struct(">i").pack),
    float: ("f", struct.Struct(">f").pack),
    str: ("s", osc_types.write_string),
}


def decode(packet: bytes) -> tuple[str, Sequence[Argument]]:
    """The address and arguments of one message."""
    try:
        tags_at = (packet.index(0) + 4) & ~3
        body_at = (packet.index(0, tags_at) + 4) & ~3 if len(packet) > tags_at else tags_at
        address, tags, numbers = _read_header(packet[:body_at])
        if numbers:
            return address, numbers.unpack(packet[body_at:])
        arguments = OscMessage(packet).params
        texts = [value for value in arguments if isinstance(value, str)]
        size = sum(map(_TAG_BYTES.__getitem__, tags)) + len(
            b"".join(map(osc_types.write_string, texts))
        )
        if body_at + size == len(packet):
            return address, arguments
    except UnicodeDecodeError:
        raise UserError("text must be UTF-8") from None
    except (ValueError, struct.error, ParseError, osc_types.ParseError):
        pass
    raise UserError("the packet is not a well-formed OSC message")


@lru_cache(maxsize=256)
def _read_header(header: bytes) -> tuple[str, str, struct.Struct | None]:
    """Notes and beats are all 32-bit numbers, which one `struct` reads ten times faster."""
    address, tags_at = osc_types.get_string(header, 0)
    tags = osc_types.get_string(header, tags_at)[0] if header[tags_at:] else ","
    if not (address.startswith("/") and tags.startswith(",")):
        raise ValueError(header)
    kinds = set(tags[1:])
    if not kinds <= _TAG_BYTES.keys():
        raise UserError(f"{address!r:.40}: arguments must be numbers or text, not {tags[1:]!r:.40}")
    return address, tags[1:], struct.Struct(">" + tags[1:]) if kinds <= {"i", "f"} else None


def unbundle(bundle: bytes) -> list[bytes]:
    """The packets directly inside `bundle`. Its time tag is ignored: clocks disagree."""
    packets, at = [], _BUNDLE_HEADER_BYTES
    while at < len(bundle):
        size = int.from_bytes(bundle[at : at + 4])
        packets.append(bundle[at + 4 : at + 4 + size])
        at += 4 + size
    if at != len(bundle) or not all(packets):
        raise UserError("the packet is not a well-formed OSC bundle")
    return packets


def encode(address: str, *arguments: Argument) -> bytes:
    """Only int32, float32 and strings, which is all that Max reads."""
    tags, body = ",", b""
    for argument in arguments:
        tag, write = _WRITERS[type(argument)]
        tags += tag
        body += write(argument)
    return _header(address, tags) + body


@lru_cache(maxsize=256)
def _header(address: str, tags: str) -> bytes:
    return osc_types.write_string(address) + osc_types.write_string(tags)
