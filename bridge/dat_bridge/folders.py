"""Where a user's own things are kept."""

import os
import sys
from pathlib import Path


def data_folder() -> Path:
    """`DAT_HOME`, or the system's usual place. It may not exist yet."""
    if folder := os.environ.get("DAT_HOME"):
        return Path(folder)
    if sys.platform == "win32":
        base = Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    elif sys.platform == "darwin":
        base = Path.home() / "Library/Application Support"
    else:
        base = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return base / "dat-harmonizer"
