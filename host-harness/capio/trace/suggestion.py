# SPDX-License-Identifier: BSD-2-Clause
"""Writes the least manifest that covers what drivers were seen to do."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from capio.errors import InputError
from capio.manifest import DEFAULT_ROLE, Access, Manifest, ManifestError, Mapping, review
from capio.manifest.loader import from_text
from capio.manifest.reading import FORMAT, some
from capio.trace.observation import Need, Observations

_NAME = Path("suggestion.toml")
_WIDTH = 80


def suggest(seen: Observations, ran_under: Sequence[Manifest] = ()) -> Manifest:
    """The manifest, whose `text` is the file. It flags hazards, and accepts none."""
    if not seen.needs:
        name = seen.device.name
        raise InputError(f"no process touched {name}; record a trace while the driver runs")
    try:
        draft = from_text("\n".join(_body(seen, {}, ran_under)), _NAME, seen.device)
    except ManifestError as error:
        cause = error.problems[0].text.partition("; ")[0]
        raise InputError(f"no valid manifest covers these traces: {cause}") from None
    hazards: dict[tuple[str, str], list[str]] = defaultdict(list)
    for finding in review(draft).findings:
        hazards[finding.piece.role, finding.piece.name].append(finding.hazard)
    lines = *_head(draft, ran_under), *_body(seen, hazards, ran_under), ""
    return from_text("\n".join(lines), _NAME, seen.device)


def _head(draft: Manifest, ran_under: Sequence[Manifest]) -> list[str]:
    """Say what the traces cannot show."""
    text = (
        "The least that covers what the driver was seen to do. A trace lacks the driver's own "
        "accesses to rings and buffers, so those are inferred."
    )
    unseen = [
        piece.name
        for wider in ran_under
        for piece in wider.slices
        if piece.access is not Access.KERNEL
        and piece.role in draft.roles
        and wider.regions[piece.region].kind == "dma"
        and draft.access_at(piece.region, piece.offset, role=piece.role)
        not in {piece.access, Access.RW}
    ]
    if not ran_under or any(wider.mapping is Mapping.PAGES for wider in ran_under):
        text += " The use of other fields cannot be ruled out."
    elif unseen:
        text += f" The run also allowed these, which cannot be ruled out: {some(unseen, 32)}."
    return [*textwrap.wrap(text, _WIDTH, initial_indent="# ", subsequent_indent="# "), ""]


def _body(
    seen: Observations, hazards: dict[tuple[str, str], list[str]], ran_under: Sequence[Manifest]
) -> Iterator[str]:
    yield from (f"format = {FORMAT}", f'device = "{seen.device.name}"', *_regions(seen))
    users = {role: user for wider in ran_under for role, user in wider.users.items()}
    for role in sorted(users.keys() & {role for role, _ in seen.needs}):
        yield from ("", f'[role."{role}"]', f"user = {users[role]}")
    order = list(seen.device.regions)

    def position(key: tuple[str, str]) -> tuple[str, int, int]:
        return key[0], order.index(seen.needs[key].region), seen.needs[key].offset

    for role, name in sorted(seen.needs, key=position):
        need = seen.needs[role, name]
        yield from ("", f"# {'; '.join(need.evidence)}")
        if found := hazards.get((role, name)):
            yield f"# HAZARD: {', '.join(found)}. Do without it, or add an [[accept]]."
        yield from ("[[slice]]", f'name = "{name}"', *_place(seen, name, need))
        yield f'access = "{need.access}"'
        if role != DEFAULT_ROLE:
            yield f'role = "{role}"'


def _place(seen: Observations, name: str, need: Need) -> Iterator[str]:
    """Nothing, where the name says it all."""
    register, region = seen.device.registers.get(name), seen.device.regions[need.region]
    if register and register.offset == need.offset and need.entries is None:
        return
    entries = need.entries or range(seen.entries(region.name))
    yield f'region = "{region.name}"'
    yield f"offset = {entries.start * region.entry_size + need.offset:#x}"
    yield f"size = {need.size}"
    if len(entries) > 1:
        yield from (f"count = {len(entries)}", f"stride = {region.entry_size}")


def _regions(seen: Observations) -> Iterator[str]:
    written = [name for (_, name), need in seen.needs.items() if need.access is Access.RW]
    registers = filter(None, map(seen.device.registers.get, written))
    reaches = [register.reach for register in registers if register.reach]
    for name, region in seen.device.regions.items():
        keys = []
        if (entries := seen.entries(name)) != region.entries:
            keys.append(f"entries = {entries}")
        longest = max((reach.bytes for reach in reaches if reach.region == name), default=0)
        if longest > region.entry_size:
            keys.append(f"padding = {longest - region.entry_size:#x}  # as far as a length reaches")
        if keys:
            yield from ("", f"[region.{name}]", *keys)
