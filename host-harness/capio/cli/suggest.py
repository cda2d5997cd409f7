# SPDX-License-Identifier: BSD-2-Clause
"""Gathers what `capio manifest suggest` works from."""

from pathlib import Path

from capio import manifest, trace
from capio.errors import InputError
from capio.manifest.loader import from_text
from capio.manifest.reading import read_text
from capio.report.folder import MANIFEST_FILE
from capio.trace import suggestion
from capio.trace.maps import kept_map
from capio.trace.observation import Observations


def from_traces(traces: list[Path], device: str | None, policy: str | None) -> manifest.Manifest:
    """The least manifest that covers the traces."""
    ran_under = [_ran_under(path, policy) for path in traces]
    try:
        name = device.lower() if device else _only_device(traces, ran_under)
        known = [*(one.device for one in ran_under if one), *(kept_map(t.parent) for t in traces)]
        chosen = next((d for d in known if d and d.name == name), None) or manifest.load_device(
            name
        )
        ran_under = [one if one and one.device.name == chosen.name else None for one in ran_under]
        seen = Observations(chosen)
        for path, one in zip(traces, ran_under, strict=True):
            seen.take(trace.read(path), one)
    except trace.TraceError as error:
        raise InputError(str(error)) from None
    return suggestion.suggest(seen, [one for one in ran_under if one])


def _ran_under(path: Path, policy: str | None) -> manifest.Manifest | None:
    beside = path.parent / MANIFEST_FILE
    if policy:
        return manifest.load(policy)
    return from_text(read_text(beside), beside, kept_map(path.parent)) if beside.is_file() else None


def _only_device(traces: list[Path], ran_under: list[manifest.Manifest | None]) -> str:
    found = {one.device.name for one in ran_under if one} or {
        event.device for path in traces for event in trace.read(path) if event.device
    }
    if len(found) != 1:
        names = " and ".join(sorted(found)) or "no device"
        raise InputError(f"the traces are of {names}; choose one with --device")
    return found.pop()
