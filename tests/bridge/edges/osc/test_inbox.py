from dat_bridge.edges.osc.inbox import MAX_WAITING_BYTES, MAX_WAITING_SENDERS, Inbox

FLOODER, PLAYER = ("127.0.0.1", 1), ("127.0.0.1", 2)


def one_round(inbox):
    served = []
    inbox.serve_round(lambda packet, sender, _: served.append((sender, packet)) is None)
    return served


def test_a_flood_costs_another_sender_one_turn_and_loses_its_own_oldest_packets():
    inbox = Inbox()
    for number in range(5000):
        inbox.add(b"%1000d" % number, FLOODER, 0)
    inbox.add(b"note", PLAYER, 0)
    assert one_round(inbox)[1:] == [(PLAYER, b"note")]
    kept = [int(packet) for packet, _ in inbox.queues[FLOODER]]
    assert kept == list(range(inbox.dropped + 1, 5000))
    assert 0 < 1000 * len(kept) <= MAX_WAITING_BYTES


def test_the_number_of_waiting_senders_is_capped():
    inbox = Inbox()
    for port in range(MAX_WAITING_SENDERS + 7):
        inbox.add(b"x", ("127.0.0.1", port), 0)
    assert (len(one_round(inbox)), inbox.dropped) == (MAX_WAITING_SENDERS, 7)
    assert not inbox.queues
