import torch

from dat_training.paper.networks import NoteDecoder
from dat_training.paper.reference_cost import PlainNoteDecoder


def test_the_yardstick_spells_the_chords_of_the_trained_decoder():
    torch.manual_seed(0)
    quick, plain = NoteDecoder(16, 8, 12), PlainNoteDecoder(16, 8, 12)
    plain.load_state_dict(quick.state_dict())
    beats, token_vectors = 3 * torch.randn(50, 16), 3 * torch.randn(15, 8)
    spelled = quick.spell(beats, token_vectors)
    assert len(spelled.unique(dim=0)) > 10
    assert torch.equal(plain.spell(beats, token_vectors), spelled)
