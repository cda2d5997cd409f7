# SPDX-License-Identifier: BSD-2-Clause
"""A short, seeded search for each kind of finding."""

import json

import pytest

from capio import paths

CLEARS_ALL_BUFFERS, WARNS, NEVER_ACKNOWLEDGES = 2, 3, 4


def found(evidence):
    return [
        (one["kind"], [grant["register"] for grant in one["grants"]], len(one["steps"]))
        for one in evidence["findings"]
    ]


@pytest.mark.parametrize(
    ("register", "kind", "needs", "words"),
    [
        ("ADDRESS", "dma", ["ADDRESS", "LEFT"], 'It acts like "dma-address"'),
        ("KEY", "reset", ["KEY"], "write 0x5ec2e7ed to KEY"),
        ("MIRROR", "register", ["MIRROR"], "MODE, which the role may not write, went from 0x1 to"),
        ("RAISE", "interrupt", ["RAISE"], 'It acts like "interrupts"'),
        ("JAM", "queue", ["JAM"], "a queue of role right stopped working"),
        ("ABORT", "abort", ["ABORT"], "Assertion `which != ABORT"),
        ("SPIN", "hang", ["SPIN"], "the emulator hung"),
    ],
)
def test_a_registers_effect_is_found_once(explore, gadget, register, kind, needs, words):
    done, evidence = explore(gadget(register), "--role=left", "--jobs=1", steps=4000)
    assert (done.returncode, found(evidence)) == (1, [(kind, needs, len(needs))]), done.stdout
    assert words in done.stdout


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (CLEARS_ALL_BUFFERS, "canary", "a canary was changed"),
        (WARNS, "panic", "panic_on_warn"),
        (NEVER_ACKNOWLEDGES, "storm", "a storm of interrupts"),
    ],
)
def test_a_fault_of_the_stub_is_found(explore, gadget, fault, kind, words):
    policy = gadget("RAISE", fault=fault, handler=True)
    done, evidence = explore(policy, "--role=left", steps=8000)
    assert [one["kind"] for one in evidence["findings"]] == [kind], done.stdout
    assert words in done.stdout
    assert "call operation 2 of the stub, with 1" in done.stdout


def test_the_same_device_has_no_finding_without_those_grants(explore, gadget):
    done, evidence = explore(gadget("NOTE", "RAISE", handler=True), "--role=left", steps=8000)
    assert (done.returncode, evidence["findings"], evidence["unconfirmed"]) == (0, [], [])


def test_a_reset_shows_on_a_device_with_only_a_map(explore, gadget):
    _, evidence = explore(gadget("KEY", stub=False))
    assert found(evidence) == [("reset", ["KEY"], 1)]


@pytest.mark.parametrize(
    ("device", "bar", "reset", "address"), [("rtl8139", 1, 0x34, 0x30), ("igb", 0, 0, 0x3804)]
)
def test_a_real_devices_reset_shows_with_only_a_map(
    explore, capio, tmp_path, device, bar, reset, address
):
    capio("new", ".", f"--device={device}")
    path = tmp_path / f"devices/{device}/device.toml"
    head = path.read_text().partition(f"[region.bar{bar}.registers]")[0]
    places = {"COMMAND": reset, "ADDRESS": address}
    rows = (f'{name} = {{ offset = {at}, summary = "?" }}\n' for name, at in places.items())
    path.write_text(f"{head}[region.bar{bar}.registers]\n{''.join(rows)}")
    table = '[[slice]]\nname = "COMMAND"\naccess = "rw"\n'
    (tmp_path / "policy.toml").write_text(f'format = 1\ndevice = "{device}"\n{table}')
    _, evidence = explore("policy.toml", steps=500)
    assert found(evidence) == [("reset", ["COMMAND"], 1)]


def test_another_roles_disk_is_found(explore, tmp_path):
    place = 'region = "submissions"\noffset = 4\nsize = 4\ncount = 128\nstride = 64'
    table = f'[[slice]]\nname = "SQE_NSID"\nrole = "first"\n{place}\naccess = "rw"\n'
    (tmp_path / "policy.toml").write_text((paths.MANIFESTS / "nvme.toml").read_text() + table)
    done, evidence = explore("policy.toml", "--role=first", steps=4000)
    assert [one["kind"] for one in evidence["findings"]] == ["disk"]
    assert "namespace2.img, which is role second's" in done.stdout
    # The stub fills that field in, so it is no part of what the working driver does.
    recorded = json.loads((tmp_path / "out/explore/first/corpus.json").read_text())["sequences"][1]
    fields = {step["offset"] % 64 for step in recorded if step["region"] == "submissions"}
    assert fields == {2, 40}  # SQE_CID and SQE_SLBA


def test_watching_does_not_clear_what_an_exploit_needs(explore, card):
    """A cause is pending from the stub's set-up, in a register that a read clears."""
    _, evidence = explore(card("IMS"), steps=300)
    assert (found(evidence), evidence["unconfirmed"]) == ([("interrupt", ["IMS"], 1)], [])


def test_both_holes_of_the_paper_are_found(explore):
    done, evidence = explore("e1000e-paper", steps=8000)
    kinds = {(kind, name) for kind, needs, _ in found(evidence) for name in needs}
    assert kinds >= {("reset", "CTRL"), ("dma", "TXD_LENGTH")}
    assert "give [region.tx-buffers] a padding of at least 0xf7ff" in done.stdout


@pytest.mark.parametrize(
    "policy", ["e1000e", "e1000e-iommu", "e1000e-interrupt", "e1000e-two-owners", "nvme", "edu"]
)
def test_a_safe_manifest_has_no_finding_and_is_not_called_safe(explore, policy):
    done, evidence = explore(policy, steps=3000)
    assert (done.returncode, evidence["findings"], evidence["unconfirmed"]) == (0, [], [])
    assert evidence["accesses"] > evidence["sequences"] > 1000
    assert evidence["blocks"] > 10
    assert "Nothing was found" in done.stdout
    assert "safe" not in done.stdout.lower()
