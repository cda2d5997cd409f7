# SPDX-License-Identifier: BSD-2-Clause
"""Writes an exploit as a C file with a test, and is what that test calls."""

import json
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

from capio import manifest as manifests
from capio.errors import InputError
from capio.explore import baseline
from capio.explore.calibration import calibrate
from capio.explore.replay import replay
from capio.explore.rig import Rig, Site
from capio.explore.steps import Call, Fill, Frames, Handler, Read, Step, Wait, Write
from capio.explore.surface import Surface
from capio.explore.triage import Exploit
from capio.explore.watch import Rules
from capio.explore.worker import Worker
from capio.machine import Config
from capio.manifest import DEFAULT_ROLE, Manifest
from capio.testing import Testbed

__tracebackhide__ = True

_HEX_A_LINE = 64


def assert_confined(
    testbed: Testbed, program: Path | str, *, manifest: Path | str, role: str = DEFAULT_ROLE
) -> None:
    """Run a program of <capio/steps.h>, and fail if it has any effect that `capio explore` seeks.

    A manifest's file is sought beside the test, and then in each folder above.
    """
    folders = testbed.folder, *testbed.folder.parents
    found = next((f / manifest for f in folders if (f / manifest).is_file()), None)
    is_shipped = str(manifest) in manifests.shipped()
    policy = manifests.load(manifest if is_shipped else found or testbed.folder / manifest)
    if role not in policy.roles:
        raise InputError(f"{policy.path} has no role {role}, so the exploit was not tried")
    surfaces = {name: Surface(policy, name) for name in policy.roles}
    guests, site = testbed.guests, Site(testbed.guests, surfaces[role])
    executable = testbed.compile(program, manifest=policy)

    config = baseline.configure(Config(manifest=policy), guests.artifacts, None)
    with guests.make(config, baseline.programs(policy)) as recorder:
        baselines = baseline.record(recorder, list(surfaces.values()), None)
    with Worker(site, Rules()) as worker:
        rules = calibrate(worker, baselines).rules
    with site.make(None, executable) as guest:
        rig = Rig(guest, site.surface)
        addresses = (f"{name}={address:#x}" for name, address in rig.addresses.items())
        effect = replay(rig, rules, [guest.path_of(executable), *addresses])
    if effect:
        pytest.fail(f"{effect.text}\nThe logs are in {guest.directory}", pytrace=False)


def test_file(surface: Surface, name: str) -> str:
    """It fails for as long as the exploit works."""
    where = _as_given(surface.manifest)
    arguments = f"{_quoted(name + '.c')}, manifest={_quoted(where)}, role={_quoted(surface.role)}"
    return (
        '"""Written by `capio explore`. It fails for as long as the exploit works."""\n\n'
        "from capio.explore import assert_confined\n\n\n"
        f"def test_{name.replace('-', '_')}(testbed):\n"
        "    # The manifest's path is sought from this folder, and then from each one above it.\n"
        f"    assert_confined(testbed, {arguments})\n"
    )


def c_file(surface: Surface, exploit: Exploit) -> str:
    about = f"Written by `capio explore`. With these steps, {exploit.effect.text}."
    device, role = _quoted(surface.manifest.device.name), _quoted(surface.role)
    lines = [
        "/*",
        *(f" * {line}" for line in textwrap.wrap(_in_comment(about), 77)),
        " */",
        "#include <capio/steps.h>",
        "#include <unistd.h>",
        "",
        "int main(int argc, char **argv)",
        "{",
        f"\tstruct capio *device = capio_steps_begin({device}, {role}, argv);",
        "",
    ]
    for step in exploit.steps:
        lines += [f"\t/* {_in_comment(surface.describe(step))} */"]
        lines += [f"\t{line}" for line in _statement(step)]
    lines += ["", "\t(void)argc, (void)device;", "\tcapio_steps_end();", "\treturn 0;", "}"]
    return "\n".join(lines) + "\n"


def _statement(step: Step) -> Iterator[str]:
    match step:
        case Write(_, _, size, value, base, count, _, increment):
            terms = [f"capio_step_address({_quoted(base)})"] * bool(base)
            terms += [f"{value % (1 << 8 * size):#x}"] * bool(value or not base)
            terms += [f"i * {increment:#x}"] * bool(increment and count > 1)
            yield from _repeated(step, "write", f"{size}, {' + '.join(terms)}")
        case Fill(data=data):
            yield from _repeated(step, "fill", _hex(data))
        case Read(region, offset, size):
            yield f"capio_step_read(device, {_quoted(region)}, {offset:#x}, {size});"
        case Frames(data, count):
            yield f"capio_step_frames({count}, {_hex(data)});"
        case Wait(microseconds):
            yield f"usleep({microseconds});"
        case Call(operation, argument, region, offset):
            place = f"{_quoted(region) if region else 'NULL'}, {offset:#x}"
            yield f"capio_step_call(device, {operation}, {argument}, {place});"
        case Handler(slices):
            names = ", ".join([*map(_quoted, slices), "NULL"])
            yield f"capio_step_handler(device, (const char *[]){{ {names} }});"


def _repeated(step: Write | Fill, verb: str, rest: str) -> Iterator[str]:
    is_loop = step.count > 1
    offset = f"{step.offset:#x}" + f" + i * {step.stride}" * is_loop
    yield from [f"for (uint64_t i = 0; i < {step.count}; i++)"] * is_loop
    yield "\t" * is_loop + f"capio_step_{verb}(device, {_quoted(step.region)}, {offset}, {rest});"


def _hex(data: bytes) -> str:
    return "".join(f'\n\t\t"{line}"' for line in textwrap.wrap(data.hex(), _HEX_A_LINE))


def _quoted(text: str) -> str:
    """For Python, and for C if it is a name."""
    return json.dumps(text) if text.isascii() else ascii(text)


def _in_comment(text: str) -> str:
    """An emulator's or a kernel's last words may have anything in them."""
    return ascii(text)[1:-1].replace("*/", "* /").replace("/*", "/ *").replace("\\'", "'")


def _as_given(manifest: Manifest) -> str:
    """By a path that still serves in another checkout of the user's project."""
    if manifest.name in manifests.shipped() and manifests.load(manifest.name).path == manifest.path:
        return manifest.name
    path = manifest.path.resolve()
    with suppress(ValueError):
        return str(path.relative_to(Path.cwd()))
    return str(path)
