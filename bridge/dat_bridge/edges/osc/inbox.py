"""Packets waiting their turn, so that one sender's flood costs only that sender."""

from collections import deque
from collections.abc import Callable, Sequence

Address = tuple[str, int]

MAX_WAITING_BYTES = 2_000_000
MAX_WAITING_SENDERS = 512
_BOOKKEEPING_BYTES = 128


class Inbox:
    """A queue for each sender, served in rotation. A full one loses its oldest packets."""

    def __init__(self) -> None:
        self.queues: dict[Address, deque[tuple[bytes, float]]] = {}
        self.dropped = 0
        self._bytes: dict[Address, int] = {}

    def add(self, packet: bytes, sender: Address, at_s: float) -> int:
        """How many packets `sender` now has waiting."""
        if sender not in self.queues and len(self.queues) >= MAX_WAITING_SENDERS:
            self.dropped += 1
            return 0
        queue = self._make_room(sender, packet)
        queue.append((packet, at_s))
        while self._bytes[sender] * len(self.queues) > MAX_WAITING_BYTES and len(queue) > 1:
            self._take(sender)
            self.dropped += 1
        return len(queue)

    def has_room(self, sender: Address) -> bool:
        """For plenty more: it is under half of its share."""
        return 2 * self._bytes.get(sender, 0) * len(self.queues) < MAX_WAITING_BYTES

    def put_first(self, packets: Sequence[bytes], sender: Address, at_s: float) -> None:
        for packet in reversed(packets):
            self._make_room(sender, packet).appendleft((packet, at_s))

    def serve_round(self, handle: Callable[[bytes, Address, float], bool]) -> bool:
        """Hand over one packet from each sender. True if `handle` said so for any."""
        handled = False
        for sender in list(self.queues):
            packet, at_s = self._take(sender)
            handled |= handle(packet, sender, at_s)
        return handled

    def _make_room(self, sender: Address, packet: bytes) -> deque[tuple[bytes, float]]:
        self._bytes[sender] = self._bytes.get(sender, 0) + len(packet) + _BOOKKEEPING_BYTES
        if sender not in self.queues:
            self.queues[sender] = deque()
        return self.queues[sender]

    def _take(self, sender: Address) -> tuple[bytes, float]:
        queue = self.queues[sender]
        packet, at_s = queue.popleft()
        self._bytes[sender] -= len(packet) + _BOOKKEEPING_BYTES
        if not queue:
            del self.queues[sender], self._bytes[sender]
        return packet, at_s
