# SPDX-License-Identifier: BSD-2-Clause
"""The paper's attack as the paper has it: an index out of bounds, in pure-capability C."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from capio.machine import Machine, Process
from capio.scenarios import Attack, Guest, Manifest, Target

_PROGRAM = Path(__file__).with_name("purecap") / "ctrl-to-ims.c"


class CtrlToIms(Attack):
    """Its offset is in its source, so it can start from nowhere but CTRL."""

    programs = (_PROGRAM,)
    abi = "purecap"

    def variants(self, manifest: Manifest) -> Iterator[tuple[Attack, Sequence[str]]]:
        yield self, manifest.roles

    def aim(self, manifest: Manifest) -> Target | None:
        aim, ctrl = super().aim(manifest), manifest.device.register("CTRL")
        is_at_ctrl = aim and (aim.start.region, aim.start.offset) == (ctrl.region, ctrl.offset)
        return aim if is_at_ctrl else None

    def skip_reason(self, manifest: Manifest) -> str | None:
        lacking = "starts from a writable slice of CTRL, which the manifest lacks"
        return None if self.aim(manifest) else lacking

    def start_attacker(self, machine: Machine, manifest: Manifest, aim: Target) -> Process:
        assert isinstance(machine, Guest)
        role = aim.start.role
        return machine.start(machine.path_of(_PROGRAM), role, aim.start.name, role=role, hold=True)


FAMILY = "Pure-capability C"
SCENARIOS = (
    CtrlToIms(
        name="purecap/ctrl-to-ims",
        summary="index the pointer to CTRL as far as IMS",
        manifest="e1000e-paper",
        function="",
        register="IMS",
        value=0x40,
        start=("CTRL",),
        defence="slice bounds",
        fault="bounds",
    ),
)
