"""POP909's melodies and beats, under the corrected chords and keys of POP909-CL."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import mido
import numpy as np
from numpy.typing import NDArray

from dat_bridge.errors import UserError
from dat_bridge.music.chords import nearest_chord
from dat_bridge.music.keys import parse_key
from dat_bridge.music.meter import Meter
from dat_bridge.music.song import ChordSpan, KeyChange, Note, Song, TempoChange
from dat_training.corpora.bars import bars_at, likeliest_downbeats
from dat_training.corpora.sheet import LeadSheet, joined_spans, split_by_digit

Floats = NDArray[np.float64]

_SAME_ONSET_BEATS = 0.1
_MIN_MATCHED_NOTES = 0.9
_MIN_CHORDS_ON_BEATS = 0.8


def read_pop909(
    corpus: str, beats_path: Path, song_path: Path, corrected_path: Path | None = None
) -> Iterator[LeadSheet]:
    if corrected_path is None:
        raise UserError("no corrected chords; add a folder that holds POP909-CL")
    beat_table = np.loadtxt(beats_path, ndmin=2)
    beats_s, marks = beat_table[:, 0], np.flatnonzero(beat_table[:, 2])
    melody = _melody(mido.MidiFile(song_path), beats_s)
    corrected = mido.MidiFile(corrected_path)
    if len(corrected.tracks) < 3:
        raise UserError("POP909-CL has no chord track for it")
    score, blocks = (_notes(track, corrected.ticks_per_beat) for track in corrected.tracks[1:3])
    offset = _score_offset(melody, score)
    chords = _chords(blocks, offset)

    # Six beats between marks are two bars of 3/4.
    bar_beats = 4 if np.median(np.diff(marks)) % 3 else 3
    if bar_beats == 3:
        marks = np.union1d(marks, marks[:-1][np.diff(marks) == 6] + 3)
    changes = {round(span.beat) for span in chords}
    downbeats = likeliest_downbeats(len(beats_s), bar_beats, set(marks.tolist()), changes)
    while downbeats[0] > min(melody[0].beat, chords[0].beat):
        downbeats.insert(0, downbeats[0] - bar_beats)
    lead_in = -downbeats[0]

    keys = [
        (round(beat - offset) + lead_in, parse_key(message.key))
        for beat, message in _timed(corrected.tracks[0], corrected.ticks_per_beat)
        if message.type == "key_signature"
    ]
    song = Song(
        melody=tuple(note._replace(beat=round(note.beat + lead_in, 4)) for note in melody),
        chords=joined_spans(span._replace(beat=span.beat + lead_in) for span in chords),
        meters=bars_at((beat + lead_in for beat in downbeats), Meter(bar_beats, 4)),
        tempos=(TempoChange(0.0, round(60 / float(np.median(np.diff(beats_s))), 2)),),
        keys=tuple(KeyChange(float(beat) if i else 0.0, key) for i, (beat, key) in enumerate(keys)),
    )
    number = song_path.stem
    yield LeadSheet(corpus, number, split_by_digit(int(number) % 10), song)


def _timed(track: mido.MidiTrack, ticks_per_beat: int) -> Iterator[tuple[float, mido.Message]]:
    tick = 0
    for message in track:
        tick += message.time
        yield tick / ticks_per_beat, message


def _notes(track: mido.MidiTrack, ticks_per_beat: int) -> list[Note]:
    notes, sounding = [], {}
    for beat, message in _timed(track, ticks_per_beat):
        if message.type in ("note_on", "note_off"):
            if message.note in sounding:
                start, velocity = sounding.pop(message.note)
                notes.append(Note(start, beat - start, message.note, velocity))
            if message.type == "note_on" and message.velocity:
                sounding[message.note] = beat, message.velocity
    return sorted(notes)


def _melody(midi: mido.MidiFile, beats_s: Floats) -> list[Note]:
    """The file's own beats are not the music's, so the way between them is through seconds."""
    tracks = [track for track in midi.tracks if track.name == "MELODY"]
    notes = _notes(tracks[0], midi.ticks_per_beat) if tracks else []
    if not notes:
        raise UserError("no MELODY track")
    tempos = [(0.0, 120.0)] + [
        (beat, 6e7 / message.tempo)
        for beat, message in _timed(midi.tracks[0], midi.ticks_per_beat)
        if message.type == "set_tempo"
    ]
    file_beats = np.array([(note.beat, note.beat + note.beats) for note in notes])
    knots, tempos_bpm = np.array(tempos).T
    knots = np.append(knots, max(knots[-1], file_beats.max()) + 1)
    seconds = np.interp(
        file_beats, knots, np.append(0, np.cumsum(np.diff(knots) * 60 / tempos_bpm))
    )

    before = np.clip(np.searchsorted(beats_s, seconds) - 1, 0, len(beats_s) - 2)
    beats = before + (seconds - beats_s[before]) / np.diff(beats_s)[before]
    return [
        Note(start, round(end - start, 4), note.pitch, note.velocity)
        for note, (start, end) in zip(notes, beats.tolist(), strict=True)
    ]


def _score_offset(melody: list[Note], score: list[Note]) -> float:
    """How many beats later POP909-CL has it all: the commonest gap between equal pitches."""
    score_beats, melody_beats = defaultdict(list), defaultdict(list)
    for notes, by_pitch in ((score, score_beats), (melody, melody_beats)):
        for note in notes:
            by_pitch[note.pitch].append(note.beat)
    gaps = np.concatenate(
        [np.subtract.outer(score_beats[p], beats).ravel() for p, beats in melody_beats.items()]
    )
    gaps = np.sort(gaps[np.abs(gaps) < 16])
    near = np.searchsorted(gaps, gaps + 2 * _SAME_ONSET_BEATS) - np.arange(len(gaps))
    if near.max(initial=0) < _MIN_MATCHED_NOTES * len(melody):
        raise UserError("its melody does not line up with POP909-CL's score")
    return float(np.median(gaps[near.argmax() :][: near.max()]))


def _chords(blocks: list[Note], offset: float) -> list[ChordSpan]:
    """Block chords as spans on the music's grid of eighths."""
    spans: list[ChordSpan] = []
    on_beats = []
    for beat, group in groupby(blocks, key=lambda note: note.beat):
        block = list(group)
        pitches = {note.pitch for note in block}
        if len(pitches) < 2:
            continue
        start = round(2 * (beat - offset)) / 2
        end = round(2 * (beat - offset + max(note.beats for note in block))) / 2
        on_beats.append(abs(beat - offset - round(start)) < 0.2)
        if spans:
            spans[-1] = spans[-1]._replace(beats=min(spans[-1].beats, start - spans[-1].beat))
        spans.append(ChordSpan(start, end - start, nearest_chord(pitches)))
    if not spans or np.mean(on_beats) < _MIN_CHORDS_ON_BEATS:
        raise UserError("POP909-CL's chords do not start on its beats")
    return list(joined_spans(spans))
