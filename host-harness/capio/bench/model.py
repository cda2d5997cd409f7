# SPDX-License-Identifier: BSD-2-Clause
"""A benchmark, its variants, and the ratios that are asked of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal, TypeAlias

from capio import manifest
from capio.bench.measures import Measure
from capio.build import Artifacts
from capio.machine import Config


class Build(StrEnum):
    """An emulator, and the kernel that it runs."""

    OURS = "ours"
    PLAIN = "plain"
    """Unpatched QEMU and Linux."""
    OURS_AS_PLAIN = "ours without Morello"
    """Our emulator, with the plain CPU and kernel. Against it, ours shows what Morello costs."""
    OTHER = "other"
    """The user's QEMU-CHERI, with our guest."""


Builds: TypeAlias = Mapping[Build, Artifacts]
Sampler: TypeAlias = Callable[[Builds, int, Path], dict[str, list[float]]]
"""Takes the number of rounds and a folder for logs too. Gives the figures by name."""


def with_slicer(policy: str = manifest.DEFAULT) -> Config:
    """A guest that has a manifest, and so the slicer and the card, and records nothing."""
    return Config(manifest=manifest.load(policy), log_level="none", capture=False)


@dataclass(frozen=True)
class Variant:
    build: Build
    config: Config
    measure: Measure


@dataclass(frozen=True)
class Comparison:
    """The ratio of one variant's figure to another's."""

    variant: str
    to: str
    at_most: float | None = None
    at_least: float | None = None


@dataclass(frozen=True)
class Benchmark:
    name: str
    summary: str
    variants: Mapping[str, Variant]
    comparisons: list[Comparison] = field(default_factory=list)
    unit: Literal["s", "MiB", "% of a core", "millions"] = "s"
    fresh: bool = False
    """Whether each sample needs a guest that has just booted."""
    sampler: Sampler | None = None
    """In place of variants, for a benchmark that is not of one guest."""
    needs_toolchain: bool = False
