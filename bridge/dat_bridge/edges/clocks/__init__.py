"""What gives a player the beat. No clock needs a MIDI library or a thread of its own."""
