# SPDX-License-Identifier: BSD-2-Clause
"""How progress looks."""

import io

import pytest
from rich.console import Console

from capio.build import Status, display
from capio.build.terminal import Lines


def console(terminal):
    return Console(
        file=io.StringIO(), force_terminal=terminal, force_interactive=terminal, _environ={}
    )


def test_a_log_gets_each_step_and_an_occasional_count():
    log, clock = console(False), iter([0, 1, 2, 3, 65, 66, 67])
    lines = Lines(log, clock.__next__)
    lines(Status("qemu", "compiling"))
    lines(Status("qemu", "compiling", completed=1, total=9))
    lines(Status("linux", "applying [red].patch"))
    lines(Status("qemu", "compiling", completed=7, total=9))
    lines(Status("linux", "compiling", completed=4))
    lines(Status("qemu", "ready", "done"))
    assert log.file.getvalue().splitlines() == [
        "[ 0:01] qemu             compiling",
        "[ 0:03] linux            applying [red].patch",
        "[ 1:05] qemu             compiling (7/9)",
        "[ 1:06] linux            compiling (step 4)",
        "[ 1:07] qemu             ready",
    ]


def test_a_terminal_gets_bars_with_the_latest_news():
    screen = console(True)
    with display(screen) as progress:
        progress(Status("qemu", "compiling [red]", completed=7, total=9))
        progress(Status("linux", "ready", "done"))
    assert all(text in screen.file.getvalue() for text in ("━", "compiling [red] (7/9)", "ready"))


@pytest.mark.parametrize("terminal", [False, True])
def test_nothing_is_shown_when_nothing_is_built(terminal):
    screen = console(terminal)
    with display(screen):
        pass
    assert screen.file.getvalue() == ""
