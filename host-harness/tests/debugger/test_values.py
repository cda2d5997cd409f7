# SPDX-License-Identifier: BSD-2-Clause
"""What gdb prints for a pointer is what the program's own %#p does."""

import re

import pytest

pytestmark = [pytest.mark.access_log, pytest.mark.usefixtures("_capio_purecap")]

FRAMES = {
    "innermost": ["whole", "part"],
    "middle": ["wide", "narrow", "word", "local.name", "local.word"],
    "crowded": [f"kept{n}" for n in range(13)],
    "main": [
        *("heap", "argv", "argv[1]", "*(argv + 2)", "first.next", "first.word", "table[1]"),
        *("table[0]->next->name", "words[1]", "untagged", "function"),
    ],
}
POINTER = r"0x\w+ \[\w*,0x\w+-0x\w+\]"


@pytest.fixture
def stopped(debug, place):
    def run(*commands, level="0"):
        options = ["--abi=purecap", "--file=pointers.c", f"-O{level}", "-cpointers one two"]
        return debug([*options, f"--break={place('stop', 'pointers.c')}"], *commands)

    return run


def values(said):
    return re.findall(r"^\$\d+ = (.*)", said.text, re.MULTILINE)


@pytest.mark.parametrize("level", "02")
def test_a_pointer_prints_as_printf_has_it(stopped, level):
    commands = [
        command
        for function, names in FRAMES.items()
        for command in (f"frame function {function}", *(f"print {name}" for name in names))
    ]
    said = stopped(*commands, level=level)

    due = dict(re.findall(r"^(.*) is (0x.*)", said.text, re.MULTILINE))
    assert list(due) == [name for names in FRAMES.values() for name in names], said
    assert all(re.match(POINTER, text) for text in due.values())
    bare = [re.split(r' [<"]', text)[0] for text in values(said)]
    assert dict(zip(due, bare, strict=True)) == due
    assert due["wide"] != due["narrow"]
    assert due["untagged"].endswith("(invalid)")
    assert due["function"].endswith("(sentry)")


def test_a_register_is_that_of_the_variables_own_frame(stopped):
    names = ["middle::wide", "middle::narrow"]
    said = stopped(*(f"print {name}" for name in names), level="2")
    bounds = [re.search(r",(\w+)-(\w+)\]", text).groups() for text in values(said)]
    assert [int(limit, 16) - int(base, 16) for base, limit in bounds] == [32, 5], said


def test_an_element_acts_as_a_pointer(stopped):
    due = {
        "argv[1]": rf'{POINTER} "one"',
        "*argv@3": rf'{{{POINTER} "/bin/pointers", {POINTER} "one", {POINTER} "two"}}',
        "argv[2][1]": "119 'w'",
        "*argv[1]": "111 'o'",
        "argv[3] == 0": "true",
        "!argv[2]": "false",
        "table[1] == &last": "true",
        "table[1] != table[0]->next": "false",
        "table[1]->number": "2",
        "table": rf"{{{POINTER} <first>, {POINTER} <last>, 0x0}}",
        "words": rf"{{1, {POINTER}, 3}}",
        "last": rf'{{number = 2, next = 0x0, name = {POINTER} "last", word = 7}}',
        "last.word * 6 == 42": "true",
        "sizeof(table)": "48",
        "function": rf"{POINTER} \(sentry\) <puts>",
    }
    commands = ["frame function main", "whatis argv", "whatis table", *(f"print {e}" for e in due)]
    said = stopped(*commands)
    for pattern, text in zip(due.values(), values(said), strict=True):
        assert re.fullmatch(pattern, text), said
    assert (said[1], said[2]) == ("type = char **\n", "type = node *[3]\n")
    assert "Warning" not in said.text


@pytest.mark.parametrize("level", "02")
def test_bounds_are_never_guessed(stopped, level):
    """Each of these has the address of a pointer that is in a register."""
    commands = ["set $copy = whole", "print &whole[0]", "print (char *)(long)part", "print $copy"]
    said = stopped(*commands, "print $copy == whole", "up", "print $c19", level=level)
    *pointers, is_unchanged, register = values(said)
    assert [text.partition(" ")[2] for text in pointers] == ['[bounds unknown] "ext"'] * 3, said
    assert is_unchanged == "true"
    assert register.endswith("(in the innermost frame)")


def test_a_write_by_gdb_takes_the_tag(stopped):
    said = stopped("print first.next", "set var first.next = &first", "print first.next")
    assert ["(invalid)" in text for text in values(said)[:2]] == [False, True], said


def test_a_slot_of_hybrid_code_prints_alike(debug):
    said = debug(["-cslice write TDT+8 1"], "print *slot")
    base, limit = re.search(r"\[rw,(\w+)-(\w+)\]", said[0]).groups()
    assert int(limit, 16) - int(base, 16) == 4, said
