# SPDX-License-Identifier: BSD-2-Clause
"""The console's log, with no guest."""

import socket
from contextlib import closing

import pytest

from capio.machine.console import Console
from capio.machine.reactor import Reactor

QUERY = b"\x1b[6n"


@pytest.mark.parametrize("split", range(len(QUERY)))
def test_a_snapshot_within_the_cursor_query_leaves_none_of_it(tmp_path, split):
    saved = ""
    for data in (b"capio# " + QUERY[:split], QUERY[split:] + b"ls"):
        ours, guest = socket.socketpair()
        with ours, guest, closing(Reactor()) as reactor:
            console = Console(ours, reactor, tmp_path / "console.log")
            console.resume(saved)
            guest.sendall(data)
            assert reactor.turn(60)
            saved = console.save()
            console.close()
    assert console.text == "capio# ls"


@pytest.mark.parametrize("size", [0, 1020, 4093, 5000, 8190, 50_000])
def test_a_prompt_and_a_panic_are_seen_after_any_amount_of_text(tmp_path, size):
    ours, guest = socket.socketpair()
    with ours, guest, closing(Reactor()) as reactor:
        console = Console(ours, reactor, tmp_path / "console.log")
        for text in "capio# ", "\nKernel panic - not syncing: why\n":
            for data in b"x" * size + text[:4].encode(), text[4:].encode() + b"y" * size:
                guest.sendall(data)
                while reactor.turn(0):
                    pass
        console.close()
    assert (console.at_prompt, console.panic) == (True, "why")
    assert len(console._spawn.before) < 10_000
