"""Files that appear whole or not at all."""

import os
from pathlib import Path

from dat_bridge.errors import UserError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path`, leaving the old file intact if the write fails or the process dies."""
    target = Path(os.path.realpath(path))
    partial = target.parent / f".dat-{os.getpid()}-{os.urandom(4).hex()}.part"
    try:
        if target.exists() and not target.is_file():
            # Renaming over a device such as /dev/null would destroy it.
            target.write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
