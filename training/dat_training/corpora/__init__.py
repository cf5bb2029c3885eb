"""Lead sheets to train and evaluate on: public corpora, and a user's own files."""

from dat_training.corpora.load import CORPORA, load_corpora
from dat_training.corpora.sheet import SPLITS, LeadSheet, Skipped

__all__ = ["CORPORA", "SPLITS", "LeadSheet", "Skipped", "load_corpora"]
