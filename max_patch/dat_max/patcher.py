"""Boxes and cords, and the JSON that Max reads them from."""

import json
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from dat_max.objects import count_ports

Rect = tuple[int, int, int, int]

_MARGIN, _GAP, _ROW_HEIGHT, _BOX_HEIGHT, _PAGE_WIDTH = 20, 16, 44, 22, 1200
_MAX_VERSION = {"major": 8, "minor": 6, "revision": 0, "architecture": "x64", "modernui": 1}


class Port(NamedTuple):
    box: "Box"
    number: int


@dataclass(eq=False)
class Box:
    """`box[n]` is outlet n where a cord starts, and inlet n where one ends."""

    fields: dict[str, Any]
    feeders: list["Box"] = field(default_factory=list)

    def __getitem__(self, number: int) -> Port:
        return Port(self, number)

    @property
    def size(self) -> tuple[int, int]:
        if "presentation_rect" in self.fields:
            _, _, width, height = self.fields["presentation_rect"]
            return width, height
        ports = max(self.fields["numinlets"], self.fields["numoutlets"])
        return max(20 + 7 * len(self.fields.get("text", "")), 14 * ports), _BOX_HEIGHT


class Patcher:
    def __init__(self) -> None:
        self.boxes: list[Box] = []
        self._cords: list[tuple[Port, Port]] = []
        self._headings: list[Box] = []

    def section(self, heading: str) -> None:
        """The boxes made from now on are laid out under this comment."""
        self._headings.append(self.box("comment", text=heading, fontface=1))

    def box(self, maxclass: str, rect: Rect | None = None, **attributes: Any) -> Box:
        """With `rect`, the box is on the patch's face."""
        inlets, outlets = count_ports(attributes["text"] if maxclass == "newobj" else maxclass)
        box = Box({"id": f"obj-{len(self.boxes) + 1}", "maxclass": maxclass, **attributes})
        box.fields |= {"numinlets": inlets, "numoutlets": outlets}
        if outlets:
            box.fields["outlettype"] = [""] * outlets
        if rect:
            box.fields |= {"presentation": 1, "presentation_rect": list(rect)}
        self.boxes.append(box)
        return box

    def object(self, text: str) -> Box:
        return self.box("newobj", text=text)

    def message(self, text: str) -> Box:
        return self.box("message", text=text)

    def wire(self, *chain: Box | Port | str) -> Box:
        """Join each to the next and return the last. Text makes a new object.

        A port in the middle of the chain is an inlet, and the chain goes on from outlet 0.
        """
        made = [self.object(link) if isinstance(link, str) else link for link in chain]
        ports = [link if isinstance(link, Port) else link[0] for link in made]
        for place, (source, target) in enumerate(pairwise(ports)):
            self._cords.append((source.box[0] if place else source, target))
            target.box.feeders.append(source.box)
        return ports[-1].box

    def to_json(self, **attributes: Any) -> bytes:
        self._lay_out()
        patcher = {
            "fileversion": 1,
            "appversion": _MAX_VERSION,
            "classnamespace": "box",
            "rect": [60, 100, _PAGE_WIDTH + 2 * _MARGIN, 720],
            "openinpresentation": 1,
            **attributes,
        }
        entries = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in patcher.items()]
        boxes = [{"box": box.fields} for box in self.boxes]
        lines = [{"patchline": self._patchline(*cord)} for cord in self._cords]
        # One box or cord a line keeps a diff readable.
        for name, items in ("boxes", boxes), ("lines", lines):
            entries.append(f'"{name}": [\n' + ",\n".join(map(json.dumps, items)) + "\n]")
        return ('{"patcher": {\n' + ",\n".join(entries) + "\n}}\n").encode()

    def _patchline(self, source: Port, target: Port) -> dict[str, Any]:
        line: dict[str, Any] = {
            "source": [source.box.fields["id"], source.number],
            "destination": [target.box.fields["id"], target.number],
        }
        targets = [end for start, end in self._cords if start == source]
        if len(targets) > 1:
            targets.sort(key=lambda end: (-end.box.fields["patching_rect"][0], -end.number))
            line["order"] = targets.index(target)
        return line

    def _lay_out(self) -> None:
        """Section under section; in each, a box goes in the row below those that feed it."""
        starts = [self.boxes.index(heading) for heading in self._headings]
        y = _MARGIN
        for start, end in pairwise([*starts, len(self.boxes)]):
            depths = {self.boxes[start]: 0}
            for box in self.boxes[start + 1 : end]:
                depths[box] = 1 + max((depths.get(above, 0) for above in box.feeders), default=0)
            for depth in range(max(depths.values()) + 1):
                y = _place_row([box for box in depths if depths[box] == depth], y)
            y += _MARGIN


def _place_row(boxes: list[Box], y: int) -> int:
    """Returns where the next row starts."""
    x, bottom = _MARGIN, y
    for box in boxes:
        width, height = box.size
        if x > _MARGIN and x + width > _PAGE_WIDTH:
            x, y = _MARGIN, bottom
        box.fields["patching_rect"] = [x, y, width, height]
        x += width + _GAP
        bottom = max(bottom, y + _ROW_HEIGHT, y + height + _GAP)
    return bottom
