# SPDX-License-Identifier: BSD-2-Clause
"""What of the guest's console reaches the user's terminal, and where the host's notes go."""

import pytest

from capio.teaching.screen import RED, Screen


def screen(*, terminal):
    written = []
    return Screen(written.append, terminal=terminal, colour=False), written


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("terminal", "expected"), [(True, "é\x1b[2Ka]52;c;eA==\abc\r\n"), (False, "éa]52;c;eA==bc\n")]
)
def test_a_guest_can_draw_but_not_command_the_terminal(terminal, expected, size):
    output = "é\x1b[2Ka\x1b]52;c;eA==\a\x1b[6nb\x9b\x1b[?1049hc\r\n\x1b[=7qlate".encode()
    shown, written = screen(terminal=terminal)
    for start in range(0, len(output), size):
        shown.show(output[start : start + size])
    assert ("".join(written), shown.status) == (expected, 7)


def test_a_note_does_not_break_a_half_typed_line():
    shown, written = screen(terminal=True)
    shown.show(b"capio# ec")
    shown.show(b"h", [("blocked\x1b", RED)])
    assert "".join(written) == "capio# ec\r\x1b[K[emulator] blocked\\x1b\r\ncapio# ech"


def test_a_note_comes_before_the_next_prompt():
    shown, written = screen(terminal=False)
    shown.show(b"SIGSEGV\r\nslice> ", [("blocked", RED)])
    assert "".join(written) == "SIGSEGV\n[emulator] blocked\nslice> "


@pytest.mark.parametrize(
    ("output", "prompted"),
    [
        (b"capio# \x1b[6nlate\r\n", True),
        (b"mine$ \x1b[6n", True),
        (b"\x1b[=pslice> ", True),
        (b"capio# ", False),
    ],
)
def test_a_prompt_is_known_by_its_mark_and_not_by_its_text(output, prompted):
    shown, _ = screen(terminal=False)
    for byte in output:
        shown.show(bytes([byte]))
    assert shown.prompted == prompted


@pytest.mark.parametrize("colour", [False, True])
def test_the_guests_style_reaches_neither_a_note_nor_the_users_prompt(colour):
    written = []
    screen = Screen(written.append, terminal=True, colour=colour)
    conceal, reset = "\x1b[8m", "\x1b[0m"
    screen.show(conceal.encode())
    screen.show(b"", [("blocked", "")])
    screen.leave_line()
    before, after = "".join(written).split("[emulator] blocked")
    for text in before, after:
        assert text.rindex(reset) > text.rindex(conceal)
