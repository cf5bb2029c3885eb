import struct
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pythonosc.osc_message_builder import OscMessageBuilder

from dat_bridge.edges.osc.packets import decode, encode, unbundle
from dat_bridge.errors import UserError
from tests.support.bridge import bundle, message

seeded = settings(derandomize=True, deadline=None, database=None)
texts = st.text(st.characters(exclude_characters="\0", codec="utf-8"), max_size=9)
numbers = st.integers(1 - 2**31, 2**31 - 1) | st.floats(width=32, allow_nan=False)


@seeded
@given(texts, st.lists(numbers, max_size=8) | st.lists(numbers | texts, max_size=8))
def test_both_directions_agree_with_python_osc(name, arguments):
    packet = message(f"/{name}", *arguments)
    address, decoded = decode(packet)
    assert (address, list(decoded)) == (f"/{name}", arguments)
    assert encode(f"/{name}", *arguments) == packet


def test_wide_numbers_booleans_and_a_missing_tag_string_are_read():
    builder = OscMessageBuilder("/a")
    for value, tag in ((60, "h"), (0.1, "d"), (True, "T")):
        builder.add_arg(value, tag)
    assert list(decode(builder.build().dgram)[1]) == [60, 0.1, 1]
    assert decode(b"/dat/ping\0\0\0") == ("/dat/ping", ())


@pytest.mark.parametrize(
    ("packet", "cause"),
    [
        (b"", "well-formed"),
        (b"hello\0\0\0", "well-formed"),
        (message("/dat/knob", 0.5)[:-4], "well-formed"),
        (message("/dat/set", "knob", 0.5)[:-4], "well-formed"),
        (message("/dat/set", "knob", 0.5) + b"more", "well-formed"),
        (message("/dat/set", "style", "cafe").replace(b"cafe", b"caf\xe9"), "UTF-8"),
        (b"/\xff\0\0,\0\0\0", "UTF-8"),
        (message("/dat/note", 1, 60, 100).replace(b",iii", b",cii"), "numbers or text"),
        (message("/dat/note", b"blob"), "numbers or text"),
    ],
)
def test_a_damaged_message_is_refused_with_its_cause(packet, cause):
    with pytest.raises(UserError, match=cause):
        decode(packet)


@pytest.mark.parametrize("size", [-4, 0, 8, 1000])
def test_a_bundle_whose_sizes_do_not_add_up_is_refused(size):
    ping = message("/dat/ping")
    assert unbundle(bundle(ping, ping)) == [ping, ping]
    with pytest.raises(UserError):
        unbundle(bundle() + struct.pack(">i", size) + ping)


@settings(seeded, max_examples=300)
@given(
    st.sampled_from([message("/a", 1, "bc", 2.0), message("/b", 1, 2), bundle(message("/c", 1))]),
    st.integers(0, 32),
    st.integers(0, 6),
    st.binary(max_size=6),
)
def test_damage_anywhere_gives_arguments_or_a_refusal(packet, at, cut, inserted):
    damaged = packet[:at] + inserted + packet[at + cut :]
    with suppress(UserError):
        assert sum(map(len, unbundle(damaged))) < len(damaged)
    with suppress(UserError):
        assert all(isinstance(value, int | float | str) for value in decode(damaged)[1])
