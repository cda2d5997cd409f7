# SPDX-License-Identifier: BSD-2-Clause
"""Finds a manifest, reads it and checks it."""

import dataclasses
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from capio import paths
from capio.manifest import rules
from capio.manifest.device import Device, Region, device_names, load_device
from capio.manifest.model import DEFAULT_ROLE, Access, Manifest, Mapping, Slice
from capio.manifest.reading import (
    Flag,
    LowerName,
    ManifestError,
    Number,
    Table,
    UpperName,
    fold_keys,
    one_of,
    parse,
    read_text,
    unknown,
)

DEFAULT = "e1000e"


class _SliceTable(Table):
    name: UpperName
    region: LowerName
    offset: Number
    size: Number
    access: Annotated[Access, one_of(Access)]
    count: Number = 1
    stride: Number = 0
    role: LowerName = DEFAULT_ROLE

    def to_slice(self) -> Slice:
        piece = Slice(**self.model_dump())
        return piece if piece.count > 1 else dataclasses.replace(piece, stride=0)


class _RegionTable(Table):
    entries: Number | None = None
    padding: Number = 0


class _ManifestFile(Table):
    format: Number
    device: LowerName
    mapping: Annotated[Mapping, one_of(Mapping)] = Mapping.SLICES
    iommu: Flag = False
    region: Annotated[dict[str, _RegionTable], BeforeValidator(fold_keys)] = Field(default={})
    slice: tuple[_SliceTable, ...] = ()


def shipped(device: str | None = None) -> list[str]:
    """Return the names of the manifests that come with capio, for one device or for all."""
    names = sorted(path.stem for path in paths.MANIFESTS.glob("*.toml"))
    return [name for name in names if device is None or load(name).device.name == device]


def load(name_or_path: str | Path) -> Manifest:
    """Load a shipped manifest by its name, or any other by its path. Raises ManifestError."""
    path = _locate(name_or_path)
    text = read_text(path)
    file = parse(path, text, _ManifestFile)
    if file.device not in device_names():
        raise ManifestError(path, unknown("device", file.device, device_names()))
    device = load_device(file.device)
    manifest = Manifest(
        path,
        device,
        file.mapping,
        regions=_shape_regions(path, device, file.region),
        slices=tuple(table.to_slice() for table in file.slice),
        text=text,
        iommu=file.iommu,
    )
    if problems := rules.problems(manifest):
        raise ManifestError(path, *problems)
    return manifest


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


def _shape_regions(
    path: Path, device: Device, tables: dict[str, _RegionTable]
) -> dict[str, Region]:
    regions = dict(device.regions)
    for name, table in tables.items():
        if name not in regions:
            raise ManifestError(path, unknown("region", name, regions))
        if regions[name].kind != "dma":
            raise ManifestError(path, f"region {name}: the device fixes its size and padding")
        regions[name] = dataclasses.replace(regions[name], **table.model_dump(exclude_none=True))
    return regions
