"""Command-line flags that derive from the settings table."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from dat_bridge.settings import SETTINGS, Number, Settings


def file_to_write(text: str) -> Path:
    """An argument's type. `Path` alone would take `new/` for a file called `new`."""
    if text.endswith(("/", os.sep)) or os.path.isdir(Path(text)):  # noqa: PTH112 (never raises)
        raise ArgumentTypeError(f"{text!r} is a folder; name a file in it")
    return Path(text)


def add_setting_flags(parser: ArgumentParser, defaults: Settings) -> None:
    parser.add_argument("--model", type=Path, help="a model from dat-export (default: built in)")
    group = parser.add_argument_group("settings")
    for name, setting in SETTINGS.items():
        if isinstance(values := setting.values, Number):
            metavar = f"{values.low:g}..{values.high:g}"
        else:
            metavar = name.upper() if values.read else "|".join(values.options)
        group.add_argument(
            f"--{name}", metavar=metavar, help=f"{setting.help} (default: {defaults.shown(name)})"
        )


def settings_from_flags(flags: Namespace, defaults: Settings) -> Settings:
    settings = defaults
    for name, setting in SETTINGS.items():
        if (value := getattr(flags, setting.attribute)) is not None:
            settings = settings.changed(name, value)
    return settings
