# SPDX-License-Identifier: BSD-2-Clause
"""Works out, from outside the guest, all that a process can do to devices.

`capture` takes a `Snapshot` from the emulator. Everything after that is a pure function: `paging`
walks page tables, `reach` follows capabilities, `authority` finds what they allow on
devices, and `verdict` holds that against a manifest. `memory` does the same for the process's own
pages. `compartment` judges an application that shares a driver's address space.
"""

from capio.audit.authority import Right
from capio.audit.compartment import CompartmentAudit, inspect_compartment
from capio.audit.probe import Auditable, capture, require_support
from capio.audit.roles import RoleAudit, inspect, inspect_role
from capio.audit.snapshot import Place, Snapshot
from capio.audit.verdict import Audit, Row, judge

__all__ = [
    "Audit",
    "Auditable",
    "CompartmentAudit",
    "Place",
    "Right",
    "RoleAudit",
    "Row",
    "Snapshot",
    "capture",
    "inspect",
    "inspect_compartment",
    "inspect_role",
    "judge",
    "require_support",
]
