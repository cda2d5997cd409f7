# SPDX-License-Identifier: BSD-2-Clause
"""Describes runs, manifests and builds as results.json does."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

import msgspec
from msgspec.structs import asdict

import capio
from capio import machine
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.manifest import Device, Manifest, review
from capio.manifest.packs import MAP_FILE
from capio.report import digests
from capio.report.model import Accepted, Document, Emulator, Entry, Named, Policy
from capio.results import Run
from capio.trace.events import encode_hex


def header(artifacts: Artifacts, given: Manifest | None, used: Iterable[Manifest]) -> Document:
    """Results that have no scenario yet."""
    emulator = machine.probe(artifacts.qemu)
    versions = {"capio": capio.__version__, "emulator": emulator.version, **artifacts.versions}
    log = "access-log" if emulator.has_access_log else "stock"
    distinct = {manifest.path: manifest for manifest in used}
    return Document(
        versions=versions,
        build=digests.of_build(versions),
        emulator=Emulator(str(emulator.path), log, tuple(emulator.unavailable)),
        manifest=named(given) if given else None,
        manifests=tuple(map(policy, distinct.values())),
        scenarios=[],
    )


def named(manifest: Manifest) -> Named:
    path = str(manifest.path.absolute())
    return Named(manifest.name, path, manifest.device.name, digests.of_manifest(manifest))


def named_driver(driver: Driver) -> Named:
    return Named(driver.name, str(driver.path), digest=driver.digest)


def policy(manifest: Manifest) -> Policy:
    """An acceptance that accepts nothing is listed too, with the registers that it names."""
    accepted = (
        Accepted(
            acceptance.hazard.value,
            tuple(dict.fromkeys(finding.register for finding in found)) or acceptance.registers,
            acceptance.reason,
        )
        for acceptance, found in review(manifest).accepted.items()
    )
    caveats = tuple(_caveats(manifest.device))
    if review(manifest).unaccepted:
        caveats += (f"{manifest.name} is unsafe by its map: `capio manifest check` says why.",)
    return Policy(**asdict(named(manifest)), accepted=tuple(accepted), caveats=caveats)


def _caveats(device: Device) -> Iterator[str]:
    if device.caveat:
        yield device.caveat
    if device.path.name == MAP_FILE and not any(device.folder.glob("stub/*.c")):
        yield f"{device.name} ran under the generic stub, which allows it no DMA."


def entry(run: Run, folder: str = "", replay: Sequence[str] = ()) -> Entry:
    """Its logs are in `folder`, or else under its name."""
    verdict = run.verdict
    return Entry(
        name=run.name,
        folder=folder or run.name,
        manifest=named(run.manifest) if run.manifest else None,
        outcome=verdict.outcome,
        passed=verdict.outcome.passed,
        reason=verdict.reason,
        causes=verdict.causes,
        protects=run.protects,
        plain_store=verdict.plain_store,
        failure=run.failure,
        traced=run.traced,
        replay=tuple(replay),
        seconds=round(run.seconds, 3),
        boot_seconds=None if run.boot_seconds is None else round(run.boot_seconds, 3),
        origin=run.origin,
        control=run.control,
        evidence=msgspec.to_builtins(verdict.evidence, enc_hook=encode_hex),
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
