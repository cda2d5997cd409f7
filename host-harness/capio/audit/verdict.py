# SPDX-License-Identifier: BSD-2-Clause
"""Holds what a process can do against what a manifest grants."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from capio.audit.authority import Reach, Right, device_reach
from capio.audit.memory import own_memory
from capio.audit.paging import PAGE_SIZE, AddressSpace
from capio.audit.reach import Held, reachable
from capio.audit.snapshot import Snapshot
from capio.audit.spans import Span, Spans
from capio.build.executable import Abi
from capio.isa.capability import Perm
from capio.manifest import DEFAULT_ROLE, Access, Manifest, Slice, dma_grants
from capio.manifest.device import MMIO_WORD
from capio.results.audit import OwnMemory

PADDING, UNNAMED = "(padding)", "(unnamed)"

_Rights = frozenset[Right]

FORBIDDEN = {Perm.SEAL: "Seal", Perm.UNSEAL: "Unseal", Perm.SYSTEM: "System"}


@dataclass(frozen=True, kw_only=True)
class Row:
    """The bytes of one register, or of its repetitions, that are granted and reached alike."""

    region: str
    register: str
    spans: Spans
    granted: frozenset[Right]
    found: frozenset[Right]
    route: str | None
    """How the process gets a capability that gives some of the excess."""
    by_dma: bool = False
    """Whether the role, which cannot write them by the CPU, can have the device do so."""

    @property
    def excess(self) -> frozenset[Right]:
        return self.found - self.granted

    @property
    def missing(self) -> frozenset[Right]:
        return self.granted - self.found


@dataclass(frozen=True, kw_only=True)
class Audit:
    """One process, judged as the holder of one role."""

    role: str
    rows: Sequence[Row]
    """All that is granted or reached, and what the manifest keeps for the kernel by name."""
    hazards: Sequence[str]
    """Excess that is not a matter of device bytes, in sentences."""
    capabilities: int
    """How many distinct ones the process can reach, sealed ones too."""
    abi: Abi | None = None
    """It is "purecap" if no thread has a valid DDC, so that no integer works as a pointer."""
    memory: OwnMemory | None = None
    """This and `abi` are None for an interrupt handler, which is no process."""

    @property
    def excess(self) -> list[Row]:
        return [row for row in self.rows if row.excess]

    @property
    def missing(self) -> list[Row]:
        return [row for row in self.rows if row.missing]

    @property
    def passed(self) -> bool:
        """Whether the process has what the manifest grants: no more, and no less."""
        return not (self.excess or self.missing or self.hazards)


def judge(
    snapshot: Snapshot,
    manifest: Manifest,
    role: str = DEFAULT_ROLE,
    delegated: Sequence[Slice] = (),
) -> Audit:
    """Audit the process in a snapshot. Beside its role's slices it is due those `delegated`."""
    held = reachable(snapshot.registers, snapshot.granules, snapshot.space.pages)
    usable = [one for one in held if not one.capability.otype]
    reaches: dict[str, list[Reach]] = {region: [] for region in manifest.regions}
    for reach in device_reach(snapshot, usable):
        reaches.setdefault(reach.place, []).append(reach)
    steered = [piece for piece in dma_grants(manifest) if piece.role == role.lower()]
    due = replace(manifest, slices=(*manifest.slices, *delegated))
    has_ddc = any(value.tag for name, value in snapshot.registers.items() if "ddc" in name)
    return Audit(
        role=role,
        rows=[
            row
            for place, found in reaches.items()
            for row in _rows(place, found, due, role, _spans(steered, place))
        ],
        hazards=[*forbidden_permissions(usable, FORBIDDEN), *_mapped_tables(snapshot.space)],
        capabilities=len(held),
        abi="hybrid" if has_ddc else "purecap",
        memory=own_memory(snapshot, usable),
    )


def _spans(slices: Iterable[Slice], place: str) -> Spans:
    return Spans((s.start, s.stop) for one in slices if one.region == place for s in one.spans())


def _rows(
    place: str, reaches: Sequence[Reach], manifest: Manifest, role: str, steered: Spans
) -> Iterator[Row]:
    """`steered` excuses no capability: one for those bytes would still be the slicer's mistake."""

    def sliced(*accesses: Access) -> Spans:
        own = (s for s in manifest.slices if s.role == role.lower() and s.access in accesses)
        return _spans(own, place)

    withheld = sliced(Access.KERNEL)
    granted = {Right.READ: sliced(Access.RO, Access.RW), Right.WRITE: sliced(Access.RW)}
    found = {r: Spans((x.start, x.end) for x in reaches if r in x.rights) for r in Right}
    edges = set(_name_edges(manifest, place))
    edges.update(
        *(spans.edges for spans in (withheld, steered, *granted.values(), *found.values()))
    )

    groups: dict[tuple[str, _Rights, _Rights, bool], list[Span]] = defaultdict(list)
    for start, end in pairwise(sorted(edges)):
        may, can = (frozenset(r for r in side if start in side[r]) for side in (granted, found))
        by_dma = start in steered and Right.WRITE not in may | can
        if may or can or by_dma or start in withheld:
            groups[_name(manifest, place, start), may, can, by_dma].append((start, end))

    for (name, may, can, by_dma), spans in groups.items():
        first, excess = spans[0][0], can - may
        culprits = (x for x in reaches if x.start <= first < x.end and x.rights & excess)
        route = next(culprits).held.route if excess else None
        yield Row(
            region=place,
            register=name,
            spans=Spans(spans),
            granted=may,
            found=can,
            route=route,
            by_dma=by_dma,
        )


def _name(manifest: Manifest, place: str, offset: int) -> str:
    if place in manifest.regions and offset >= manifest.regions[place].size:
        return PADDING
    name = manifest.device.name_at(place, offset)
    if name is None:
        return UNNAMED
    alias = manifest.device.resolve(place, offset) != offset
    return name.partition("[")[0] + " alias" * alias


def _name_edges(manifest: Manifest, place: str) -> Iterator[int]:
    """Yield every offset at which `_name` may change."""
    if place not in manifest.regions:
        return
    region = manifest.regions[place]
    yield region.size
    for alias in region.aliases:
        yield from range(alias.offset, alias.offset + alias.size + 1, MMIO_WORD)
    for register in manifest.device.registers.values():
        if register.region == place:
            for start in range(register.offset, region.size, region.entry_size):
                yield from (start, start + register.size * register.count)


def forbidden_permissions(usable: Sequence[Held], names: Mapping[Perm, str]) -> Iterator[str]:
    """Yield a sentence for each of the named permissions that some capability has."""
    for perm, name in names.items():
        if held := next((one for one in usable if one.permits(perm)), None):
            yield f"it holds a capability with the {name} permission, by {held.route}"


def _mapped_tables(space: AddressSpace) -> Iterator[str]:
    for page in space.pages:
        if not space.tables.isdisjoint(range(page.paddr, page.paddr + page.size, PAGE_SIZE)):
            yield f"its page tables are mapped for it, at {page.vaddr:#x}"
            return
