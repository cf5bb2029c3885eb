"""Files that appear whole or not at all."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from dat_bridge.errors import UserError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path`, leaving the old file intact if the write fails or the process dies.

    The new file has the old one's permissions, and a read-only file is not replaced.
    """
    try:
        # A pipe such as /dev/stdout has no real path.
        target = path if path.is_fifo() else Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            # Renaming over a device such as /dev/null would destroy it.
            target.write_bytes(content)
        elif target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        else:
            _replace(target, content)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


def _replace(target: Path, content: bytes) -> None:
    with suppress(FileExistsError):  # a file in a folder's place: `open` says so more clearly
        target.parent.mkdir(parents=True)
    partial = target.parent / f".dat-{os.getpid()}-{os.urandom(4).hex()}.part"
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # there is no old file, or the drive keeps no permissions
                shutil.copymode(target, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
