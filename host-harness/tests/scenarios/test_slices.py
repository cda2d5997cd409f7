# SPDX-License-Identifier: BSD-2-Clause
"""The inspection notices any difference between a capability and its grant."""

import pytest

from capio.machine import ProgramError
from capio.manifest import Access, Extent
from capio.scenarios.slices import compare, parse

GRANTS = [Extent("STATUS", 0, "bar0", 0x8, 4, Access.RO, "driver")]
RIGHT = "STATUS 0 1 0 0x1008 0x4 0x1008 0x20001\n"


def problems(output):
    return compare(parse(output), GRANTS, {"bar0": 0x1000}.get)


def test_an_exact_capability_is_accepted():
    assert problems(RIGHT) == []


@pytest.mark.parametrize(
    ("output", "problem"),
    [
        ("STATUS 0 0 0 0x1008 0x4 0x1008 0x20001", "has tag 0x0, not 0x1"),
        ("STATUS 0 1 4 0x1008 0x4 0x1008 0x20001", "has otype 0x4, not 0x0"),
        ("STATUS 0 1 0 0x1007 0x4 0x1008 0x20001", "has base 0x1007, not 0x1008"),
        ("STATUS 0 1 0 0x1008 0x5 0x1008 0x20001", "has length 0x5, not 0x4"),
        ("STATUS 0 1 0 0x1008 0x4 0x1009 0x20001", "has address 0x1009, not 0x1008"),
        ("STATUS 0 1 0 0x1008 0x4 0x1008 0x30001", "has permissions 0x30001, not 0x20001"),
        ("STATUS 0 1 0 0x1008 0x4 0x1008 0x24001", "has permissions 0x24001, not 0x20001"),
        (RIGHT + RIGHT, "was given but not granted"),
        ("", "was granted but not given"),
    ],
)
def test_each_difference_is_named(output, problem):
    assert problems(output) == [f"STATUS[0] {problem}"]


@pytest.mark.parametrize(
    ("printed", "is_right"),
    [
        ("0x1008 [r,0x1008-0x100c]", True),
        ("0x1008 [rw,0x1008-0x100c]", False),
        ("0x1008 [r,0x1000-0x2000]", False),
        ("0x1008 [r,0x1008-0x100c] (invalid)", False),
        ("0x1008", False),
    ],
)
def test_a_pointer_must_print_as_its_grant(printed, is_right):
    wrong = f"STATUS[0] prints as {printed}, not 0x1008 [r,0x1008-0x100c]"
    assert problems(f"{RIGHT.strip()}\t{printed}") == [wrong] * (not is_right)


def test_a_slice_outside_every_window_is_refused():
    assert "no window" in compare(parse(RIGHT), GRANTS, {}.get)[0]


def test_garbage_is_an_error():
    with pytest.raises(ProgramError, match="bad line"):
        parse("STATUS 0 1\n")
