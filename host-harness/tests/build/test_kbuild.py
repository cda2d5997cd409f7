# SPDX-License-Identifier: BSD-2-Clause
"""Checking a kernel configuration, and cleaning up after a killed kbuild."""

import os

from capio.build import kbuild

WHOLE = "savedcmd_a.o := cc\n\nsource_a.o := a.c\n\ndeps_a.o := a.h\n\n$(deps_a.o):\n"


def test_every_kind_of_dropped_option_is_reported():
    fragment = (
        "# CONFIG_PROSE=y is only a comment\nCONFIG_KEPT=y\nCONFIG_LOST=y\nCONFIG_SIZE=2\n"
        "# CONFIG_FORCED is not set\n# CONFIG_HIDDEN is not set\nCONFIG_OFF=n\n"
    )
    config = "CONFIG_KEPT=y\nCONFIG_SIZE=8\nCONFIG_FORCED=y\n# CONFIG_OFF is not set\n"
    assert kbuild.dropped_options(fragment, config) == [
        "CONFIG_LOST is n, not y",
        "CONFIG_SIZE is 8, not 2",
        "CONFIG_FORCED is y, not n",
    ]


def test_only_what_a_killed_run_left_unfinished_is_deleted(tmp_path):
    sound = {
        "earlier.h": (5, ""),
        ".config": (20, ""),
        "include/generated/autoconf.h": (20, ""),
        "done.o": (20, ""),
        ".done.o.cmd": (21, WHOLE),
        ".stale.o.cmd": (5, WHOLE),
    }
    unfinished = {
        "stale.o": (20, ""),
        "unrecorded.o": (20, ""),
        "cut.o": (20, ""),
        ".cut.o.cmd": (21, WHOLE[: WHOLE.index("deps_")]),
    }
    for name, (mtime, text) in {".started": (10, ""), **sound, **unfinished}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (mtime, mtime))

    with kbuild.resumable(tmp_path):
        pass

    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert left == set(sound)
