"""MIDI files as songs: a melody alone, or a lead sheet with its chords."""

import re

from dat_bridge.errors import UserError
from dat_bridge.music.meter import COMMON_TIME, Meter
from dat_bridge.music.midi.melody import find_melody, name_score, pitched_parts, sustained
from dat_bridge.music.midi.read import MidiFile, Part, read_midi
from dat_bridge.music.midi.texture import is_two_handed, split_hands, texture
from dat_bridge.music.recognition import recognize_chords
from dat_bridge.music.song import Note, Song

_CHORD_NAME = re.compile(r"\b(chord|akkord|accords?\b)", re.IGNORECASE)
_BASS_NAME = re.compile(r"\bbass\b", re.IGNORECASE)


def melody_song(midi: MidiFile, part: Part) -> Song:
    notes = split_hands(part.notes)[0] if is_two_handed(part.notes) else part.notes
    return Song(sustained(notes, part.pedals), (), midi.meters, midi.tempos)


def read_melody(
    content: bytes, *, track: str | int | None = None, meter: Meter = COMMON_TIME
) -> Song:
    midi = read_midi(content, meter)
    return melody_song(midi, find_melody(midi, track))


def read_lead_sheet(
    content: bytes, *, track: str | int | None = None, meter: Meter = COMMON_TIME
) -> Song:
    """The melody is empty if the file holds only chords. A file with no chords is refused."""
    midi = read_midi(content, meter)
    lead = find_melody(midi, track)
    others = [part for part in pitched_parts(midi) if part[:2] != lead[:2]]
    if any(_CHORD_NAME.search(part.name) for part in others):
        others = [p for p in others if _CHORD_NAME.search(p.name) or _BASS_NAME.search(p.name)]
    backing = [note for part in others for note in part.notes]

    if track is None and _is_accompaniment(lead, alone=not others):
        melody: list[Note] = []
        backing += lead.notes
    elif is_two_handed(lead.notes) or not others:
        melody, left_hand = split_hands(lead.notes)
        if len({note.pitch % 12 for note in left_hand}) > 2 and texture(lead.notes).chords > 0.02:
            backing += left_hand
    else:
        melody = list(lead.notes)

    chords = recognize_chords(backing, midi.meters)
    if not chords:
        raise UserError("the file has a melody but no chords")
    return Song(sustained(melody, lead.pedals), chords, midi.meters, midi.tempos)


def _is_accompaniment(lead: Part, *, alone: bool) -> bool:
    """Even the likeliest part may be block chords, an arpeggio or a bass line."""
    if name := name_score(lead):
        return name < 0 and (not alone or bool(_CHORD_NAME.search(lead.name)))
    line = texture(lead.notes)
    is_arpeggio = line.steps + line.repeats < 0.15 and line.rhythm_variety < 0.15
    return line.chords > 0.8 or (alone and is_arpeggio and not is_two_handed(lead.notes))
