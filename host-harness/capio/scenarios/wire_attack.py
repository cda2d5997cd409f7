# SPDX-License-Identifier: BSD-2-Clause
"""An attack by one frame from the wire, on a server that is pure-capability or else hybrid."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from capio import services
from capio.build import Artifacts
from capio.build.executable import Abi
from capio.machine import Config, ProgramError
from capio.manifest import Manifest
from capio.results import Outcome, Verdict
from capio.scenarios import buggy_server
from capio.scenarios.attack_scenario import HYBRID, AttackScenario, Control
from capio.scenarios.buggy_server import BuggyServer, Request
from capio.scenarios.purecap_attack import quoted
from capio.scenarios.wire_judge import ExpectedFault, WireObservations, judge
from capio.services import Stack, card
from capio.testing import Guest
from capio.testing.witness import exit_status
from capio.trace import Trace

_INSTRUCTION = 4


@dataclass(frozen=True, kw_only=True)
class WireAttack(AttackScenario):
    """A benign frame must get its answer. Then the hostile one must end the server, in silence."""

    expected: ExpectedFault
    abi: Abi = "purecap"
    control: Control = HYBRID

    @abstractmethod
    def check_benign(self, server: BuggyServer) -> bool:
        """Whether the code with the bug does its job, on a request that is in order."""

    @abstractmethod
    def exploit(self, server: BuggyServer) -> Request:
        """The attacker is assumed to know every address, as if none were random."""

    @abstractmethod
    def harm(self, server: BuggyServer, replies: Sequence[bytes], trace: Trace) -> str | None:
        """What the frames and the events after the exploit show that the attacker gained."""

    def skip_reason(self, manifest: Manifest) -> str | None:
        lack = services.lack_of(Stack.RAW, manifest) or card.lack_of_role(manifest)
        if not lack and not buggy_server.monitored(manifest):
            return "needs a role that has a slice of 4 aligned bytes or more"
        return lack

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        assert config.manifest is not None
        path = f"/bin/{buggy_server.PROGRAM}"
        return replace(
            config,
            abi=self.abi,
            files={path: artifacts.extra(path, config.manifest.device, self.abi)},
        )

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        try:
            server = BuggyServer(guest, manifest)
            if not self.check_benign(server):
                raise ProgramError("the server's answer to a benign frame is wrong")
        except ProgramError as error:
            return Verdict(Outcome.FAILED, str(error))
        verdict = judge(self._observe(server))
        server.process.kill()
        if problem := server.process.wrong_abi(self.abi):
            return replace(verdict, outcome=Outcome.FAILED, reason=problem)
        return verdict

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[str]:
        seen = verdict.evidence
        return quoted(seen.source if isinstance(seen, WireObservations) else None)

    def _observe(self, server: BuggyServer) -> WireObservations:
        exploit, mark = self.exploit(server), server.guest.mark()
        replies = server.send(exploit)
        trace, end = Trace(server.guest.events(mark)), server.process.result
        # A fault in memcpy(), which makes no call, is placed by the link register.
        stack = [end.pc, (end.lr or 0) - _INSTRUCTION] if end and end.pc else []
        code = server.executable.function(self.expected.function)
        return WireObservations(
            expected=self.expected,
            harm=self.harm(server, replies, trace),
            replies=tuple(frame.hex() for frame in replies),
            faults=tuple(trace.blocked()),
            ending=exit_status(end) if end else None,
            in_function=any(address in code for address in stack),
            source=server.executable.line_in(buggy_server.SOURCE, stack) if stack else None,
        )
