# SPDX-License-Identifier: BSD-2-Clause
"""A tag and its 128 bits are one. `make mutants` shows that this fails without the protection."""

import re

ENDINGS = ["held", "a valid tag was seen on mixed bytes", "one of the writers was never seen"]


def test_100_million_loads_see_no_tag_on_mixed_bytes(board):
    two_threads = ["-smp", "2", "-accel", "tcg,thread=multi"]
    status = board.run("race", *two_threads, "-device", "edu,addr=1", timeout=600)
    ending = ENDINGS[status]
    assert ending == "held", f"{ending}: {board.output}"
    assert int(re.search(r"(\d+) loads", board.output)[1]) >= 100_000_000
