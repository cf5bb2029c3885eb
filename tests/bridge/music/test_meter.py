import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dat_bridge.errors import UserError
from dat_bridge.music.meter import DENOMINATORS, Meter, MeterChange, parse_meter, pulses
from dat_bridge.music.places import PLACES, place

meters = st.builds(Meter, st.integers(1, 99), st.sampled_from(DENOMINATORS))


@pytest.mark.parametrize(
    ("meter", "beats"),
    [("6/8", [0, 1.5, 3]), ("2/2", [0, 1, 2, 3]), ("7/8", [0, 1, 2, 3, 3.5])],
)
def test_pulses_fall_on_beats_or_dotted_quarters(meter, beats):
    assert [pulse.beat for pulse in pulses([MeterChange(0, parse_meter(meter))], 4)] == beats


def test_a_restated_meter_cuts_the_bar_short():
    grid = pulses([MeterChange(0, Meter(4, 4)), MeterChange(2, Meter(4, 4))], 4)
    assert [(pulse.bar, pulse.in_bar) for pulse in grid] == [(0, 0), (0, 1), (1, 0), (1, 1)]


@settings(derandomize=True, deadline=None)
@given(meters, st.integers(1, 60), meters)
def test_pulses_tile_the_song_and_each_has_a_place(first, change, second):
    end = 0
    for pulse in pulses([MeterChange(0, first), MeterChange(change / 2, second)], 60):
        assert pulse.beat == end
        assert 0 <= place(pulse.meter, pulse.in_bar) < PLACES
        end += pulse.beats
    assert end >= 60


@pytest.mark.parametrize(
    ("meter", "groups"), [("5/4", (3, 2)), ("6/4", (3, 3)), ("7/4", (4, 3)), ("2/2", (4,))]
)
def test_long_bars_are_heard_as_groups(meter, groups):
    expected = [place(Meter(size, 4), index) for size in groups for index in range(size)]
    assert [place(parse_meter(meter), index) for index in range(sum(groups))] == expected


@pytest.mark.parametrize("text", ["0/4", "4/3", "4", "100/4", ""])
def test_an_impossible_meter_is_refused(text):
    with pytest.raises(UserError, match="not a metre"):
        parse_meter(text)
