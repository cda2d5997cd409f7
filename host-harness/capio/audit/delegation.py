# SPDX-License-Identifier: BSD-2-Clause
"""Audits a process that holds delegated grants.

The kernel says who holds what, and what each grant was made from. It is not believed that a grant
is due: that is checked here, from the manifest down. What the process reaches is then held against
the grants that are.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from capio.audit import verdict
from capio.audit.paging import PAGE_SIZE
from capio.audit.probe import Auditable, capture
from capio.audit.snapshot import Place, Snapshot
from capio.audit.verdict import Audit
from capio.errors import InputError
from capio.machine import Machine
from capio.manifest import Access, Extent, Manifest, Mapping, Slice
from capio.trace import Grant, Layout, Window

_NO_ROLE = "(no role)"


def inspect(machine: Machine, process: Auditable, role: str | None = None) -> Audit:
    """Audit a process that is busy in user mode. It may hold a `role` beside its grants.

    No grant may be made or revoked meanwhile.
    """
    manifest = machine.config.manifest
    if manifest is None:
        raise InputError("an audit needs a manifest, and this machine has none")
    if role is not None and role.lower() not in manifest.roles:
        raise InputError(f"{manifest.path} has no role called {role}")
    listing = machine.run("cat", "/proc/capio/windows", root=True).check().stdout
    mapped, grants = Layout.parse("", listing).windows, machine.grants()
    return judge(capture(machine, process), manifest, process.pid, grants, mapped, role)


def judge(
    snapshot: Snapshot,
    manifest: Manifest,
    pid: int,
    grants: Sequence[Grant],
    mapped: Collection[Window],
    role: str | None = None,
) -> Audit:
    """`grants` are those of every process, oldest first. `mapped` are the roles' open windows."""
    role = (role or _NO_ROLE).lower()
    grants = [grant for grant in grants if grant.device in (None, manifest.device.name)]
    flaws = _flaws(grants, manifest, mapped)
    own = [grant for grant in grants if grant.pid == pid]
    memory = {
        grant.paddr: Place(
            f"memory {grant.serial}", grant.paddr, grant.size + -grant.size % PAGE_SIZE
        )
        for grant in grants
        if grant.device is None and grant.parent is None
    }

    def place(grant: Grant) -> str:
        piece = memory.get(grant.paddr - grant.offset)
        return piece.name if piece and grant.device is None else grant.region

    due = [
        Slice(f"GRANT_{g.serial}", place(g), g.offset, g.size, g.access, role=role)
        for g in own
        if g.serial not in flaws
    ]
    view = replace(snapshot, places=[*snapshot.places, *memory.values()])
    audit = verdict.judge(view, manifest, role, due)
    hazards = [f"its grant {g.serial} {flaws[g.serial]}" for g in own if g.serial in flaws]
    return replace(audit, hazards=[*audit.hazards, *hazards, *_unreached(due, audit)])


def _flaws(
    grants: Sequence[Grant], manifest: Manifest, mapped: Collection[Window]
) -> dict[int, str]:
    """Why each grant that should not exist should not, by serial."""
    by_serial = {grant.serial: grant for grant in grants}
    extents = {role: manifest.granted(role) for role in manifest.roles}
    flaws: dict[int, str] = {}
    for grant in grants:
        if grant.parent is None:
            if grant.role is None:
                continue
            if not any(_could_come_from(grant, window, manifest) for window in mapped):
                flaws[grant.serial] = f"has outlived role {grant.role}'s window"
            elif not any(_within(grant, extent) for extent in extents.get(grant.role, ())):
                flaws[grant.serial] = f"is in no slice of role {grant.role}"
        elif (parent := by_serial.get(grant.parent)) is None:
            flaws[grant.serial] = f"has outlived its parent, {grant.parent}"
        elif not _within(grant, parent) or _origin(grant) != _origin(parent):
            flaws[grant.serial] = f"is wider than its parent, {parent.serial}"
        elif parent.serial in flaws:
            flaws[grant.serial] = f"descends from {parent.serial}, which should not exist"
    return flaws


def _could_come_from(grant: Grant, window: Window, manifest: Manifest) -> bool:
    """The role may have been mapped again since. Windows of slices get ever higher addresses."""
    same = (grant.device, grant.region, grant.role) == (window.device, window.region, window.role)
    return same and (manifest.mapping is Mapping.PAGES or window.vaddr < grant.vaddr)


def _origin(grant: Grant) -> int:
    return grant.paddr - grant.offset


def _within(grant: Grant, outer: Grant | Extent) -> bool:
    return (
        grant.region == outer.region
        and 0 <= grant.offset - outer.offset <= outer.size - grant.size
        and outer.access in (grant.access, Access.RW)
    )


def _unreached(due: Sequence[Slice], audit: Audit) -> Iterator[str]:
    """Memory that is not reached at all has no rows, so it would not show as missing."""
    for region in sorted({piece.region for piece in due} - {row.region for row in audit.rows}):
        yield f"nothing was found of its grants in {region}"
