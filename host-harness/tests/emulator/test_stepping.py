# SPDX-License-Identifier: BSD-2-Clause
"""Single steps of the gdb stub."""

import socket
import threading

from capio.debugger.packets import Link

STEPS = 20_000
CODE = 0x40400000
INCREMENT, BRANCH_BACK = 0x91000400, 0x17FFFFFF  # add x0, x0, #1; b .-4


def test_a_step_that_is_kicked_still_runs_its_instruction(board):
    """Otherwise gdb stays on a breakpoint that it has stepped over, and reports it twice."""
    ours, theirs = socket.socketpair()
    listen = ["-chardev", f"socket,id=gdb,fd={theirs.fileno()}", "-gdb", "chardev:gdb"]
    with ours, theirs:
        qmp = board.monitor("counted", "-S", *listen, pass_fds=[theirs.fileno()])
        qmp("counters-start")
        stub, done = Link(ours), threading.Event()
        code = b"".join(word.to_bytes(4, "little") for word in (INCREMENT, BRANCH_BACK))
        stub.ask("qXfer:features:read:target.xml:0,10")
        for packet in f"M{CODE:x},8:{code.hex()}", f"P20={CODE.to_bytes(8, 'little').hex()}":
            assert stub.ask(packet) == "OK"

        def kick():
            while not done.is_set():
                qmp("query-counters")

        (kicker := threading.Thread(target=kick)).start()
        try:
            for _ in range(STEPS):
                stub.ask("s")
        finally:
            done.set()
            kicker.join()
        assert int.from_bytes(bytes.fromhex(stub.ask("p0")), "little") == STEPS // 2
