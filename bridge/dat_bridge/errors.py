"""Failures that a user can mend, and how commands report them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """The message names what failed, the value, and what to do."""


def report(error: UserError | OSError) -> None:
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    print(f"error: {message}", file=sys.stderr)


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End a command with one line and a non-zero status, in place of a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        report(error)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
