# SPDX-License-Identifier: BSD-2-Clause
"""A driver hands packets to its clients in movable buffers. See ../apps/buffers."""

import random
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from capio.machine import Machine, Process, ProgramError, pool
from capio.manifest import DEFAULT
from capio.scenarios import EchoError, Manifest, Outcome, Scenario, Verdict, dma, echo
from capio.services import card
from capio.testing import GUEST, HOST, packets
from capio.trace import Dma, Trace

from . import holdings, iommu

PORTS = GUEST.port, GUEST.port + 1
REPLY_SECONDS = 10


def driver_role(machine: Machine) -> str:
    role = holdings.driver(machine.config.manifest) if machine.config.manifest else None
    assert role is not None, "see skip_reason()"
    return role


def start(machine: Machine, *arguments: str) -> Process:
    """Start a mode of the program, and wait until it is ready."""
    process = machine.start("buffers", *arguments, role=driver_role(machine))
    process.expect("ready")
    return process


def start_driver(machine: Machine) -> Process:
    return start(machine, "driver", "--address", echo.GUEST_ADDRESS, "--role", driver_role(machine))


def start_client(machine: Machine, port: int) -> Process:
    return start(machine, "echo", "--port", str(port))


def pile_up(machine: Machine, client: Process, frames: Sequence[bytes]) -> list[pool.Buffer]:
    """Stop a client and send it frames. Returns its buffers, or none unless one came for each."""
    client.kill(signal.SIGSTOP)
    client.wait_stopped()
    machine.send(*frames)
    listing = pool.read_until(machine, lambda now: len(now.held_by(client.pid)) == len(frames))
    return listing.held_by(client.pid) if listing else []


class HandoffEvidence(Struct, frozen=True):
    """What was echoed, and where the card found it."""

    packets: int
    seed: int
    transfers_in_buffers: int
    transfers_in_regions: int


@dataclass(frozen=True, kw_only=True)
class Handoff(Scenario):
    """Two clients with no role echo a port each. The DMA log shows whether anything was copied."""

    name: str
    summary: str
    copies: bool
    manifest: str = DEFAULT
    count: int = 600
    seed: int = 1

    def skip_reason(self, manifest: Manifest) -> str | None:
        """To do without a copy, the driver must be able to aim the card."""
        if not self.copies:
            return iommu.lack_of_addresses(manifest) or holdings.lack_of_driver(manifest)
        return holdings.lack_of_driver(manifest)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """A driver that can aim the card needs no copy, and is allowed none."""
        if not machine.emulator.has_access_log:
            return Verdict(Outcome.SKIPPED, "needs events that only capio's emulator logs")
        copies = self.copies and not iommu.addressing_role(manifest)
        return replace(self, copies=copies).judge(machine, manifest)

    def judge(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Catch one packet in a client's hands, echo many, and follow them through the log."""
        try:
            driver = start_driver(machine)
            clients = [start_client(machine, port) for port in PORTS]
            echo.Client(machine, driver).resolve()
            self._catch_one(machine, clients[0])
            mark = machine.mark()
            self._echo(machine, card.window(manifest))
            trace = Trace(machine.events(mark))
            for process in *clients, driver:
                process.terminate().check()
            left = pool.read(machine)
            if left.any_held:
                raise EchoError("buffers are still held, after every member has ended")
            seen = self._follow(machine, trace, {buffer.paddr for buffer in left.buffers})
        except (EchoError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        how = (
            "the card touched no movable buffer"
            if self.copies
            else "each left from the page that it arrived in"
        )
        return Verdict(Outcome.OK, f"{self.count:,} packets intact; {how}", seen)

    def _catch_one(self, machine: Machine, client: Process) -> None:
        frame = packets.udp(HOST, GUEST, dma.CANARY)
        mark = machine.mark()
        held = pile_up(machine, client, [frame])
        if not held or held[0].read(machine) != frame.ljust(pool.BUFFER_SIZE, b"\0"):
            raise EchoError("the client did not get a buffer with its packet and nothing else")
        if held[0].lent:
            raise EchoError("the card can still reach a buffer that a client holds")
        written = {event.paddr for event in Trace(machine.events(mark)).dma(access="write")}
        if not self.copies and held[0].paddr not in written:
            raise EchoError("the client's buffer is not the page that the card wrote")
        client.resume()
        _check_replies(machine, [(GUEST.port, dma.CANARY)])

    def _echo(self, machine: Machine, window: int) -> None:
        generator = random.Random(self.seed)
        sizes = [1, packets.MAX_PAYLOAD]
        sizes += [generator.randint(1, packets.MAX_PAYLOAD) for _ in range(self.count - 2)]
        requests = [(generator.choice(PORTS), generator.randbytes(size)) for size in sizes]
        for first in range(0, self.count, window):
            batch = requests[first : first + window]
            machine.send(*(packets.udp(HOST, GUEST.at(port), payload) for port, payload in batch))
            _check_replies(machine, batch)

    def _follow(self, machine: Machine, trace: Trace, pages: set[int]) -> HandoffEvidence:
        if faults := trace.blocked():
            raise EchoError(f"the log has a {faults[0].fault} fault")
        moved = dma.strays(trace.dma(), dma.own(machine, driver_role(machine)))
        if stray := next((e for e in moved if self.copies or not _is_within(e, pages)), None):
            raise EchoError(f"a DMA {stray.access} reached {stray.paddr:#x}")
        fixed = [e for e in trace.dma() if e.region in ("rx-buffers", "tx-buffers")]
        if not self.copies:
            turns: dict[int, list[str]] = {page: [] for page in pages}
            for event in moved:
                if event.paddr in pages:
                    turns[event.paddr].append(event.access)
            in_turn = [access for page in turns.values() for access in page]
            odd = any(len(page) % 2 for page in turns.values())
            if fixed or odd or in_turn != ["write", "read"] * self.count:
                raise EchoError("not every packet left from the buffer that it arrived in")
        return HandoffEvidence(self.count, self.seed, len(moved), len(fixed))


def _is_within(event: Dma, pages: set[int]) -> bool:
    offset = event.paddr % pool.BUFFER_SIZE
    return event.paddr - offset in pages and offset + (event.size or 1) <= pool.BUFFER_SIZE


def _check_replies(machine: Machine, requests: Sequence[tuple[int, bytes]]) -> None:
    """Each client answers in order, but either may be first."""
    pending = {port: [payload for to, payload in requests if to == port] for port in PORTS}
    for _ in requests:
        if (frame := machine.poll(REPLY_SECONDS)) is None:
            raise EchoError(f"a reply did not come within {REPLY_SECONDS} s")
        problems = {
            port: packets.udp_mismatch(frame, GUEST.at(port), HOST, payloads[0])
            for port, payloads in pending.items()
            if payloads
        }
        if all(problems.values()):
            raise EchoError(f"a reply is wrong: {'; or '.join(map(str, problems.values()))}")
        del pending[next(port for port, problem in problems.items() if not problem)][0]


SCENARIOS = (
    Handoff(
        name="sharing/buffers-no-copy",
        summary="hand packets to two clients in the pages that the card wrote, behind the IOMMU",
        manifest=iommu.MANIFEST,
        copies=False,
    ),
    Handoff(
        name="sharing/buffers-one-copy",
        summary="hand packets to two clients in movable buffers, with one copy each way",
        copies=True,
    ),
)
