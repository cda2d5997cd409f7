# SPDX-License-Identifier: BSD-2-Clause
"""Controls that are derived from a manifest."""

from dataclasses import replace
from pathlib import Path

import pytest

from capio import manifest, paths, scenarios
from capio.errors import InputError
from capio.manifest import Access
from capio.manifest.weakening import weaken
from capio.scenarios import Outcome
from capio.scenarios.controls import set_up

OWN_NAMES = Path(__file__).with_name("policies") / "own-names.toml"


@pytest.mark.parametrize("name", ["e1000e", "e1000e-two-owners", "nvme"])
def test_whole_pages_give_what_the_shipped_control_has(name):
    derived, shipped = weaken(manifest.load(name), pages=True), manifest.load(f"{name}-page")
    assert manifest.admit(derived).name == shipped.name
    assert manifest.effective(derived) == manifest.effective(shipped)


def test_without_a_manifest_the_controls_have_their_released_names():
    names = "ctrl-to-ims", "ctrl-reset", "tx-overread", "token-forged", "hazards"
    setups = set_up(scenarios.select([f"attack/{name}" for name in names]))
    assert [str(one.config) for one in setups] == [
        "e1000e-page",
        "capio.off=seal",
        *["e1000e-paper"] * 3,
    ]


def test_a_register_is_taken_out_of_a_range_to_be_granted(tmp_path):
    (path := tmp_path / "range.toml").write_text(
        'format = 1\ndevice = "edu"\n[[slice]]\nname = "all"\nregion = "bar0"\noffset = 0\n'
        'size = 0x28\naccess = "ro"\nexcept = "unknown"\n'
    )
    granted = manifest.admit(weaken(manifest.load(path), grant=("driver", "STATUS")))
    assert [granted.access_to(name) for name in ("ID", "STATUS")] == [Access.RO, Access.RW]


def test_a_manifest_that_was_changed_in_memory_is_refused():
    loaded = manifest.load("e1000e")
    with pytest.raises(InputError, match="no longer what its file says"):
        weaken(replace(loaded, slices=loaded.slices[1:]), pages=True)


@pytest.mark.parametrize(
    ("policy", "name"),
    [
        (OWN_NAMES, "attack/ctrl-reset"),
        (OWN_NAMES, "attack/descriptor-type"),
        (OWN_NAMES, "attack/tx-overread"),
        (OWN_NAMES, "attack/hazards"),
        (OWN_NAMES, "attack/root-manifest"),
        ("e1000e-iommu", "attack/tx-overread"),
        ("e1000e-iommu", "attack/descriptor-type"),
        ("e1000e-iommu", "attack/dma-after-death"),
        ("nvme", "attack/hazards"),
    ],
)
def test_the_attack_succeeds_in_it(artifacts, snapshots, tmp_path, policy, name):
    [attack] = scenarios.select([name])
    done = scenarios.run_control(attack, artifacts, tmp_path, snapshots, 1, manifest.load(policy))
    assert done.verdict.outcome is Outcome.BREACHED, done.verdict.reason


VIRTIO = paths.ROOT / "examples/virtio-net/policy.toml"


@pytest.mark.parametrize("register", ["STATUS", "QUEUE_SELECT"])
def test_a_narrow_register_is_granted_with_the_rest_of_its_dword(register):
    granted = manifest.admit(weaken(manifest.load(VIRTIO), grant=("driver", register)))
    found = [granted.access_at("bar4", offset, 4) for offset in (0x10, 0x14, 0x18)]
    assert [access is Access.RW for access in found] == [False, True, False]


def test_a_field_wider_than_any_store_is_attacked_at_its_start():
    policy = manifest.load(VIRTIO)
    attack = scenarios.Attack(
        name="a/b", summary="", function="f", register="TX_HEADER", fault="bounds", takes_grant=True
    )
    aims = [attack.aim(one) for one in (policy, weaken(policy, grant=("driver", "TX_HEADER")))]
    assert [(aim.offset, aim.size) for aim in aims] == [(0, 8), (0, 8)]
