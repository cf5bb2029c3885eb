"""Rebuild the committed device and example: `python -m dat_max.build`."""

from pathlib import Path

from dat_bridge.atomic import write_atomically
from dat_max import DEVICE_FILE, EXAMPLE_FILE
from dat_max.device import build_device
from dat_max.example import build_example

BUILDERS = {DEVICE_FILE: build_device, EXAMPLE_FILE: build_example}


def main() -> None:
    for name, build in BUILDERS.items():
        path = Path(__file__).with_name(name)
        write_atomically(path, build())
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
