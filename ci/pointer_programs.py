# SPDX-License-Identifier: BSD-2-Clause
"""Random C programs that move capabilities about, which Csmith's barely do.

A program mixes pointers, unions, struct copies, memcpy, byte loops and uintptr_t. The generator
keeps a model of each byte and each tag, and the program checks itself against that.
"""

import random
import runpy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

PRELUDE = Path(__file__).with_suffix(".h").read_text()
SLOT = 16
FAR = 1 << 24
# The sizes of the arrays that capabilities point into: a global, a local, a VLA and a heap block.
TARGETS = (24, 40, 33, 50)
SLOT_COUNTS = (1, 1, 2, 2, 3, 20)


class NotApplicableError(Exception):
    """The statement would be undefined here, or the model cannot tell its result."""


@dataclass(frozen=True)
class Capability:
    """Its address and base are offsets into one of the targets."""

    target: int
    address: int
    base: int
    length: int


Byte = int | tuple[Capability, int]


@dataclass
class Box:
    """A struct that holds an array of slots."""

    data: list[Byte]
    tags: list[bool]

    def state(self, slot: int) -> tuple[list[Byte], bool]:
        return self.data[slot * SLOT : (slot + 1) * SLOT], self.tags[slot]

    def capability(self, slot: int) -> Capability | None:
        """The one whose bits the slot has, with or without its tag."""
        first, *_ = held = self.state(slot)[0]
        if isinstance(first, int) or held != [(first[0], n) for n in range(SLOT)]:
            return None
        return first[0]

    def tagged(self, slot: int) -> Capability:
        if not self.tags[slot] or not (found := self.capability(slot)):
            raise NotApplicableError
        return found

    def store(self, slot: int, value: Capability) -> None:
        self.data[slot * SLOT : (slot + 1) * SLOT] = [(value, n) for n in range(SLOT)]
        self.tags[slot] = True

    def write(self, at: int, data: list[Byte]) -> None:
        for n, byte in enumerate(data, at):
            # A store that changes no bit may be dropped, and then leaves the tag.
            if self.tags[n // SLOT] and self.data[n] == byte:
                raise NotApplicableError
        for n, byte in enumerate(data, at):
            self.data[n], self.tags[n // SLOT] = byte, False

    def copy(self, at: int, source: "Box", start: int, size: int) -> None:
        """As memmove does."""
        data, tags = source.data[start : start + size], list(source.tags)
        whole = range(-(-at // SLOT), (at + size) // SLOT) if (at - start) % SLOT == 0 else ()
        for slot in whole:
            self.tags[slot] = False
        self.write(at, data)
        for slot in whole:
            self.tags[slot] = tags[slot + (start - at) // SLOT]


Memory = dict[str, Box]


@dataclass(frozen=True)
class Statement:
    text: str
    apply: Callable[[Memory], None]


@dataclass(frozen=True)
class Place:
    box: str
    slot: int
    text: str


@dataclass
class Function:
    """Writes one function of the program. Each method that returns a Statement is one kind."""

    rng: random.Random
    favourite: int
    """The most likely target, so that capabilities often have equal addresses."""
    memory: Memory = field(default_factory=dict)

    def number(self, value: int) -> str:
        """Mostly a constant, since that lets the optimiser do the most."""
        return f"HIDE({value})" if self.rng.random() < 0.06 else str(value)

    def box(self) -> str:
        return self.rng.choice(list(self.memory))

    def place(self) -> Place:
        slot = self.rng.randrange(min(len(self.memory[box := self.box()].tags), 4))
        return Place(box, slot, f"{box}.s[{self.number(slot)}]")

    def span(self, unit: int) -> tuple[str, int, str, int, int]:
        """Two boxes, an offset into each, and a size, all multiples of the unit."""
        to, source = self.box(), self.box()
        sizes = [len(self.memory[box].data) // unit for box in (to, source)]
        size = self.rng.randint(1, min(sizes))
        at, start = (self.rng.randint(0, room - size) * unit for room in sizes)
        return to, at, source, start, size * unit

    def point(self) -> Statement:
        to, target = (
            self.place(),
            self.rng.choice((self.favourite, self.favourite, *range(len(TARGETS)))),
        )
        address = self.rng.choice((0, 8, 16))
        value, text = Capability(target, address, 0, TARGETS[target]), f"t{target} + {address}"
        if self.rng.random() < 0.4:
            value = replace(value, base=address, length=self.rng.randint(1, 8))
            text = f"cheri_bounds_set({text}, {self.number(value.length)})"
        return Statement(f"{to.text}.p = {text};", lambda m: m[to.box].store(to.slot, value))

    def move(self) -> Statement:
        to, source, n = self.place(), self.place(), self.rng.randrange(16)
        value = source.text
        moves: tuple[tuple[str, Callable[[int], int]], ...] = (
            (f"p = {value}.p + {self.number(n)}", lambda a: a + n),
            (f"p = &{value}.p[HIDE({FAR + n}) - {FAR}]", lambda a: a + n),
            (f"p = &{value}.p[HIDE({FAR}) + HIDE({-FAR - n})]", lambda a: a - n),
            (f"u = {value}.u - {self.number(n)}", lambda a: a - n),
            (f"u = {n} + {value}.u", lambda a: a + n),
            (f"u = {value}.u | {n}", lambda a: a | n),
            (f"u = {value}.u ^ {n}", lambda a: a ^ n),
            (f"p = (char *)((uintptr_t){value}.p & ~(size_t){n})", lambda a: a & ~n),
            (f"p = __builtin_align_up({value}.p, 8)", lambda a: (a + 7) & ~7),
        )
        text, change = self.rng.choice(moves)

        def apply(memory: Memory) -> None:
            old = memory[source.box].tagged(source.slot)
            new = replace(old, address=change(old.address))
            if ".p" in text and not all(0 <= c.address - c.base <= c.length for c in (old, new)):
                raise NotApplicableError
            memory[to.box].store(to.slot, new)

        return Statement(f"{to.text}.{text};", apply)

    def write_data(self) -> Statement:
        to, (member, size) = self.place(), self.rng.choice((("b", 1), ("w", 4), ("l", 8)))
        index, value = self.rng.randrange(SLOT // size), self.rng.getrandbits(8 * size)
        text, at = f"{to.text}.{member}[{index}] = {value:#x};", to.slot * SLOT + index * size
        data: list[Byte] = list(value.to_bytes(size, "little"))
        return Statement(text, lambda m: m[to.box].write(at, data))

    def write_integer(self) -> Statement:
        to, value = self.place(), self.rng.randrange(-9, 9)
        data: list[Byte] = list((value % 2**64).to_bytes(SLOT, "little"))
        text = self.rng.choice(("u = {}", "p = (char *)(intptr_t){}")).format(self.number(value))
        return Statement(f"{to.text}.{text};", lambda m: m[to.box].write(to.slot * SLOT, data))

    def fill(self) -> Statement:
        to, at, _, _, size = self.span(self.rng.choice((1, SLOT)))
        byte = self.rng.choice((0, 0xA5))
        text = f"memset((char *)&{to} + {at}, {byte}, {self.number(size)});"
        return Statement(text, lambda m: m[to].write(at, [byte] * size))

    def copy_slot(self) -> Statement:
        to, source, other = self.place(), self.place(), self.place().text
        form = self.rng.choice(
            (
                "{0} = {1};",
                "{0}.p = {1}.p;",
                "{0}.u = (uintptr_t){1}.p;",
                '{0} = ({{ slot t = {1}; expect(__LINE__, "half", t.l[0], {1}.l[0]); t; }});',
                "{0} = pick(1, {2}, {1});",
                "{0}.p = HIDE(1) ? {1}.p : {2}.p;",
                "{0}.p = {1}.p == {2}.p ? {1}.p : HIDE(1) ? {1}.p : 0;",
                "__atomic_exchange_n(&{0}.u, {1}.u, __ATOMIC_RELAXED);",
            )
        )
        return Statement(
            form.format(to.text, source.text, other),
            lambda m: m[to.box].copy(to.slot * SLOT, m[source.box], source.slot * SLOT, SLOT),
        )

    def choose(self) -> Statement:
        to, a, b = self.place(), self.place(), self.place()
        member, equal = self.rng.choice("pu"), self.rng.random() < 0.5

        def apply(memory: Memory) -> None:
            x, y = (memory[one.box].tagged(one.slot) for one in (a, b))
            if x.target != y.target:
                raise NotApplicableError
            memory[to.box].store(to.slot, x if (x.address == y.address) == equal else y)

        x, y = f"{a.text}.{member}", f"{b.text}.{member}"
        text = f"{to.text}.{member} = {x} {'==' if equal else '!='} {y} ? {x} : {y};"
        return Statement(text, apply)

    def copy_box(self) -> Statement:
        n = len(self.memory[to := self.box()].tags)
        source = self.rng.choice([name for name, box in self.memory.items() if len(box.tags) == n])
        form = self.rng.choice(
            ("{0} = {1};", "{0} = pass{2}({1});", "{0} = send{2}({1});", "assign{2}(&{0}, &{1});")
        )
        text = form.format(to, source, n)
        return Statement(text, lambda m: m[to].copy(0, m[source], 0, n * SLOT))

    def call_memcpy(self) -> Statement:
        to, at, source, start, size = self.span(self.rng.choice((1, 8, SLOT, SLOT)))
        name = "memmove" if to == source or self.rng.random() < 0.3 else "memcpy"
        text = f"{name}((char *)&{to} + {at}, (char *)&{source} + {start}, {self.number(size)});"
        return Statement(text, lambda m: m[to].copy(at, m[source], start, size))

    def copy_in_loop(self) -> Statement:
        kind, unit = self.rng.choice((("char", 1), ("word", 8)))
        to, at, source, start, size = self.span(self.rng.choice((unit, SLOT)))

        def apply(memory: Memory) -> None:
            for n in range(0, size, unit):
                memory[to].write(at + n, memory[source].data[start + n : start + n + unit])

        text = (
            f"for (long i = 0, n = {self.number(size // unit)}; i < n; i++) "
            f"(({kind} *)&{to})[{at // unit} + i] = (({kind} *)&{source})[{start // unit} + i];"
        )
        return Statement(text, apply)

    def nest(self) -> Statement:
        body, count = [self.any() for _ in range(self.rng.randint(1, 2))], self.rng.randrange(4)
        start = f"for (long k = {self.number(count)}; k; k--)"
        if count < 2 and self.rng.random() < 0.7:
            start = f"if (HIDE({count}))"

        def apply(memory: Memory) -> None:
            for statement in body * count:
                statement.apply(memory)

        return Statement(f"{start} {{ {' '.join(one.text for one in body)} }}", apply)

    def any(self) -> Statement:
        weights = {
            self.point: 8,
            self.move: 8,
            self.write_data: 2,
            self.write_integer: 1,
            self.fill: 1,
            self.copy_slot: 4,
            self.choose: 12,
            self.copy_box: 3,
            self.call_memcpy: 3,
            self.copy_in_loop: 1,
            self.nest: 4,
        }
        return self.rng.choices(list(weights), list(weights.values()))[0]()

    def check(self, name: str, slot: int) -> str:
        box, text = self.memory[name], f"{name}.s[{slot}]"
        if held := box.capability(slot):
            known = f"{int(box.tags[slot])}, t{held.target}, {held.address}, {held.base}"
            return f"expect_capability(__LINE__, {text}.p, {known}, {held.length});"
        n, checks = self.rng.randrange(SLOT), [("tag", f"cheri_tag_get({text}.p)", 0)]
        if isinstance(byte := box.data[slot * SLOT + n], int):
            checks.append(("byte", f"{text}.b[{n}]", byte))
        return " ".join(f'expect(__LINE__, "{what}", {a}, {b});' for what, a, b in checks)

    def declare(self, name: str) -> str:
        n = self.rng.choice(SLOT_COUNTS)
        form, text = self.rng.choice(
            (
                *[("box{1} {0} = {{ 0 }};", name)] * 4,
                ("static box{1} {0};", name),
                ("box{1} *{0} = calloc(1, sizeof(*{0}));", f"(*{name})"),
            )
        )
        self.memory[text] = Box(list(bytes(n * SLOT)), [False] * n)
        return form.format(name, n)

    def body(self) -> list[str]:
        lines = [
            f"_Alignas(16) char t1[{TARGETS[1]}], t2[HIDE({TARGETS[2]})];",
            f"char *t0 = global, *t3 = aligned_alloc(16, {TARGETS[3]});",
            *(self.declare(name) for name in "abcde"[: self.rng.randint(2, 5)]),
        ]
        for kind in [self.point] * 3 * len(self.memory) + [self.any] * self.rng.randint(10, 60):
            statement = kind()
            trial = {name: Box(box.data[:], box.tags[:]) for name, box in self.memory.items()}
            try:
                statement.apply(trial)
            except NotApplicableError:
                continue
            changed = [
                (name, slot)
                for name, box in trial.items()
                for slot in range(len(box.tags))
                if box.state(slot) != self.memory[name].state(slot)
            ]
            self.memory = trial
            lines.append(statement.text)
            if kind != self.point and self.rng.random() < 0.5:
                lines += [self.check(*slot) for slot in changed[:2]]
        for name, box in self.memory.items():
            lines += [self.check(name, slot) for slot in range(len(box.tags))]
        return lines


def generate(seed: int, functions: int = 12) -> str:
    """A program that prints `ok`, or the line of the first check that fails."""
    rng = random.Random(seed)
    parts = [
        "// ok",
        PRELUDE,
        f"static _Alignas(16) char global[{TARGETS[0]}];",
        *(f"BOX({n})" for n in sorted(set(SLOT_COUNTS))),
    ]
    for n in range(functions):
        parts.append(
            "\n\t".join([f"\nvoid test{n}(void)\n{{", *Function(rng, n % len(TARGETS)).body()])
            + "\n}"
        )
    calls = [f"test{n}();" for n in range(functions)]
    parts.append("\n\t".join(["\nint main(void)\n{", *calls, 'puts("ok");']) + "\n}\n")
    return "\n".join(parts)


def programs(corpus: Path, seeds: Sequence[int]) -> list[Path]:
    """Write those of these seeds. As with Csmith's, the first line has the expected output."""
    corpus.mkdir(parents=True, exist_ok=True)
    paths = [corpus / f"pointers-{seed}.c" for seed in seeds]
    for seed, path in zip(seeds, paths, strict=True):
        path.write_text(generate(seed))
    return paths


if __name__ == "__main__":
    main = runpy.run_path(str(Path(__file__).with_name("csmith.py")))["main"]
    raise SystemExit(main(programs, __doc__))
