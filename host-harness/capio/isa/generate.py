# SPDX-License-Identifier: BSD-2-Clause
"""Seeded random cases.

Uniform bits would nearly all end in a tag fault. So instructions use only a few registers, those
hold capabilities that have to do with each other and with the data, and numbers gather at edges.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random

from capio.isa.capability import ALL_PERMS, ROOT, WORD, Capability, Perm
from capio.isa.case import (
    CODE_PAGE,
    DATA,
    ENTRY,
    GRANULES,
    LANDING,
    REGISTERS,
    Case,
    Controls,
    Page,
    State,
)
from capio.isa.encodings import BRANCHES, ENCODINGS, SYSTEM_REGISTERS, Encoding, system_register

# Beside a few plain ones, each register that some instruction treats specially.
USED = (0, 1, 2, 3, 4, 5, 28, 29, 30, 31)

_REGISTER_FIELD = re.compile(r"[CRV]([dnmst]|t2)")
_OTYPES = (1, 2, 3, 4, 5, 0x7FFF)
# A case must not read the clock, nor take away the vectors through which it ends.
_SYSTEM_REGISTERS = [name for name in SYSTEM_REGISTERS if name != "cntvct_el0"]
_CASES_PER_STATE = 16
_VARIED = [
    *(f"c{n}" for n in USED if n != 31),
    *(name for name in REGISTERS[31:] if name not in ("cvbar_el1", "pcc", "celr_el1")),
]


def is_predictable(name: str, f: dict[str, int]) -> bool:
    """False where registers overlap so that the architecture allows several outcomes."""
    data = [f[key] for key in ("Ct", "Ct2", "Rt", "Rt2") if key in f]
    base = f.get("Rn", 31)
    if name.startswith("LD") and "Vt2" in f:
        return f["Vt"] != f["Vt2"]
    if name.startswith("LD") and len(set(data)) < len(data):
        return False
    if name.endswith(("_WB", "W_C")):
        return base == 31 or base not in data
    if name.startswith(("STX", "STLX")):
        return f["Rs"] not in data and (base == 31 or f["Rs"] != base)
    return (name, f.get("Cn")) != ("BLR_CI_C", 30) and (name, data) != ("LDPBLR_C_C_C", [30])


def _jumps_to_itself(name: str, word: int, state: State) -> bool:
    """Under CCTLR.PCCBO, small numbers are offsets into the code."""
    if name not in ("BR", "BLR", "RET"):
        return False
    register = word >> 5 & 31
    offset = state[f"c{register}"].value if register < 31 else 0
    return (state["pcc"].bounds[0] + offset) % (1 << 56) == ENTRY


class Generator:
    """The same seed gives the same cases."""

    def __init__(self, seed: int, *, unprivileged: bool = False) -> None:
        self._random = Random(seed)
        self._unprivileged = unprivileged

    def cases(self, names: Sequence[str] = tuple(ENCODINGS), longest: int = 4) -> Iterator[Case]:
        """Endless cases of the named instructions. A branch comes only first, so none loops."""
        straight = [name for name in names if name not in BRANCHES]
        while True:
            state = self.state()
            for _ in range(_CASES_PER_STATE):
                more = self._random.randrange(longest) if straight and self._chance(2) else 0
                chosen = [self._random.choice(names), *self._random.choices(straight, k=more)]
                code = [self.instruction(ENCODINGS[name]) for name in chosen]
                if not _jumps_to_itself(chosen[0], code[0], state):
                    yield Case(code, state)

    def instruction(self, encoding: Encoding) -> int:
        while True:
            fields = {
                name: self._field(name, width) for name, (_, width) in encoding.fields.items()
            }
            if "CRn" in fields:
                register = self._random.choice(_SYSTEM_REGISTERS)
                if register == "cvbar_el1" and encoding.name.startswith("MSR"):
                    continue
                fields |= system_register(register)
            if fields.get("imm26") != 0 and is_predictable(encoding.name, fields):
                return encoding(**fields)

    def state(self) -> State:
        registers = {name: self._capability() for name in _VARIED}
        for name in ("ddc_el0", "ddc_el1", "ddc_el2", "rddc_el0"):
            if not self._chance(3):
                registers[name] = self._pointer() if self._chance(2) else self._wide_data()
        registers |= {"pcc": self._pcc(), "celr_el1": self._code()}
        if self._chance(4):
            otype = self._random.choice(_OTYPES)
            registers["c1"] = self._code().sealed(otype)
            registers["c2"] = self._pointer().without(Perm.EXECUTE).sealed(otype)
        return State(registers, self._controls())

    def _chance(self, one_in: int) -> bool:
        return self._random.random() * one_in < 1

    def _field(self, name: str, width: int) -> int:
        if _REGISTER_FIELD.fullmatch(name):
            return self._random.choice(USED)
        if name in ("pair_s", "pair_t"):
            return self._random.choice(USED) // 2
        if width > 6 and not self._chance(4):
            return self._random.choice((0, 0, 0, 1, 2, 3, 8, 16, -1, -2, -16))
        return self._random.getrandbits(width)

    def _controls(self) -> Controls:
        chance, bits = self._chance, self._random.getrandbits
        page = Page.STORE_CAPS | Page.LOAD_CAPS
        return Controls(
            el=0 if self._unprivileged else self._random.choice((0, 0, 0, 1, 1, 2)),
            spsel=not chance(4),
            c64=chance(2),
            nzcv=bits(4),
            cctlr=bits(8) if chance(2) else 0,
            check_sp=chance(4),
            top_byte_ignored=chance(4),
            page_bits_enabled=not chance(32),
            page=bits(4) << 59 | chance(4) * Page.READ_ONLY if chance(6) else page,
            cen=1 if chance(32) else 3,
            chcr=chance(16),
            cscr=chance(16),
            spsr_el1=0x3C0 | bits(1) << 26 | self._random.choice((0, 4, 5)),
        )

    def _perms(self) -> int:
        if self._chance(8):
            return self._random.getrandbits(18)
        if self._chance(3):
            return ALL_PERMS & ~int(self._random.choice(list(Perm)))
        return ALL_PERMS

    def _number(self) -> int:
        """Small, or next to a power of two, or anything."""
        kind = self._random.randrange(4)
        if kind == 0:
            return self._random.getrandbits(self._random.randint(1, 64))
        if kind == 1:
            near = (1 << self._random.randrange(64)) + self._random.randint(-2, 2)
            return near * self._random.choice((1, 1, -1)) % WORD
        return self._random.choice((0, 0, 1, 2, 4, 8, 16, 32, 64, WORD - 1, WORD - 16))

    def _data_address(self) -> int:
        step = self._random.choice((1, 8, 16, 16, 16, 32, 64))
        return DATA + self._random.randrange(0, 16 * GRANULES, step)

    def _pointer(self) -> Capability:
        """Bounds within the data, and an address in or near them."""
        base = DATA if self._chance(2) else self._data_address()
        length = self._random.choice((0, 1, 4, 15, 16, 17, 32, 64, 64, 128, 256, 256, 256))
        address = self._data_address() if self._chance(2) else base
        return Capability.over(base, length, self._perms()).at(address)

    def _wide_data(self) -> Capability:
        length = self._random.choice((1 << 20, 1 << 47, WORD))
        return Capability.over(0, length, self._perms())

    def _code(self) -> Capability:
        """Something to branch to."""
        base, length = self._random.choice(((LANDING, 0x1000), (LANDING, 0x44), (0, WORD)))
        address = LANDING + self._random.choice((0, 0, 1, 2, 0x40, 0x41, 0x44))
        return Capability.over(base, length, self._perms()).at(address)

    def _pcc(self) -> Capability:
        base, length = self._random.choice(
            ((0, WORD), (0, 1 << 47), (CODE_PAGE, 0x2000), (ENTRY - 0x20, 0x60), (ENTRY, 0x0E))
        )
        optional = (Perm.EXECUTIVE, Perm.SYSTEM, Perm.LOAD, Perm.LOAD_CAP, Perm.MUTABLE_LOAD)
        missing = sum(perm for perm in optional if self._chance(6))
        return Capability.over(base, length).without(missing).at(ENTRY)

    def _anywhere(self) -> Capability:
        """Any bounds, with an address anywhere that they allow."""
        base = self._number() % (1 << 55) | self._chance(4) * (WORD - (1 << 55))
        whole = Capability.over(base, min(self._number(), WORD - base), self._perms())
        low, high = whole.bounds
        moved = whole.at(self._random.choice((low, high)) + self._number())
        return moved if moved.bounds == whole.bounds else whole

    def _capability(self) -> Capability:
        kind = self._random.randrange(20)
        if kind < 3:
            return Capability(self._number())
        if kind < 6:
            return Capability(self._data_address())
        if kind < 7:  # only privileged code could have made this one
            noise = Capability(self._number(), self._random.getrandbits(64), True)
            return noise.untagged() if self._unprivileged else noise.sealed(0)
        if kind < 9:  # a sealing key
            key = Capability.over(0, self._random.choice((5, 0x8000, 0x10000)), self._perms())
            c = key.at(self._random.choice((*_OTYPES, 0, 0x8000)))
        elif kind < 10:
            c = ROOT.at(self._data_address() if self._chance(2) else self._number())
        else:
            c = self._code() if kind < 12 else self._anywhere() if kind < 14 else self._pointer()
        if self._chance(6):
            c = c.sealed(self._random.choice(_OTYPES))
        if self._chance(16):
            c = c.at(c.value ^ self._random.getrandbits(8) << 56)
        return c.untagged() if self._chance(10) else c
