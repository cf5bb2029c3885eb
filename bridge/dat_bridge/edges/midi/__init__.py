"""The keyboard player: MIDI ports, controls and the recorder. Only `ports` loads rtmidi."""
