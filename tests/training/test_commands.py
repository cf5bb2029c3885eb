import os

from dat_training.commands import needing_train_extra


def test_torchs_threads_sleep_while_they_wait_unless_the_user_says_otherwise(monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "ACTIVE")
    with needing_train_extra():
        assert os.environ["OMP_WAIT_POLICY"] == "ACTIVE"
    monkeypatch.delenv("OMP_WAIT_POLICY")
    with needing_train_extra():
        assert os.environ["OMP_WAIT_POLICY"] == "PASSIVE"
