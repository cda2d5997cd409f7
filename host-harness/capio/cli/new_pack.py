# SPDX-License-Identifier: BSD-2-Clause
"""The files of `capio new --device`: a project for a device that has only a map."""

import re
from collections.abc import Iterator
from pathlib import Path

from capio.errors import InputError
from capio.machine import attachment, probing
from capio.machine.hardware import PciDevice
from capio.machine.probing import Findings, Place
from capio.manifest.reading import NAME_SIZE, quoted

_MAP_HEAD = """\
# QEMU's {device.name}. The ids, the backend and the BARs are as the emulator reports them.
#
# The emulator knows no registers. Those below are placeholders: capio found them by probing, and
# named them by their offsets. NOBODY HAS REVIEWED THEIR HAZARDS. One that keeps what is written may
# well be a DMA address, which is harmless only while the generic stub keeps bus mastering off.
# Replace them with the datasheet's, each with its `hazards`. A byte that is in no register has the
# hazard `unknown`, so no manifest can grant it unawares.
"""
_POLICY_HEAD = """\
# What the driver may touch. All else is denied. `capio manifest check policy.toml` says whether it
# is safe, as far as the map knows, and `capio manifest show policy.toml` draws it.
"""
_README = """\
# {name}

A capio project for QEMU's `{device.name}` ({device.pci_id}). It needs no compiler.

| File | Holds |
|---|---|
| `devices/{name}/device.toml` | The map: the device's ids, BARs and registers |
| `policy.toml` | The manifest: what an untrusted driver may touch |
| `test_policy.py` | Tests of that policy |

```sh
capio run --manifest policy.toml     # the attacks, and their verdict
capio pytest .                       # the tests
capio shell --manifest policy.toml   # a prompt in the guest; try `slice list`
```

## What to do next

The map's registers are placeholders that were found by probing, and nobody has reviewed their
hazards. So a verdict says that the policy is enforced, and not yet that it is safe for this device.

1. Describe the registers in the map from the datasheet or QEMU's model, each with its `hazards`.
2. Grant those that a driver needs in `policy.toml`, and run `capio manifest check policy.toml`.
3. For DMA, add a stub in `devices/{name}/stub/`. The generic one keeps bus mastering off.
"""
_TESTS = '''\
"""Run with `capio pytest`, or with `pytest` wherever capio is installed."""

from pathlib import Path

from capio import manifest
from capio.trace import Blocked

POLICY = manifest.load(Path(__file__).with_name("policy.toml"))


def as_driver(guest, commands):
    """Run the guest's `slice` program, which claims the role and gives it up at its end."""
    return guest.run("slice", "-d", POLICY.device.name, commands)


def test_the_policy_is_safe_and_a_driver_can_claim_the_device(boot):
    assert not manifest.review(POLICY).unaccepted
    as_driver(boot(POLICY), "list").check()
'''
_TEST_READ_ONLY = """

def test_a_write_to_a_read_only_register_is_blocked(boot):
    guest = boot(POLICY)
    assert "permission fault" in as_driver(guest, "write {register} 0").stdout
    [event] = [event for event in guest.trace() if isinstance(event, Blocked)]
    assert (event.register, event.access, event.fault) == ("{register}", "write", "permission")
"""
_TEST_WRITABLE = """

def test_a_write_lasts_only_as_long_as_its_owner(boot):
    guest = boot(POLICY)
    before = as_driver(guest, "read {register}").check().stdout
    during = as_driver(guest, "write {register} {value:#x}; read {register}").check().stdout
    assert before not in during
    assert as_driver(guest, "read {register}").check().stdout == before
"""
_PATTERN = 0x1234_5679


def files(qemu: Path, wanted: str) -> tuple[dict[str, str], str]:
    """The text of each by its path, and what the user must add, if anything."""
    if not re.fullmatch(r"[A-Za-z][\w.-]*", wanted, re.ASCII):
        raise InputError(f"--device takes QEMU's name for a PCI device, not {quoted(wanted)}")
    device = attachment.describe(qemu, wanted)
    if not any(bar.kind == "memory" for bar in device.bars):
        raise InputError(f"{wanted} has no memory BAR, so there is nothing to cut into slices")
    found, name = probing.probe(qemu, device), wanted.lower()[: NAME_SIZE - 1]
    path = f"devices/{name}/device.toml"

    # A second writable register stays denied, as a target at which attacks leave a mark.
    granted = dict.fromkeys(found.constant, "ro") | dict.fromkeys([*found.keeping][:1], "rw")
    policy, tests = f'{_POLICY_HEAD}\nformat = 1\ndevice = "{name}"\n', _TESTS
    for place, access in granted.items():
        policy += f'\n[[slice]]\nname = "{_name(place)}"\naccess = "{access}"\n'
        test = _TEST_READ_ONLY if access == "ro" else _TEST_WRITABLE
        mask = found.keeping.get(place, 0)
        tests += test.format(register=_name(place), value=_PATTERN & mask or mask)

    kinds = {"ro": "to read", "rw": "to write"}
    lacking = " or ".join(kind for access, kind in kinds.items() if access not in granted.values())
    advice = lacking and (
        f"Probing found no register {lacking}, so some attacks will be skipped. "
        f"Add one to {path}, and a slice of it to policy.toml."
    )
    if advice:
        policy += f"\n# Probing found no register {lacking}. Add one to the map, and grant it:\n"
        policy += '# [[slice]]\n# name = "REGISTER"\n# access = "rw"\n'
    texts = {
        path: "\n".join(_map(name, device, found)) + "\n",
        "policy.toml": policy,
        "test_policy.py": tests,
        "README.md": _README.format(name=name, device=device),
    }
    return texts, advice


def _name(place: Place) -> str:
    return f"BAR{place.bar}_{place.offset:04X}"


def _map(name: str, device: PciDevice, found: Findings) -> Iterator[str]:
    yield _MAP_HEAD.format(device=device)
    yield f'format = 1\nname = "{name}"\npci = "{device.pci_id}"'
    if backend := attachment.backend_of(device):
        yield f'backend = "{backend}"'
    if name != device.name:
        yield f'qemu-device = "{device.name}"'
    yield "reviewed = false  # remove this once the registers have their hazards"

    summaries = {p: f"read as {value:#x}, ignored writes" for p, value in found.constant.items()}
    summaries |= {p: f"kept the bits {mask:#x} of a write" for p, mask in found.keeping.items()}
    for bar in device.bars:
        if bar.kind == "io":
            yield f"\n# bar{bar.number} has {bar.size:#x} I/O ports, which cannot be sliced."
            continue
        yield f'\n[region.bar{bar.number}]\nkind = "mmio"\nsize = {bar.size:#x}\n'
        yield f"[region.bar{bar.number}.registers]"
        for place, summary in sorted(summaries.items()):
            if place.bar == bar.number:
                fields = f'offset = {place.offset:#x}, summary = "placeholder: {summary}"'
                yield f"{_name(place)} = {{ {fields} }}"
