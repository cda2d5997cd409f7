# SPDX-License-Identifier: BSD-2-Clause
"""What a run is to measure, and what it must leave out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import msgspec

import capio
from capio import manifest, services
from capio.build import Artifacts, inputs, toolchain
from capio.build.pack import Pack
from capio.evaluation import host, ycsb
from capio.evaluation.model import Settings
from capio.evaluation.subject import PAGES_MANIFEST, Subject
from capio.machine import Emulator, probe

_STOCK_MODERATION = (
    "off in the driver, but this emulator's card may keep interrupts 128 µs apart all the same, "
    "which slows the baseline alone"
)


class Part(StrEnum):
    COUNTS = "counts"
    SAFETY = "safety"
    ECHO = "echo"
    MEMCACHED = "memcached"


def skip_reasons(
    parts: Collection[Part], given: Emulator | None, subject: Subject
) -> dict[Part, str]:
    """Why each of these parts cannot run, here and with the emulator that the user gave."""
    found = {Part.MEMCACHED: ycsb.skip_reason()}
    if lack := subject.lack_of(services.Stack.LWIP):
        found[Part.MEMCACHED] = f"it {lack}"
    if not subject.is_shipped:
        found[Part.SAFETY] = "it compares two builds of the shipped driver"
    if given and not given.has_access_log:
        reason = "it needs the counters of capio's own emulator"
        found |= {Part.COUNTS: reason, Part.SAFETY: reason}
    return {part: why for part in Part if part in parts and (why := found.get(part))}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that decides what a run measures."""

    command: str
    parts: Sequence[Part]
    skipped: dict[Part, str]
    settings: Settings
    artifacts: Artifacts
    program: ycsb.Ycsb | None
    subject: Subject = field(default_factory=Subject)

    def versions(self) -> dict[str, str]:
        ours = {"capio": capio.__version__, "emulator": probe(self.artifacts.qemu).version}
        found = ours | self.artifacts.versions
        if "purecap" in self.subject.abis and not toolchain.absence():
            found = found | self.artifacts.purecap.tools().versions
        return found | (self.program.versions if self.program else {})

    def baseline_settings(self) -> dict[str, str]:
        if probe(self.artifacts.qemu).has_access_log:
            return services.BASELINE_SETTINGS
        return services.BASELINE_SETTINGS | {"interrupt moderation": _STOCK_MODERATION}

    def key(self) -> str:
        """Equal for two runs only if their samples may be mixed."""
        built, subject = self.artifacts, self.subject
        images = [built.base]
        if "purecap" in subject.abis and not subject.driver:
            images = built.images([subject.manifest.device], "purecap")
        return inputs.key(
            msgspec.json.encode([self.parts, self.settings, self.versions(), host.describe()]),
            [inputs.read_file(path) for path in (built.qemu, built.kernel, built.base.initramfs)],
            [inputs.read_tree(image.programs) for image in images],
            Pack(subject.manifest.device.folder).digest,
            msgspec.json.encode([subject.named_manifest, subject.named_driver]),
            inputs.read_tree(Path(capio.__file__).parent, skip=["data"]),
            manifest.load(PAGES_MANIFEST).text,
        )
