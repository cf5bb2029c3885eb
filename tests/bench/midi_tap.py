"""Runs the bridge, or a bare rtmidi echo, noting when each message arrives and leaves.

Usage: python -m tests.bench.midi_tap LOG.json bridge|echo FLAG...
"""

import json
import signal
import sys
from pathlib import Path
from time import perf_counter, sleep

import rtmidi

arrived, left = [], []


class TappedIn(rtmidi.MidiIn):
    def set_callback(self, callback, data=None):
        def tapped(event, data):
            arrived.append((perf_counter(), event[0]))
            callback(event, data)

        super().set_callback(tapped, data)


class TappedOut(rtmidi.MidiOut):
    def send_message(self, message):
        super().send_message(message)
        left.append((perf_counter(), message))


def echo():
    keys, synth = TappedIn(rtmidi.API_UNIX_JACK), TappedOut(rtmidi.API_UNIX_JACK)
    keys.set_callback(lambda event, _: synth.send_message(event[0]))
    keys.open_port(keys.get_ports().index("keys:out"))
    synth.open_port(synth.get_ports().index("synth:in"))
    signal.signal(signal.SIGTERM, lambda *_: None)
    print("ready", flush=True)
    signal.pause()
    keys.cancel_callback()
    sleep(0.05)
    keys.delete()
    synth.delete()


if __name__ == "__main__":
    log, program, *flags = sys.argv[1:]
    if program == "echo":
        echo()
    else:
        from dat_bridge.cli import main

        rtmidi.MidiIn, rtmidi.MidiOut = TappedIn, TappedOut
        main(flags)
    Path(log).write_text(json.dumps([arrived, left]))
