"""Music without sockets or clocks. Pitch class 0 is C; a beat is a quarter note."""
