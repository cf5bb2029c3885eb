"""Command-line flags that derive from the settings table."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from dat_bridge.settings import SETTINGS, Choice, Number, Settings


def file_to_write(text: str) -> Path:
    """An argument's type. `Path` alone would take `new/` for a file called `new`."""
    if text.endswith(("/", os.sep)) or os.path.isdir(Path(text)):  # noqa: PTH112 (never raises)
        raise ArgumentTypeError(f"{text!r} is a folder; name a file in it")
    return Path(text)


def metavar_of(values: Number | Choice, free_text: str) -> str:
    """What the help shows for a flag's value: its range, its options, or else `free_text`."""
    if isinstance(values, Number):
        return f"{values.low:g}..{values.high:g}"
    return free_text if values.read else "|".join(values.options)


def add_setting_flags(parser: ArgumentParser, defaults: Settings) -> None:
    parser.add_argument("--model", type=Path, help="a model from dat-export (default: built in)")
    group = parser.add_argument_group("settings")
    for name, setting in SETTINGS.items():
        metavar = metavar_of(setting.values, free_text=name.upper())
        group.add_argument(
            f"--{name}", metavar=metavar, help=f"{setting.help} (default: {defaults.shown(name)})"
        )


def settings_from_flags(flags: Namespace, defaults: Settings) -> Settings:
    settings = defaults
    for name, setting in SETTINGS.items():
        if (value := getattr(flags, setting.attribute)) is not None:
            settings = settings.changed(name, value)
    return settings
