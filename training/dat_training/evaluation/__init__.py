"""How close played chords come to the chords that people chose."""
