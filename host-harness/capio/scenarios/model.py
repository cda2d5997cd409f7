# SPDX-License-Identifier: BSD-2-Clause
"""What a scenario is. The runner knows no more of one than this."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import RenderableType

from capio.build import Artifacts
from capio.build.executable import Abi
from capio.machine import Config
from capio.manifest import DEFAULT, Manifest
from capio.results import Verdict
from capio.testing import Guest


class Scenario(ABC):
    """Something to try in a fresh guest. A subclass needs only `name`, `summary` and `run`.

    It may set the attributes in its body, or be a dataclass that has them as fields.
    """

    name: str
    """For example "attack/ctrl-to-ims"."""
    summary: str
    """What it tries, in a line."""
    device: str | None = None
    """The device that it is written for, or None if any will do."""
    manifest: str = DEFAULT
    """The one that it runs under, unless the user gives another."""
    programs: Sequence[Path] = ()
    """C files or executables on the host, to put in the guest for `Guest.launch`."""
    abi: Abi = "hybrid"
    """Of those C files and of the guest's own programs. Without a toolchain, "purecap" skips."""
    needs_access_log: bool = False
    """Whether it rests on events that an unmodified QEMU-CHERI does not log."""
    judges_strays: bool = False
    """Whether it may pass with DMA outside the device's memory, which is otherwise a breach."""
    protects: str = ""
    """For an attack: the property that it tests."""
    cost: int = 1
    """Roughly how long it takes, in plain attacks. Shards balance it, and the highest starts first.

    Measured times would differ between machines, and so would the shards.
    """
    steps: int = 0
    """If not 0, it gets a progress bar, which `Guest.report_progress` moves up to this."""

    @property
    def logs(self) -> str:
        """Its folder, within the results."""
        return self.name

    @property
    def replay(self) -> Sequence[str]:
        """Arguments of `capio` that run it again, but for the manifest and the emulator."""
        return "run", self.name

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Why it cannot run under this manifest, if it cannot."""
        return None

    def verdict_without_guest(self, manifest: Manifest) -> Verdict | None:
        """The verdict of one that only reads the manifest. It is then not run."""
        return None

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """The guest that it needs. `config` has the manifest, and the defences that are off."""
        return config

    @abstractmethod
    def run(self, guest: Guest, manifest: Manifest, /) -> Verdict:
        """Try it and judge it."""

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[RenderableType]:
        """Lines or tables for the terminal, below its outcome."""
        return ()
