# SPDX-License-Identifier: BSD-2-Clause
"""A full cache under random requests and new connections returns what it was given, and stays put.

CAPIO_CHURN_ROUNDS makes it longer.
"""

import os
import random
import re

from capio.services import Stack

ROUNDS = int(os.environ.get("CAPIO_CHURN_ROUNDS", "5"))
REQUESTS_A_ROUND = 200
SIZES = 40, 900, 30_000, 120_000
NOISE = random.Random(0).randbytes(2 * max(SIZES))


def churn(server, chance, stored):
    """Returns how many values it has checked. Any may have been evicted."""
    checked = 0
    with server.connect() as client:
        for _ in range(REQUESTS_A_ROUND):
            number, choice = chance.randrange(600), chance.random()
            key = b"key%d" % number
            if choice < 0.45:
                start = chance.randrange(max(SIZES))
                stored[key] = slice(start, start + SIZES[number % len(SIZES)])
                client.set(key, NOISE[stored[key]])
            elif choice < 0.5:
                client.ask(b"delete " + key)
                stored.pop(key, None)
            elif (value := client.get(key)) is not None:
                assert value == NOISE[stored[key]]
                checked += 1
    return checked


def mapped_kilobytes(server):
    return int(re.search(r"VmSize:\s*(\d+)", server.shell("cat status"))[1])


def test_churn_corrupts_nothing_and_nothing_grows(serve):
    chance, stored = random.Random(1), {}
    with serve(Stack.LWIP, threads=2, abi="purecap", options=["-m8"]) as server:
        with server.connect() as client:
            while not client.statistic(b"evictions"):
                churn(server, chance, stored)
        churn(server, chance, stored)
        before = mapped_kilobytes(server)

        checked = sum(churn(server, chance, stored) for _ in range(ROUNDS))

        assert checked > ROUNDS * REQUESTS_A_ROUND / 10
        assert mapped_kilobytes(server) == before
        counters = server.stop()
    assert (counters["buffers_held"], counters["segments_held"]) == (0, 0)
