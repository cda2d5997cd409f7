# SPDX-License-Identifier: BSD-2-Clause
"""Finds a manifest, reads it and checks it."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from capio import paths
from capio.manifest import maps, rules
from capio.manifest.device import Device, Region
from capio.manifest.expansion import SliceError, expand
from capio.manifest.model import Acceptance, Manifest, Slice
from capio.manifest.packs import FOLDER, MAP_FILE, find_packs, load_pack
from capio.manifest.reading import ManifestError, Problem, document_of, read_text, unknown, validate
from capio.manifest.tables import ManifestFile, SliceTable

DEFAULT = "e1000e"
_MAX_PROBLEMS = 100


def shipped(device: str | None = None) -> list[str]:
    """Return the names of the manifests that come with capio, for one device or for all."""
    names = sorted(path.stem for path in paths.MANIFESTS.glob("*.toml"))
    return [name for name in names if device is None or load(name).device.name == device]


def load(name_or_path: str | Path, device: Device | None = None) -> Manifest:
    """Load a shipped manifest by its name, or any other by its path.

    Raises ManifestError if it is invalid. Whether it is safe is for `review` to say. If it
    names `device`, no pack is sought.
    """
    path = _locate(name_or_path)
    return from_text(read_text(path), path, device)


def from_text(text: str, path: Path, device: Device | None = None) -> Manifest:
    """Load a manifest that is to be known as `path`. If it names `device`, no pack is sought."""
    return _from_document(document_of(path, text), text, path, device)


def load_any(name_or_path: str | Path) -> Manifest | Device:
    """Load a manifest, or a device's map, which has a name where a manifest has a device."""
    path = _locate(name_or_path)
    text = read_text(path)
    document = document_of(path, text)
    if _is_map(document):
        return maps.from_text(text, path)
    return _from_document(document, text, path)


def _is_map(document: dict[str, Any]) -> bool:
    keys = document.keys()
    return keys.isdisjoint(["device", "slice"]) and not keys.isdisjoint(["name", "queue"])


def _from_document(
    document: dict[str, Any], text: str, path: Path, device: Device | None = None
) -> Manifest:
    if _is_map(document):
        raise ManifestError(path, "it is a device's map; give a manifest, which has device = NAME")
    # Each [[slice]] is checked as it is expanded, so that none is once the manifest is refused.
    problems: list[Problem] = []
    tables = document.pop("slice") if isinstance(document.get("slice"), list) else []
    if (file := validate(document, ManifestFile, problems)) is None:
        raise ManifestError(path, *problems, text=text)
    if device is None or device.name != file.device:
        device = _find_device(file.device, text, path)
    regions = _regions(file, device, problems)
    manifest = Manifest(
        path,
        device,
        file.mapping,
        regions,
        slices=_slices(tables, device, regions, problems),
        text=text,
        iommu=file.iommu,
        accepted=tuple(_acceptances(file, device, problems)),
        users={role: table.user for role, table in file.role.items()},
    )
    if problems := problems or rules.problems(manifest):
        raise ManifestError(path, *problems, text=text)
    return manifest


def _find_device(name: str, text: str, path: Path) -> Device:
    packs = find_packs(path.parent)
    if name not in packs:
        cause = unknown("device", name, sorted(packs))
        cause += f". A map of your own goes in {FOLDER}/{name}/{MAP_FILE}, beside this file"
        raise ManifestError(path, Problem(cause, ("device",)), text=text)
    return load_pack(packs[name])


def _locate(name_or_path: str | Path) -> Path:
    if isinstance(name_or_path, str) and name_or_path.lower() in shipped():
        return paths.MANIFESTS / f"{name_or_path.lower()}.toml"
    path = Path(name_or_path)
    try:
        path.stat()
    except FileNotFoundError:
        names = ", ".join(shipped())
        raise ManifestError(path, f"no such file, nor a shipped manifest ({names})") from None
    except OSError as error:
        raise ManifestError(path, f"cannot be read: {error.strerror}") from None
    return path


def _regions(file: ManifestFile, device: Device, problems: list[Problem]) -> dict[str, Region]:
    regions = dict(device.regions)
    for name, table in file.region.items():
        where = "region", name
        if name not in regions:
            problems.append(Problem(unknown("region", name, regions), where))
        elif regions[name].kind != "dma":
            cause = "the device fixes its size and padding; remove this table"
            problems.append(Problem(f"region {name}: {cause}", where))
        else:
            changes = table.model_dump(exclude_none=True)
            regions[name] = dataclasses.replace(regions[name], **changes)
    return regions


def _slices(
    tables: list[object], device: Device, regions: dict[str, Region], problems: list[Problem]
) -> tuple[Slice, ...]:
    slices: list[Slice] = []
    total, roles = 0, set[str]()
    for index, written in enumerate(tables):
        too_large = total > rules.MAX_SLICES or len(roles) > rules.MAX_ROLES
        if too_large or len(problems) >= _MAX_PROBLEMS:
            break  # it is refused whatever follows
        if (table := validate(written, SliceTable, problems, ("slice", index))) is None:
            continue
        try:
            pieces = expand(table, ("slice", index), device, regions)
        except SliceError as error:
            label = table.name or table.register_ or index + 1
            problems.append(Problem(f"slice {label}: {error}", ("slice", index, error.key)))
        else:
            slices += pieces
            total += sum(piece.count for piece in pieces)
            roles.add(table.role)
    return tuple(slices)


def _acceptances(
    file: ManifestFile, device: Device, problems: list[Problem]
) -> Iterator[Acceptance]:
    for index, table in enumerate(file.accept):
        where = "accept", index
        stray = next((name for name in table.registers if name not in device.registers), None)
        if stray and len(problems) < _MAX_PROBLEMS:
            cause = unknown("register", stray, device.registers)
            problems.append(Problem(f"accept {index + 1}: {cause}", (*where, "registers")))
        for hazard in dict.fromkeys(table.hazard):
            yield Acceptance(hazard, table.reason, table.registers, where)
