"""One player's accompanist: timed events in, timed outputs out. No I/O, thread or clock."""

from dat_bridge.engine.events import Event, Output, Status, Z
from dat_bridge.model.session import Model
from dat_bridge.music.song import Song
from dat_bridge.settings import Settings


class Engine:
    """One thread owns it. Call `wake` once `deadline_s` has passed; it is inf when nothing waits."""

    deadline_s: float
    settings: Settings
    z: Z

    def __init__(
        self, model: Model, settings: Settings, style_z: Z, morph_z: Z, *, sounds: bool = True
    ) -> None:
        """With `sounds`, note-ons and note-offs come out as they fall due, beside the answers."""
        raise NotImplementedError

    def handle(self, event: Event) -> list[Output]:
        """Never blocks. A refused event raises UserError and changes nothing."""
        raise NotImplementedError

    def wake(self, now_s: float) -> list[Output]:
        raise NotImplementedError

    def status(self, now_s: float) -> Status:
        raise NotImplementedError

    def played(self) -> Song:
        """The latest left-hand chords with their melody, to capture as a style."""
        raise NotImplementedError
