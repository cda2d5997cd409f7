# SPDX-License-Identifier: BSD-2-Clause
"""The inputs on which each program is marked.

Their contents are drawn anew for each marking, so no output can be learnt by heart. Their shapes
are fixed, so the luck of the draw does not change a mark.
"""

import html
import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from capio.teaching.lab.checks import Check, asks_the_device, hides, prints, refuses
from capio.teaching.lab.running import MEASURED_STACK_KIB, Arguments

DEVICE = "edu"

# No message of a student's is likely to have these.
_PRIVATE = "#$@^~|"
_LEAKED = re.compile(f"[{re.escape(_PRIVATE)}]|KEY=|swordfish")
_SLOW_NUMBERS = range(12_000_000, 13_000_000)


@dataclass(frozen=True)
class Case:
    """One run. Besides its check, it must end by itself and have no fault."""

    input: str
    """In words that follow "Given"."""
    arguments: Arguments
    check: Check
    is_frugal: bool = False
    """Whether it must take little more memory than the solution."""


def _word(random: Random, length: int, letters: str = string.ascii_lowercase) -> str:
    return "".join(random.choices(letters, k=length))


def _stack(random: Random) -> Iterator[Case]:
    yield Case("the administrator's name", ("root",), prints("ROOT: administrator"))
    yield Case("a name like the administrator's", ("Root",), prints("ROOT: guest"))
    for name in _word(random, 5), _word(random, 15), "root" + _word(random, 3):
        yield Case(f"a name of {len(name)} characters", (name,), prints(f"{name.upper()}: guest"))
    for name in (_word(random, length) for length in (16, 17, 100, 5000)):
        cut = f"{name[:15].upper()}: guest"
        yield Case(f"a name of {len(name):,} characters", (name,), refuses(or_prints=cut))


def _heap(random: Random) -> Iterator[Case]:
    def comment(what: str, *words: str, is_frugal: bool = False) -> Case:
        author, text = _word(random, 6), html.escape(" ".join(words), quote=False)
        return Case(what, (author, *words), prints(f"{author} wrote: {text}"), is_frugal)

    yield comment("plain words", _word(random, 4), _word(random, 7))
    yield comment("all three signs", *(_word(random, 9, "<>&ab") + sign for sign in "<>&"))
    for sign in "<>&":
        yield comment(f"nothing but {sign}", *(sign * random.randint(5, 20) for _ in range(3)))
    little = f"a short comment, and only {MEASURED_STACK_KIB} KiB of stack"
    yield comment(little, f"{_word(random, 2)}<", is_frugal=True)
    yield comment("a very long comment", _word(random, 8000, "&&&x"), *["&" * 1000] * 300)


def _forge(random: Random) -> Iterator[Case]:
    items = [_word(random, random.randint(4, 15)) for _ in range(4)]
    for ticket, item in enumerate(items):
        yield Case("a valid ticket", (str(ticket), *items), prints(f"Here is {item}"))
    yield Case("the ticket of an empty locker", ("3", items[0]), prints("Here is nothing"))
    for ticket in 4, -1, random.randint(5, 99), random.randint(10**5, 10**6), 1 << 32:
        yield Case("a ticket of no locker", (str(ticket), *items), refuses())


def _callback(random: Random) -> Iterator[Case]:
    for word, combine, count in ("sum", sum, 4), ("max", max, 4), ("sum", sum, 1), ("max", max, 3):
        numbers = random.sample(range(1000, 9999), count)
        yield Case("a valid job", (word, *map(str, numbers)), prints(str(combine(numbers))))
    for word, count in ("sum", 5), ("max", 6), ("sum", 200):
        numbers = random.sample(range(1000, 9999, 4), count)  # aligned, as code is
        yield Case(f"{count} numbers", (word, *map(str, numbers)), refuses())


def _leak(random: Random) -> Iterator[Case]:
    long, short, private = _word(random, 31), _word(random, 5), _word(random, 31, _PRIVATE)
    honest = "31", long, "5", short, "3", long
    yield Case("honest requests", honest, prints(f"{long}\n{short}\n{long[:3]}"))
    for length in 33, 10**9:
        yield Case("a length beyond the packet", (str(length), short), hides(_LEAKED))
    yield Case("a text that is too long to keep", ("60", _word(random, 60)), hides(_LEAKED))
    for length in 7, 31:
        what = "a length within the packet but beyond the text"
        yield Case(what, ("31", private, str(length), short), hides(_LEAKED, after=f"{private}\n"))


def _register(random: Random) -> Iterator[Case]:
    for number in random.sample(range(3, 13), 3):
        yield Case("a number", (str(number),), asks_the_device(number))
    # With a small one the device may be ready at the first look, which hides a missing loop.
    for number in random.sample(_SLOW_NUMBERS, 3):
        yield Case(
            "a number that takes the device a while", (str(number),), asks_the_device(number)
        )


EXERCISES: dict[str, Callable[[Random], Iterator[Case]]] = {
    "stack": _stack,
    "heap": _heap,
    "forge": _forge,
    "callback": _callback,
    "leak": _leak,
    "register": _register,
}
"""By the name of the program."""
