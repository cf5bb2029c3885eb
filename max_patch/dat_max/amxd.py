"""The .amxd container of an unfrozen Max for Live MIDI effect."""

import struct
from typing import Any

from dat_max.patcher import Patcher

HEIGHT = 169

_MIDI_EFFECT = b"mmmm"
_FIXED_DATE = 3_881_520_000  # Seconds since 1904. A real date would change every build.
# Live refuses a device that has no project.
_PROJECT: dict[str, Any] = {
    "version": 1,
    "creationdate": _FIXED_DATE,
    "modificationdate": _FIXED_DATE,
    "viewrect": [0, 0, 300, 500],
    "autoorganize": 1,
    "hideprojectwindow": 1,
    "showdependencies": 1,
    "autolocalize": 0,
    "contents": {"patchers": {}},
    "layout": {},
    "searchpath": {},
    "detailsvisible": 0,
    "amxdtype": int.from_bytes(_MIDI_EFFECT),
    "readonly": 0,
    "devpathtype": 0,
    "devpath": ".",
    "sortmode": 0,
    "viewmode": 0,
    "includepackages": 0,
}


def to_amxd(patcher: Patcher, width: int, description: str) -> bytes:
    parameters: dict[str, Any] = {}
    for box in patcher.boxes:
        if saved := box.fields.get("saved_attribute_attributes"):
            names = saved["valueof"]["parameter_longname"], saved["valueof"]["parameter_shortname"]
            parameters[box.fields["id"]] = [*names, 0]
    content = patcher.to_json(
        openrect=[0, 0, width, HEIGHT],
        devicewidth=width,
        description=description,
        default_fontsize=10.0,
        parameters=parameters | {"inherited_shortname": 1},
        latency=0,
        is_mpe=0,
        autosave=0,
        project=_PROJECT,
    )
    chunks = (b"ampf", _MIDI_EFFECT), (b"meta", struct.pack("<I", 1)), (b"ptch", content + b"\0")
    return b"".join(name + struct.pack("<I", len(body)) + body for name, body in chunks)
