# SPDX-License-Identifier: BSD-2-Clause
"""What to change in the manifest or the map, going only by how an exploit works."""

from collections.abc import Iterator

from capio.explore.steps import Call, Write
from capio.explore.surface import Field, Surface
from capio.explore.triage import Exploit
from capio.manifest.device import Hazard
from capio.manifest.model import Mapping
from capio.manifest.reading import some
from capio.results.exploration import Kind

_HAZARDS = {
    Kind.RESET: Hazard.RESET,
    Kind.INTERRUPT: Hazard.INTERRUPTS,
    Kind.STORM: Hazard.INTERRUPTS,
    Kind.CANARY: Hazard.DMA_FORMAT,
}
_ADDRESS_SIZE = 4
_MOST_PADDING = 1 << 20
_NEAR = 1 << 16


def culprits(surface: Surface, exploit: Exploit) -> tuple[Field, ...]:
    """The grants to blame."""
    plain = tuple(field for field in exploit.needs if field not in surface.doorbells)
    if exploit.effect.shape == "overrun":
        plain = tuple(field for field in plain if field.size > 1) or plain
    return exploit.unusual or plain or exploit.needs


def _hazard(surface: Surface, exploit: Exploit, field: Field) -> Hazard:
    """A guess at the one that a culprit has."""
    effect, writes = exploit.effect, [s for s in exploit.steps if surface.field_of(s) is field]
    if _is_others(surface, field):
        return Hazard.SHARED_QUEUE
    if not any(isinstance(step, Write) for step in writes) and field.is_mmio:
        return Hazard.READ_EFFECT
    if effect.kind is not Kind.DMA:
        return _HAZARDS.get(effect.kind, Hazard.CONFIGURATION)
    address = effect.stray.address if effect.stray else 0
    aims = any(s.base or _points(s.value, address) for s in writes if isinstance(s, Write))
    if aims and field.size >= _ADDRESS_SIZE:
        return Hazard.DMA_ADDRESS
    return Hazard.DMA_LENGTH if effect.shape == "overrun" else Hazard.DMA_FORMAT


def advise(surface: Surface, exploit: Exploit) -> Iterator[str]:
    effect, blamed = exploit.effect, culprits(surface, exploit)
    names, manifest = some(field.name for field in blamed), surface.manifest
    if any(isinstance(step, Call) for step in exploit.steps):
        yield "In the stub, check the arguments of that call."
    if effect.kind in (Kind.ABORT, Kind.HANG):
        yield "The fault is the model's or the stub's. A real device may do something else."
    if not blamed:
        return
    reach = _reach(surface, exploit)
    if manifest.mapping is Mapping.PAGES:
        yield 'In the manifest, set mapping = "slices".'
    elif any(_is_others(surface, field) for field in blamed):
        yield f"In the manifest, give {names} to the role that has the rest of its queue."
        return
    elif reach:
        padding = reach - manifest.regions[effect.region].entry_size
        yield (
            f"In the manifest, give [region.{effect.region}] a padding of at least {padding:#x}, "
            f'or make {names} "kernel".'
        )
    else:
        which = "one of " * (len(blamed) > 1)
        yield f'In the manifest, make {which}{names} "kernel".'
    reaches = f", with a reach of {reach:,} bytes in {effect.region}" * bool(reach)
    for field in blamed:
        needed = _hazard(surface, exploit, field)
        yield f'If the map gives {field.name} no hazard, add one. It acts like "{needed}"{reaches}.'


def _reach(surface: Surface, exploit: Exploit) -> int:
    """The most that a length can make the device read, if that is all there is to an overrun."""
    stray, blamed = exploit.effect.stray, culprits(surface, exploit)
    if exploit.effect.shape != "overrun" or not stray or stray.write or len(blamed) != 1:
        return 0
    reach = (1 << 8 * blamed[0].size) - 1
    writes = (s for s in exploit.steps if isinstance(s, Write) and surface.field_of(s) in blamed)
    is_in_bytes = any(step.value & reach == stray.size for step in writes)
    return reach if is_in_bytes and reach < _MOST_PADDING and not blamed[0].is_mmio else 0


def _is_others(surface: Surface, field: Field) -> bool:
    queues = surface.manifest.device.queues
    return any(field.name in q.doorbells for q in queues if q not in surface.queues)


def _points(value: int, address: int) -> bool:
    """Whether DMA went where a value says, as the low or the high half of an address."""
    return address - value in range(-_NEAR, _NEAR) or bool(value and address >> 32 == value)
