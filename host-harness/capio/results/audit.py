# SPDX-License-Identifier: BSD-2-Clause
"""The audit of one role, as audit.json has it. docs/reference/audit.md describes each key."""

from msgspec import Struct

from capio.manifest.reading import some
from capio.text import counted

AUDIT_FILE = "audit.json"
LOG_FOLDER = "audit-logs"


class Range(Struct, frozen=True):
    offset: int
    size: int


class AuditRow(Struct, frozen=True, kw_only=True):
    """A line of a role's table."""

    region: str
    register: str
    granted: list[str]
    found: list[str]
    excess: list[str]
    missing: list[str]
    by_dma: list[str] = []
    """The rights among `granted` and `found` that the role has only through the device."""
    route: str | None
    ranges: list[Range]


class Share(Struct, frozen=True):
    """Of the bytes that are mapped with some right, those on which a capability gives it too."""

    reached: int
    mapped: int

    def __str__(self) -> str:
        # It is rounded down, so that 100% is every byte.
        part = f" ({100 * self.reached // self.mapped}%)" if self.mapped else ""
        return f"{self.reached:,} of {self.mapped:,} bytes{part}"


class Wide(Struct, frozen=True, kw_only=True):
    """One of the capabilities with the widest bounds."""

    size: int
    rights: list[str]
    route: str

    def __str__(self) -> str:
        return f"{counted(self.size, 'byte')} ({', '.join(self.rights)}), by {self.route}"


class OwnMemory(Struct, frozen=True):
    """How much of the process's memory, apart from any device's, its registers lead to."""

    read: Share
    write: Share
    execute: Share
    widest: list[Wide]

    @property
    def shares(self) -> dict[str, Share]:
        return {"readable": self.read, "writable": self.write, "executable": self.execute}


class Role(Struct, frozen=True, kw_only=True):
    """One of `roles`."""

    role: str
    command: str = ""
    passed: bool
    failure: str = ""
    """How the testbed failed. If no `command` was audited, that was before any verdict."""
    folder: str = ""
    traced: bool | None = None
    events: int | None = None
    seconds: float = 0
    boot_seconds: float | None = None
    capabilities: int = 0
    excess_bytes: int = 0
    missing_bytes: int = 0
    hazards: list[str] = []
    abi: str | None = None
    memory: OwnMemory | None = None
    """This and `abi` are None for an interrupt handler, and in the files of capio 0.1."""
    rows: list[AuditRow] = []

    @property
    def findings(self) -> list[str]:
        """How the process differs from its grant."""
        excess = some(row.register for row in self.rows if row.excess)
        missing = some(row.register for row in self.rows if row.missing)
        found = [f"it reaches {counted(self.excess_bytes, 'byte')} beyond its grant, in {excess}"]
        found *= bool(self.excess_bytes)
        if self.missing_bytes:
            found.append(f"it lacks {counted(self.missing_bytes, 'granted byte')}, in {missing}")
        return found + self.hazards

    @property
    def reason(self) -> str:
        """The findings in a sentence, or that there is none."""
        return "; ".join(self.findings) or "by the CPU it reaches its grant, and nothing else"
