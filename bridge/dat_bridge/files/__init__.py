"""A MIDI file in, the same file with chords out: `dat-harmonize` and its Python API."""

from typing import TYPE_CHECKING, Any

from dat_bridge.settings import Settings

if TYPE_CHECKING:
    from dat_bridge.files.api import Harmonized, harmonize

__all__ = ["FILE_DEFAULTS", "Harmonized", "harmonize"]

FILE_DEFAULTS = Settings(listen="ahead")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `dat-harmonize --help` does not wait for ONNX Runtime.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from dat_bridge.files import api

    return getattr(api, name)
