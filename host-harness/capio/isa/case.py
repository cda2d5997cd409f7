# SPDX-License-Identifier: BSD-2-Clause
"""A few instructions with the state to run them in, and the state that they leave.

The binary records and the memory map are those of guest/tests/baremetal/executor.h.
"""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import IntFlag
from functools import cached_property

from capio.isa.capability import NULL, ROOT, Capability, Perm

CODE_PAGE = 0x10000
ENTRY = CODE_PAGE + 0x800
LANDING = CODE_PAGE + 0x1000
"""A page for branches to aim at. Like the rest of the code, it is full of END."""
DATA_PAGE = 0x20000
GRANULES = 16
DATA = DATA_PAGE + 0x1000 - 16 * GRANULES
"""The memory that a case sets and gets back. It ends with its page, and no page follows."""
END = 0xD4200000  # BRK #0
MAX_CODE = 8

# In the order of the records. The granules of memory are registers too, here.
REGISTERS = (
    *(f"c{n}" for n in range(31)),
    *("csp_el0", "csp_el1", "csp_el2", "rcsp_el0", "ddc_el0", "ddc_el1", "ddc_el2", "rddc_el0"),
    *("ctpidr_el0", "ctpidr_el1", "ctpidrro_el0", "rctpidr_el0", "cid_el0"),
    *("celr_el1", "celr_el2", "cvbar_el1", "pcc"),
    *(f"m{n}" for n in range(GRANULES)),
)
_VECTORS = CODE_PAGE + 0x2000
_DEFAULTS = {
    **dict.fromkeys(("ddc_el0", "ddc_el1", "ddc_el2"), ROOT),
    "cvbar_el1": ROOT.at(_VECTORS),
    "pcc": ROOT.at(ENTRY),
}
_RESULT_WORDS = ("tags", "esr", "far", "spsr", "vector", "page", "stage2_page", "stray")
_CAPABILITY_BYTES = 16 * len(REGISTERS)
_SIMD_BYTES = 32 * 16
RESULT_SIZE = _CAPABILITY_BYTES + _SIMD_BYTES + 8 * len(_RESULT_WORDS)

_FAULTS = {
    0x21: "alignment",
    0x28: "tag",
    0x29: "seal",
    0x2A: "bounds",
    0x2B: "permission",
    0x2C: "page-permission",
}
_MMU_FAULTS = {0: "address size", 1: "translation", 2: "access flag", 3: "mmu permission"}
_CLASSES = {
    0x00: "undefined",
    0x07: "simd trap",
    0x0E: "illegal state",
    0x15: "svc",
    0x18: "system trap",
    0x22: "pc alignment",
    0x26: "sp alignment",
    0x29: "capability trap",
    0x2A: "capability system trap",
    0x3C: "end",
}


class Cctlr(IntFlag):
    """Bits of CCTLR_ELx."""

    TGEN0 = 1 << 0
    DDCBO = 1 << 2
    PCCBO = 1 << 3
    ADRDPB = 1 << 4
    C64E = 1 << 5
    PERMVCT = 1 << 6
    SBL = 1 << 7


class Page(IntFlag):
    """Bits of the data page's descriptor."""

    DEVICE = 1 << 2
    READ_ONLY = 1 << 7
    CDBM = 1 << 59
    STORE_CAPS = 1 << 60
    LOAD_CAPS = 1 << 61
    LOAD_TRAP = 1 << 62


@dataclass(frozen=True)
class Controls:
    """PSTATE and the control registers. The default is EL0 with everything allowed."""

    el: int = 0
    """EL3 runs on CSP_EL0 and DDC_EL0 with its MMU off."""
    spsel: bool = True
    c64: bool = False
    nzcv: int = 0
    cctlr: int = 0
    """For every level."""
    check_sp: bool = False
    top_byte_ignored: bool = False
    page_bits_enabled: bool = True
    page: int = Page.STORE_CAPS | Page.LOAD_CAPS
    stage2_page: int | None = None
    """None turns stage 2 off."""
    hosted: bool = False
    """HCR_EL2.E2H."""
    cen: int = 3
    """CPACR_EL1.CEN."""
    trap_to_el2: bool = False
    chcr: int = 0
    cscr: int = 0
    spsr_el1: int = 0

    def pack(self) -> bytes:
        spsel = self.spsel and self.el in (1, 2)
        spsr = self.nzcv << 28 | self.c64 << 26 | 0x3C0 | self.el << 2 | spsel
        sctlr = 0x34C5_D805 | self.check_sp * 0x18  # MMU and caches on, EL0 may maintain them
        hardware_bits = 0xF * self.page_bits_enabled
        tcr_el1 = 0x80_3519 | self.top_byte_ignored << 37 | 1 << 41 | hardware_bits << 43
        tcr_el2 = 0x3519 | self.top_byte_ignored << 20 | 1 << 24 | hardware_bits << 25
        cptr_el2 = self.trap_to_el2 << 9
        if self.hosted:
            tcr_el2, cptr_el2 = tcr_el1, 3 << 20 | 3 * (not self.trap_to_el2) << 18
        hcr = 1 << 53 | 1 << 31 | self.hosted << 34 | (self.stage2_page is not None)
        return struct.pack(
            "<13Q",
            *(spsr, self.spsr_el1, sctlr, tcr_el1, tcr_el2, 3 << 20 | self.cen << 18, cptr_el2),
            *(hcr, self.cctlr, self.chcr, self.cscr, self.page, self.stage2_page or 0),
        )

    def __repr__(self) -> str:
        changed = (f for f in fields(self) if getattr(self, f.name) != f.default)
        return " ".join(f"{f.name}={getattr(self, f.name):#x}" for f in changed) or "defaults"


@dataclass(frozen=True)
class State:
    """Registers left out are null, but DDC, PCC and the vector base are all-powerful.

    The SIMD registers start with the 128 bits of the first 32 of REGISTERS.
    """

    registers: Mapping[str, Capability] = field(default_factory=dict)
    controls: Controls = Controls()

    def __post_init__(self) -> None:
        if unknown := self.registers.keys() - set(REGISTERS):
            raise ValueError(f"no such register: {', '.join(sorted(unknown))}")

    def __getitem__(self, name: str) -> Capability:
        return self.registers.get(name, _DEFAULTS.get(name, NULL))

    def bank(self, register: str) -> str:
        """The name of the "csp" or the "ddc" that is in use."""
        controls = self.controls
        if not self["pcc"].perms & Perm.EXECUTIVE:
            return f"r{register}_el0"
        return f"{register}_el{controls.el if controls.spsel and controls.el < 3 else 0}"

    @cached_property
    def packed(self) -> bytes:
        values = [self[name] for name in REGISTERS]
        bits = b"".join(struct.pack("<QQ", c.value, c.meta) for c in values)
        tags = sum(c.tag << n for n, c in enumerate(values))
        return bits + struct.pack("<Q", tags) + self.controls.pack()


@dataclass(frozen=True)
class Case:
    """Runs from ENTRY to its first exception, which is END if nothing else comes first."""

    code: Sequence[int]
    state: State

    def pack(self) -> bytes:
        words = [*self.code, *[END] * (MAX_CODE - len(self.code))]
        return self.state.packed + struct.pack(f"<{MAX_CODE}I", *words)


@dataclass(frozen=True)
class FinalState:
    """The state at the exception. `result["pcc"]` is what the exception saved of PCC."""

    record: bytes

    def word(self, name: str) -> int:
        """One of tags, esr, far, spsr, vector, page, stage2_page and stray.

        `stray` is a digest of the data page below DATA, and zero if nothing was written there.
        """
        offset = _CAPABILITY_BYTES + _SIMD_BYTES + 8 * _RESULT_WORDS.index(name)
        return int.from_bytes(self.record[offset : offset + 8], "little")

    def __getitem__(self, name: str) -> Capability:
        index = REGISTERS.index(name)
        value, meta = struct.unpack_from("<QQ", self.record, 16 * index)
        return Capability(value, meta, bool(self.word("tags") >> index & 1))

    def simd(self, n: int) -> int:
        offset = _CAPABILITY_BYTES + 16 * n
        return int.from_bytes(self.record[offset : offset + 16], "little")

    @property
    def nzcv(self) -> int:
        return self.word("spsr") >> 28 & 15

    @property
    def c64(self) -> bool:
        return bool(self.word("spsr") >> 26 & 1)

    @property
    def taken_to(self) -> int:
        """The level that took the exception."""
        return self.word("vector") >> 12

    @property
    def exception(self) -> str:
        """Such as "end", "undefined", "bounds" for a data access or "fetch bounds"."""
        kind, status = self.word("esr") >> 26, self.word("esr") & 0x3F
        if kind not in (0x20, 0x21, 0x24, 0x25):
            return _CLASSES.get(kind, f"class {kind:#x}")
        fault = _FAULTS.get(status) or _MMU_FAULTS.get(status >> 2, f"status {status:#x}")
        return f"fetch {fault}" if kind < 0x24 else fault

    def contents(self) -> dict[str, object]:
        """Everything, by name."""
        return {
            "exception": self.exception,
            **{name: hex(self.word(name)) for name in _RESULT_WORDS[1:]},
            **{name: self[name] for name in REGISTERS},
            **{f"v{n}": hex(self.simd(n)) for n in range(32)},
        }
