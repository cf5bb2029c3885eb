"""Ten real minutes over UDP, with loss, duplicates and reordering."""

import random
import time
from collections import Counter

from dat_bridge.edges.osc.packets import decode
from dat_bridge.music.meter import pulses
from dat_bridge.settings import LISTEN_MODES
from dat_bridge.tunes import TUNES
from tests.bench.probes import resident_mb, sleep_until
from tests.bench.table import Row
from tests.support.bridge import message, running_bridge, waiting_packets

BEAT_S = 0.5
FAULT_SHARE = 0.05


def looped(song, beats):
    """(beat, packet) for `beats` beats of the song played round and round."""
    for beat in range(beats):
        yield beat - 0.5, message("/dat/knob", beat % 64 / 64)
        meter = song.meters[0].meter
        yield beat, message("/dat/beat", beat, 60 / BEAT_S, *meter, beat % meter.bar_beats, beat)
    for start in range(0, beats, round(song.end_beat)):
        for beat, length, pitch, velocity in song.melody:
            if start + beat + length < beats:
                yield start + beat, message("/dat/note", pitch, velocity)
                yield start + beat + length - 0.05, message("/dat/note", pitch, 0)


def damaged(packets, beats, draw):
    """Some lost, some doubled, some up to 1.5 beats late. The first and last bars are whole."""
    for beat, packet in packets:
        share = FAULT_SHARE if 4 <= beat < beats - 4 else 0
        if draw.random() >= share:
            yield beat + (draw.random() < share) * 1.5 * draw.random() ** 3, packet
        if draw.random() < share:
            yield beat + 1.5 * draw.random() ** 3, packet


def faults(replies, song, beats):
    """Pulses that were not answered exactly once, and errors."""
    answers = Counter(values[0] for address, values in replies if address != "/dat/error")
    wrong = sum(answers[pulse.beat] != 1 for pulse in pulses(song.meters, beats - 1))
    return wrong + sum(address == "/dat/error" for address, _ in replies)


def rows(quick):
    beats, draw = 40 if quick else 1200, random.Random(0)
    with running_bridge("--no-midi") as bridge:
        songs = {bridge.client(): song for song in TUNES.values()}
        schedule = []
        for (client, song), listen in zip(songs.items(), LISTEN_MODES, strict=True):
            client.send("/dat/set", "listen", listen)
            schedule += [(*sent, client) for sent in damaged(looped(song, beats), beats, draw)]
        schedule.sort(key=lambda sent: sent[0])
        packets, early_mb = {client: [] for client in songs}, None
        start_s = time.perf_counter() + BEAT_S
        for beat, packet, client in schedule:
            sleep_until(start_s + beat * BEAT_S)
            client.socket.send(packet)
            packets[client] += waiting_packets(client)
            if early_mb is None and beat > beats / 5:
                early_mb = resident_mb(bridge.process)
        late_mb = resident_mb(bridge.process)
        # The clients now vanish without a word.
        time.sleep(12 * BEAT_S)
        replies = {c: list(map(decode, packets[c] + waiting_packets(c))) for c in songs}
    wrong = sum(faults(replies[client], song, beats) for client, song in songs.items())
    stuck = sum(heard[-1][0] != "/dat/rest" for heard in replies.values())
    yield Row(
        f"{beats * BEAT_S:.0f} s of UDP; 5% each lost, doubled, late",
        f"{wrong} pulses wrong, {stuck} chords stuck",
        f"{sum(map(len, replies.values()))} answers to {len(songs)} clients",
        "0, 0",
        wrong == stuck == 0,
    )
    reference = f"{early_mb:.1f} MB a fifth of the way"
    yield Row(
        "Memory at its end", f"{late_mb:.1f} MB", reference, "flat", late_mb < early_mb * 1.05
    )
