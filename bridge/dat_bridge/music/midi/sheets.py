"""MIDI files as songs: a melody alone, or a lead sheet with its chords."""

import re

from dat_bridge.errors import UserError
from dat_bridge.music.meter import COMMON_TIME, Meter
from dat_bridge.music.midi.melody import (
    find_melody,
    name_score,
    name_words,
    pitched_parts,
    sustained,
)
from dat_bridge.music.midi.read import MidiFile, Part, read_midi
from dat_bridge.music.midi.texture import is_two_handed, split_hands, texture
from dat_bridge.music.recognition import recognize_chords
from dat_bridge.music.song import Note, Song

_CHORD_NAME = re.compile(r"\b(chord|akkord|accords?\b)")
_BASS_NAME = re.compile(r"\bbass\b")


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
    others = _backing_parts(midi, lead)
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


def _backing_parts(midi: MidiFile, lead: Part) -> list[Part]:
    """Those named for chords and bass if there are such, and never one that doubles the tune."""
    tune = _onsets(lead)
    parts = [p for p in pitched_parts(midi) if p[:2] != lead[:2] and not _doubles(p, tune)]
    if not any(_CHORD_NAME.search(name_words(part)) for part in parts):
        return parts
    return [p for p in parts if any(n.search(name_words(p)) for n in (_CHORD_NAME, _BASS_NAME))]


def _doubles(part: Part, tune: set[tuple[int, int]]) -> bool:
    played = _onsets(part)
    return len(played & tune) > 0.9 * max(len(played), len(tune) / 2)


def _onsets(part: Part) -> set[tuple[int, int]]:
    return {(round(4 * note.beat), note.pitch % 12) for note in part.notes}


def _is_accompaniment(lead: Part, *, alone: bool) -> bool:
    """Even the likeliest part may be block chords, an arpeggio or a bass line."""
    if name := name_score(lead):
        return name < 0 and (not alone or bool(_CHORD_NAME.search(name_words(lead))))
    line = texture(lead.notes)
    is_arpeggio = line.steps + line.repeats < 0.15 and line.rhythm_variety < 0.15
    return line.chords > 0.8 or (alone and is_arpeggio and not is_two_handed(lead.notes))
