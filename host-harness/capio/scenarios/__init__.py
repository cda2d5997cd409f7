# SPDX-License-Identifier: BSD-2-Clause
"""Attacks and workloads, and how each is judged. A pack's Python imports from here."""

from capio.build import Artifacts
from capio.build.executable import Abi
from capio.machine import Config
from capio.manifest import Manifest
from capio.results import Cause, Outcome, Run, Verdict
from capio.scenarios import buggy_server, canaries, dma, echo, irq_echo
from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import (
    GRANTED,
    PAGES,
    UNPADDED,
    AttackScenario,
    Control,
    Property,
    without,
)
from capio.scenarios.attacker import start_attack
from capio.scenarios.blame import blame
from capio.scenarios.catalogue import (
    describe_attacks,
    find_attacks,
    find_scenarios,
    runnable,
    select,
)
from capio.scenarios.controls import run_control
from capio.scenarios.dma import DmaAfterExit, DmaAttack
from capio.scenarios.echo_trace import EchoError, check_trace
from capio.scenarios.execution import run, skip_reason
from capio.scenarios.handover import HandoverData, HandoverDma
from capio.scenarios.hazards import Hazards
from capio.scenarios.holders import Holder, StepError
from capio.scenarios.kinds import Kind, Prefer
from capio.scenarios.loader import import_from
from capio.scenarios.model import Scenario
from capio.scenarios.moves import TamperEvidence, WriteAfterSend, WriteDuringSend
from capio.scenarios.pointers import InspectPointers
from capio.scenarios.purecap_attack import PurecapAttack
from capio.scenarios.revocation import RevocationRace
from capio.scenarios.sweep import Sweep
from capio.scenarios.targeting import Target
from capio.scenarios.wire_attack import WireAttack
from capio.scenarios.wire_judge import ExpectedFault
from capio.testing import Guest
from capio.testing.judge import REFUSAL_STATUS, Attempt, Observations, judge, si_code
from capio.testing.witness import witness

__all__ = [
    "GRANTED",
    "PAGES",
    "REFUSAL_STATUS",
    "UNPADDED",
    "Abi",
    "Artifacts",
    "Attack",
    "AttackScenario",
    "Attempt",
    "Cause",
    "Config",
    "Control",
    "DmaAfterExit",
    "DmaAttack",
    "EchoError",
    "ExpectedFault",
    "Guest",
    "HandoverData",
    "HandoverDma",
    "Hazards",
    "Holder",
    "InspectPointers",
    "Kind",
    "Manifest",
    "Observations",
    "Outcome",
    "Prefer",
    "Property",
    "PurecapAttack",
    "RevocationRace",
    "Run",
    "Scenario",
    "StepError",
    "Sweep",
    "TamperEvidence",
    "Target",
    "Verdict",
    "WireAttack",
    "WriteAfterSend",
    "WriteDuringSend",
    "blame",
    "buggy_server",
    "canaries",
    "check_trace",
    "describe_attacks",
    "dma",
    "echo",
    "find_attacks",
    "find_scenarios",
    "import_from",
    "irq_echo",
    "judge",
    "run",
    "run_control",
    "runnable",
    "select",
    "si_code",
    "skip_reason",
    "start_attack",
    "without",
    "witness",
]
