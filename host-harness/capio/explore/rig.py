# SPDX-License-Identifier: BSD-2-Clause
"""A guest that is ready for one role's steps: its roles attached, and a canary planted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capio.explore import watch
from capio.explore.steps import CANARY, Steps, as_argument
from capio.explore.surface import Surface
from capio.explore.watch import PAGE_SIZE, Reading, Rules
from capio.machine import Config, Process, ProgramError
from capio.scenarios import canaries
from capio.testing import Guest
from capio.testing.guest import Guests

REPLAYER = "/bin/capio-replay"

_SILENCE_SECONDS = 60
_LATER = "/test/capio-replay"


@dataclass(frozen=True)
class Site:
    """Makes the guests of one exploration."""

    guests: Guests
    surface: Surface
    defences_off: Sequence[str] = ()

    def make(self, directory: Path | None, *programs: Path, fresh: bool = False) -> Guest:
        """One that has yet to boot, for a replay."""
        return self.guests.make(self._config(), programs, directory, fresh=fresh)

    def make_for_trials(self, directory: Path) -> Guest:
        """A batch may keep its emulator from answering for long."""
        config = replace(self._config(), capture=False, silence=_SILENCE_SECONDS)
        return self.guests.make(config, (), directory)

    def _config(self) -> Config:
        return Config(
            manifest=self.surface.manifest,
            admits_unsafe=True,
            defences_off=self.defences_off,
            files={_LATER: self.guests.artifacts.extra(REPLAYER)},
        )


class Rig:
    """Call `attach` for the role, then `attach_others`, and then `watch`."""

    def __init__(self, guest: Guest, surface: Surface) -> None:
        self.guest, self.surface = guest, surface
        guest.run("sysctl", "kernel.panic_on_warn=1", root=True).check()
        holder = guest.start("hold-canaries", canaries.WORD.decode(), root=True, traced=False)
        holder.expect("ready")
        self.addresses = {region.name: region.paddr for region in guest.layout.regions}
        self.addresses[CANARY] = int(holder.stdout.split()[0], 16)
        self.others: dict[str, Process] = {}
        """Each other role that could attach beside this one."""
        self.stubs_pages: set[int] = set()

    def replayer(self, steps: Steps, role: str | None = None) -> list[str]:
        """The command that takes these steps."""
        words = (as_argument(step, self.addresses) for step in steps)
        return [_LATER, self.surface.manifest.device.name, role or self.surface.role, *words]

    def attach(self, argv: Sequence[str], role: str | None = None) -> Process:
        """Start a program, which stops in capio_steps_begin()."""
        process = self.guest.start(*argv, role=role or self.surface.role)
        process.wait_stopped()
        return process

    def attach_others(self, rules: Rules) -> None:
        """Each will do its probe when it is resumed."""
        for role in self.surface.manifest.roles:
            if role != self.surface.role:
                steps = rules.probes[role].steps if role in rules.probes else ()
                try:
                    self.others[role] = self.attach(self.replayer(steps, role), role)
                except ProgramError:
                    continue  # the stub will not have both
        layout = self.guest.layout
        pages = self.guest.dma_pages()
        self.stubs_pages = {page for page in pages if not layout.region_at(page * PAGE_SIZE)}

    def watch(self, rules: Rules, surface: Surface | None = None) -> list[Reading]:
        """Returns the value of each watched register."""
        surface = surface or self.surface
        return watch.start(self.guest, surface, rules, self.addresses, self.stubs_pages)

    def watch_leniently(self, rules: Rules, role: str) -> None:
        """For another role's ordinary work."""
        lenient = Rules(uses_stubs_memory=rules.uses_stubs_memory)
        self.watch(lenient, Surface(self.surface.manifest, role))
