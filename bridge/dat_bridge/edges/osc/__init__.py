"""The OSC edge: datagrams in, engine events out, and back."""
