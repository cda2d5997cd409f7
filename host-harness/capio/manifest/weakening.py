# SPDX-License-Identifier: BSD-2-Clause
"""Makes a manifest less safe on purpose, as the control of an attack needs it."""

import json
import tomllib
from typing import Any

from capio.errors import InputError
from capio.manifest.device import MMIO_WORD
from capio.manifest.loader import from_text
from capio.manifest.model import Manifest
from capio.manifest.places import touched
from capio.manifest.safety import review

_REASON = "this is a control, in which attacks must succeed"


def weakened_name(
    name: str, *, pages: bool = False, unpadded: bool = False, granted: str | None = None
) -> str:
    """For example "mine-page". `granted` is a register."""
    words = ["page"] * pages + ["unpadded"] * unpadded + [f"{granted}-granted"] * bool(granted)
    return "-".join([name, *map(str.lower, words)])


def weaken(
    manifest: Manifest,
    *,
    pages: bool = False,
    unpadded: bool = False,
    grant: tuple[str, str] | None = None,
) -> Manifest:
    """A copy with a text of its own, which accepts its hazards. `grant` is a role and a register.

    Raises ManifestError if the register cannot be granted.
    """
    if from_text(manifest.text, manifest.path) != manifest:
        raise InputError(f"{manifest.name} is no longer what its file says: save it, and load that")
    document = tomllib.loads(manifest.text.removeprefix("\ufeff"))
    document.pop("accept", None)
    if pages:
        document["mapping"] = "pages"
    if unpadded:
        for table in document.get("region", {}).values():
            table.pop("padding", None)
    if grant:
        document["slice"] = _granting(manifest, document.get("slice", []), *grant)
        if manifest.regions[manifest.device.register(grant[1]).region].kind == "dma":
            document.pop("iommu", None)  # behind it, to write the field would be no breach

    name = weakened_name(
        manifest.name, pages=pages, unpadded=unpadded, granted=grant[1] if grant else None
    )
    path = manifest.path.with_name(f"{name}.toml")
    found = review(from_text(_as_toml(document), path)).findings
    if hazards := list(dict.fromkeys(finding.hazard.value for finding in found)):
        document["accept"] = [{"hazard": hazards, "reason": _REASON}]
    return from_text(_as_toml(document), path)


def _granting(
    manifest: Manifest, tables: list[dict[str, Any]], role: str, register: str
) -> list[dict[str, Any]]:
    """A range that has the register leaves it out. Any other slice of it goes."""
    rivals = {s.where[1]: s for s in manifest.slices if register in touched(manifest, s)}
    kept = []
    for index, table in enumerate(tables):
        if index not in rivals:
            kept.append(table)
        elif rivals[index].piece_of:
            others = table["except"]
            kept.append(
                table | {"except": [register, *([others] if isinstance(others, str) else others)]}
            )
    return [*kept, _place(manifest, register) | {"access": "rw", "role": role}]


def _place(manifest: Manifest, name: str) -> dict[str, Any]:
    """A register of a BAR can be granted only with the rest of its dwords."""
    register = manifest.device.register(name)
    start, stop = register.offset, register.offset + register.size * register.count
    if manifest.regions[register.region].kind == "dma" or not (start | stop) % MMIO_WORD:
        return {"name": name}
    start, stop = start - start % MMIO_WORD, stop + -stop % MMIO_WORD
    place = {"region": register.region, "offset": start, "size": stop - start}
    return {"name": f"dwords.{start:x}", **place}


def _as_toml(document: dict[str, Any]) -> str:
    lines = ["# Derived by `capio controls`, and unsafe on purpose."]
    for key, value in document.items():
        if isinstance(value, list):
            lines += [f"{key} = [", *(f"    {_inline(table)}," for table in value), "]"]
        else:
            lines.append(f"{key} = {_inline(value)}")
    return "\n".join(lines) + "\n"


def _inline(value: object) -> str:
    """A manifest's names, numbers, flags and lists of names are spelt as in JSON."""
    if not isinstance(value, dict):
        return json.dumps(value)
    pairs = (f"{k if k.isalpha() else json.dumps(k)} = {_inline(v)}" for k, v in value.items())
    return f"{{ {', '.join(pairs)} }}"
