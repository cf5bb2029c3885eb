from dataclasses import replace

import pytest

from dat_bridge.music.song import Song
from dat_bridge.music.symbols import parse_chord
from dat_bridge.settings import LISTEN_MODES
from dat_bridge.tunes import TUNES
from dat_training.evaluation.baselines import Hmm, tonic_triad
from dat_training.evaluation.metrics import song_metrics

TUNE = TUNES["Auld Lang Syne"]


@pytest.fixture(scope="module")
def hmm():
    return Hmm([*TUNES.values()] * 5)


def chords_until(beat, spans):
    return [(span.beat, span.chord) for span in spans if span.beat <= beat]


def test_the_tonic_triad_lasts_the_whole_song():
    tune = TUNES["Greensleeves"]
    assert tonic_triad(tune) == ((0, tune.end_beat, parse_chord("Am")),)


@pytest.mark.parametrize("listen", LISTEN_MODES)
def test_it_plays_what_it_learnt_in_a_key_that_it_never_saw(hmm, listen):
    tune = TUNE.transposed(3)
    root = song_metrics(tune, hmm.play(tune, listen)).root
    assert root > song_metrics(tune, tonic_triad(tune)).root + 0.1


def test_viterbi_follows_a_change_of_key(hmm):
    tune = TUNE.transposed(6, from_beat=32)
    assert song_metrics(tune, hmm.play(tune, "ahead")).root > 0.75


@pytest.mark.parametrize(
    ("listen", "unheard_from", "decided_until"),
    [("predict", 16, 16), ("follow", 16.25, 16), ("bar", 16, 15)],
)
def test_a_live_mode_hears_nothing_past_its_horizon(hmm, listen, unheard_from, decided_until):
    plain, other = (hmm.play(TUNE.transposed(n, unheard_from), listen) for n in (0, 1))
    assert chords_until(decided_until, plain) == chords_until(decided_until, other)
    assert chords_until(decided_until + 8, plain) != chords_until(decided_until + 8, other)


def test_it_is_silent_until_it_has_heard_a_note_and_never_reads_the_labels(hmm):
    first = TUNE.melody[0].beat
    assert hmm.play(TUNE, "follow")[0].beat == first
    assert hmm.play(TUNE, "predict")[0].beat == first + 1
    assert hmm.play(Song(()), "ahead") == ()
    assert hmm.play(replace(TUNE, chords=(), keys=()), "ahead") == hmm.play(TUNE, "ahead")
