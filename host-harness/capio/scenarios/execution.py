# SPDX-License-Identifier: BSD-2-Clause
"""Runs one scenario, in a guest of its own."""

import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from capio.build import Artifacts, toolchain
from capio.build.executable import SOURCE_SUFFIXES, Abi
from capio.errors import TestbedError
from capio.machine import Config, Snapshots, probe
from capio.manifest import Manifest
from capio.manifest.packs import is_shipped
from capio.results import FindingInterrupt, Outcome, Run, Verdict
from capio.scenarios.loader import DeclarationError, blaming
from capio.scenarios.model import Scenario
from capio.testing import Guest
from capio.testing.errors import is_wrong_result
from capio.testing.explanation import with_crashes
from capio.testing.guest import Guests


def skip_reason(scenario: Scenario, manifest: Manifest) -> str | None:
    """Why it cannot run under this manifest, if it cannot."""
    if scenario.device not in (None, manifest.device.name):
        return f"needs a manifest for {scenario.device}, not {manifest.device.name}"
    with blaming(manifest.device.folder):
        return scenario.skip_reason(manifest)


def run(
    scenario: Scenario,
    manifest: Manifest,
    artifacts: Artifacts,
    directory: Path,
    defences_off: Sequence[str] = (),
    snapshots: Snapshots | None = None,
    cpus: int = 1,
    *,
    abi: Abi = "hybrid",
    progress: Callable[[int], None] | None = None,
    interrupt: threading.Event | None = None,
) -> Run:
    """Boot, try and judge, with the logs in `directory`. A testbed failure is an `error`.

    The guest has `cpus`, or more if the scenario needs them. It is pure-capability if `abi` or the
    scenario says so. Setting `interrupt` is like Ctrl-C.
    """
    reason = skip_reason(scenario, manifest)
    if not reason and scenario.needs_access_log and not probe(artifacts.qemu).has_access_log:
        reason = "needs events that only capio's emulator logs"
    if not reason and scenario.abi == "purecap":
        reason = artifacts.lack_of_purecap(manifest.device)
        if not reason and any(path.suffix in SOURCE_SUFFIXES for path in scenario.programs):
            reason = toolchain.absence()
    if reason:
        return Run(scenario.name, Verdict(Outcome.SKIPPED, reason), manifest=manifest)

    if verdict := scenario.verdict_without_guest(manifest):
        return Run(scenario.name, verdict, manifest=manifest)

    abi = scenario.abi if abi == "hybrid" else abi
    with blaming(manifest.device.folder):
        config = Config(manifest=manifest, abi=abi, defences_off=defences_off)
        config = scenario.configure(config, artifacts)
    config = replace(config, cpus=max(config.cpus, cpus))
    with ExitStack() as stack:
        builds = directory
        if scenario.programs:
            builds = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        guests = Guests(artifacts, builds, snapshots, interrupt)
        guest = guests.make(config, scenario.programs, directory)
        guest.report_progress = progress or guest.report_progress
        with blaming(manifest.device.folder):
            return _execute(scenario, manifest, guest)


def _execute(scenario: Scenario, manifest: Manifest, guest: Guest) -> Run:
    """A finding stands, whatever fails after it. Other verdicts rest on a guest that ended well."""
    started, verdict = time.monotonic(), None

    def result(verdict: Verdict, failure: str = "") -> Run:
        return Run(
            scenario.name,
            _with_warning(verdict, guest),
            seconds=time.monotonic() - started,
            boot_seconds=guest.boot_seconds or None,
            origin=guest.origin if guest.boot_seconds else None,
            manifest=manifest,
            traced=guest.keeps_trace,
            failure=failure,
        )

    try:
        with guest:
            verdict = _judge(scenario, manifest, guest)
            verdict = _with_strays(verdict, scenario, guest)
        verdict = _with_strays(verdict, scenario, guest)  # the trace has its last events now
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(error, FindingInterrupt):
            verdict = error.run.verdict
        if verdict and verdict.outcome in {Outcome.BREACHED, Outcome.FAILED}:
            if isinstance(error, KeyboardInterrupt):
                raise FindingInterrupt(result(verdict)) from error
            return result(verdict, str(error) or repr(error))
        if not isinstance(error, TestbedError):
            raise
        verdict = Verdict(Outcome.ERROR, str(error) + guest.stub_messages())
    assert verdict is not None
    return result(verdict)


def _is_clean(verdict: Verdict) -> bool:
    return verdict.outcome.passed or verdict.outcome is Outcome.SKIPPED


def _with_strays(verdict: Verdict, scenario: Scenario, guest: Guest) -> Verdict:
    if _is_clean(verdict) and not scenario.judges_strays and (stray := guest.stray_dma()):
        return replace(verdict, outcome=Outcome.BREACHED, reason=stray)
    return verdict


def _with_warning(verdict: Verdict, guest: Guest) -> Verdict:
    warning = guest.kernel_warning()
    if warning is None:
        return verdict
    if _is_clean(verdict):
        return replace(verdict, outcome=Outcome.FAILED, reason=warning)
    is_quoted = "WARNING: CPU: " in verdict.reason
    return verdict if is_quoted else replace(verdict, reason=f"{verdict.reason}\nAlso, {warning}")


def _judge(scenario: Scenario, manifest: Manifest, guest: Guest) -> Verdict:
    """What would fail a test, in a program that the scenario launched, is a wrong result."""
    try:
        verdict = scenario.run(guest, manifest)
        if not isinstance(verdict, Verdict):
            code = type(scenario).run.__code__
            cause = f"run() must return a Verdict, not {verdict!r}"
            raise DeclarationError(Path(code.co_filename), code.co_firstlineno, cause)
        if verdict.outcome.passed:
            guest.check_programs()
    except AssertionError as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if is_wrong_result(error):
            verdict = Verdict(Outcome.FAILED, str(error))
        elif not is_shipped(device := manifest.device) and (
            Path(last.filename).is_relative_to(device.folder.resolve())
        ):
            reason = f"{last.filename}:{last.lineno}: {str(error) or last.line}"
            verdict = Verdict(Outcome.FAILED, reason)
        else:
            raise
    if verdict.outcome is Outcome.FAILED:
        return replace(verdict, reason=with_crashes(verdict.reason, guest, Path()))
    return verdict
