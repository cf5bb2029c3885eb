"""Round trips over loopback, each beside a bare echo that is woken the same way."""

import random
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import cycle
from statistics import median

from dat_bridge.tunes import TUNES
from tests.bench.probes import (
    cpu_s,
    resident_mb,
    round_trip_s,
    running_echo,
    sleep_until,
    spread,
)
from tests.bench.table import Row, percentile
from tests.support.bridge import bar_messages, message, running_bridge, stop, waiting_packets

BEAT_S = 0.5
SCALE = (60, 62, 64, 65, 67, 69, 71, 72)
ANSWERS = (b"/dat/chord", b"/dat/hold", b"/dat/rest")
NOTE_LAG_S = 0.005
FLOOD = """
import socket, sys
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.connect(("127.0.0.1", int(sys.argv[1])))
packet = bytes.fromhex(sys.argv[2])
while True:
    udp.send(packet)
"""


class Player:
    """A note on every beat, in a tune that never repeats, so that each answer must wait for it."""

    def __init__(self, client, seed):
        self.client = client
        self._draw = random.Random(seed)
        self._pitch = SCALE[0]

    def let_go(self, beat):
        self.client.send("/dat/note", self._pitch, 0)
        self.client.send("/dat/knob", abs(beat % 32 - 16) / 16)

    def next_packets(self, beat):
        self._pitch = self._draw.choice(SCALE)
        return message("/dat/beat", beat, 60 / BEAT_S, 4, 4), message("/dat/note", self._pitch, 90)


def time_note(client, tick, note, *, lag, is_echo):
    """None if the answer did not wait for the note."""
    packets = [tick, note]
    if lag:
        client.socket.send(packets.pop(0))
        time.sleep(NOTE_LAG_S)
    if waiting_packets(client) and not is_echo:
        for packet in packets:
            client.socket.send(packet)
        return None
    return round_trip_s(client, packets, note if is_echo else ANSWERS)


def time_notes(bridge, echo, beats, lags=(True, False)):
    """For each of `lags`, the bridge's times and the echo's. Four players take turns."""
    players = [Player(bridge.client(), seed) for seed in range(4)]
    times_s = {lag: ([], []) for lag in lags}
    start_s, turn_s = time.perf_counter(), BEAT_S / len(players)
    for beat in range(beats):
        for place, player in enumerate(players):
            lag = lags[place % len(lags)]
            packets = player.next_packets(beat)
            for is_echo, client in enumerate((player.client, echo)):
                sleep_until(start_s + beat * BEAT_S + (place + is_echo / 2) * turn_s)
                time_s = time_note(client, *packets, lag=lag, is_echo=is_echo)
                # The first beat makes the player, and is not foreseen.
                if beat and time_s:
                    times_s[lag][is_echo].append(time_s)
            players[place - 1].let_go(beat)
    for player in players:
        player.client.send("/dat/stop")
    return times_s.values()


def note_row(measure, ours, echo):
    ratio = median(ours) / median(echo)
    met = ratio <= 3 and percentile(ours, 99) <= 1e-3
    figure = f"{spread(ours)} ({ratio:.1f}x)"
    return Row(measure, figure, f"echo {spread(echo)}", "≤ 3x; p99 ≤ 1 ms", met)


def bar_row(bridge, echo, count):
    client, ours, echoed = bridge.client(), [], []
    bars = cycle(bar_messages(TUNES["Auld Lang Syne"])[1:])
    for index in range(count):
        packets = [message("/dat/bar", index, *next(bars)[1:])]
        time.sleep(0.015)
        ours.append(round_trip_s(client, packets, b"/dat/done"))
        time.sleep(0.015)
        echoed.append(round_trip_s(echo, packets, b"/dat/bar"))
    reference, met = f"echo {spread(echoed)}", median(ours) <= 1.5e-3
    return Row("/dat/bar → /dat/done", spread(ours), reference, "median ≤ 1.5 ms", met)


def play_together(bridge, count, beats):
    """Each answer's delay from the sending of its own beat, and how many never came.

    The delays leave out the first beat, on which the bridge makes each client's engine.
    """
    players = [Player(bridge.client(), seed) for seed in range(count)]
    times_s, missed, start_s = [], 0, time.perf_counter()
    for beat in range(beats):
        packets = {player.client.socket: player.next_packets(beat) for player in players}
        sleep_until(start_s + beat * BEAT_S)
        sent_s = {}
        for udp, (tick, note) in packets.items():
            sent_s[udp] = time.perf_counter()
            udp.send(tick)
            udp.send(note)
        while sent_s and (ready := select.select(sent_s, (), (), BEAT_S / 4)[0]):
            now_s = time.perf_counter()
            for udp in ready:
                missed += not udp.recv(4096).startswith(ANSWERS)
                times_s.append(now_s - sent_s.pop(udp))
        missed += len(sent_s)
        sleep_until(start_s + (beat + 0.5) * BEAT_S)
        for player in players:
            missed += len(waiting_packets(player.client))
            player.let_go(beat)
    for player in players:
        player.client.send("/dat/stop")
    return times_s[count:], missed


def crowd_rows(bridge, beats):
    before_s, start_s = cpu_s(bridge.process), time.perf_counter()
    alone, _ = play_together(bridge, 1, beats // 2)
    load = (cpu_s(bridge.process) - before_s) / (time.perf_counter() - start_s)
    crowd, missed = play_together(bridge, 16, beats)
    yield Row(
        "16 clients on one beat, knobs sweeping",
        f"{spread(crowd)}; {missed} missed",
        f"one: {spread(alone)}",
        "0 missed; p99 ≤ 3 ms",
        missed == 0 and percentile(crowd, 99) <= 3e-3,
    )
    yield Row("CPU while playing", f"{load:.2%} of a core", "", "≤ 2%", load <= 0.02)
    size_mb = resident_mb(bridge.process)
    yield Row("Memory, after all of the above", f"{size_mb:.0f} MB", "", "≤ 120 MB", size_mb <= 120)


@contextmanager
def flooded(bridge):
    packet = message("/dat/knob", 0.5).hex()
    flooder = subprocess.Popen([sys.executable, "-c", FLOOD, str(bridge.port), packet])
    try:
        yield
    finally:
        stop(flooder)


def rows(quick):
    with running_bridge("--no-midi") as bridge, running_echo() as echo:
        after, together = time_notes(bridge, echo, 5 if quick else 60)
        yield note_row("Note → chord over OSC, 5 ms after /dat/beat", *after)
        yield note_row("The same, sent together with /dat/beat", *together)
        yield bar_row(bridge, echo, 30 if quick else 200)
        yield from crowd_rows(bridge, 4 if quick else 28)
        with flooded(bridge):
            ((ours, echoed),) = time_notes(bridge, echo, 3 if quick else 10, lags=(True,))
        yield Row("Note → chord during another's flood", spread(ours), f"echo {spread(echoed)}")
