# SPDX-License-Identifier: BSD-2-Clause
"""Which valid manifests are unsafe, what accepting a hazard does, and what maps are refused."""

import dataclasses
import warnings

import pytest

from capio import manifest
from capio.machine import Config, Machine
from capio.manifest import HazardWarning, ManifestError, UnsafeManifestError
from capio.manifest.headers import header

HEAD = 'format = 1\ndevice = "e1000e"\n'
PADDED = "[region.tx-buffers]\npadding = 0xF7FF\n"


def table(title, **fields):
    return f"[[{title}]]\n" + "".join(f"{k.rstrip('_')} = {v!r}\n" for k, v in fields.items())


def grant(name, access="rw", **more):
    return table("slice", name=name, access=access, **more)


def place(region, offset, size, access="rw", **more):
    return grant("A", access, region=region, offset=offset, size=size, **more)


def accept(hazard, **more):
    return table("accept", hazard=hazard, reason="to try it", **more)


def unaccepted(policy):
    return {(f.hazard, f.register) for f in manifest.review(policy).unaccepted}


@pytest.mark.parametrize(
    ("body", "hazards"),
    [
        (grant("CTRL"), {("reset", "CTRL"), ("configuration", "CTRL")}),
        (grant("CTRL", "ro") + grant("ICR", "kernel") + grant("TDT1"), set()),
        (grant("ICR", "ro"), {("read-effect", "ICR")}),
        (place("bar0", 0x420, 4), {("dma-address", "TDBAL")}),
        (place("bar0", 0x3818, 8, "ro"), {("unknown", "bar0+0x381c")}),
        (place("bar0", 0x3818, 4, count=2, stride=8), {("interrupts", "TIDV")}),
        (place("rx-ring", 0x57, 1), {("dma-address", "RXD_ADDRESS")}),
        (place("rx-ring", 8, 9), {("dma-address", "RXD_ADDRESS")}),
        (place("rx-ring", 8, 1, count=9, stride=17), {("dma-address", "RXD_ADDRESS")}),
        (place("rx-ring", 8, 1, count=8, stride=17), set()),
        (grant("TXD_LENGTH"), {("dma-length", "TXD_LENGTH")}),
        (grant("TXD_LENGTH") + PADDED, set()),
        (grant("TXD_LENGTH") + PADDED.replace("7FF", "7FE"), {("dma-length", "TXD_LENGTH")}),
        (
            grant("TXD_LENGTH") + grant("TX_BUFFER", role="b") + PADDED,
            {(hazard, "TXD_LENGTH") for hazard in ("dma-length", "shared-queue", "shared-memory")},
        ),
        ("iommu = true\n" + grant("TXD_LENGTH") + grant("TXD_ADDRESS"), set()),
        ("iommu = true\n" + grant("TDBAL"), {("dma-address", "TDBAL")}),
        ("iommu = true\n" + grant("TXD_CSO"), set()),
        (grant("TXD_CSO"), {("dma-format", "TXD_CSO")}),
        ("iommu = true\n" + grant("RFCTL") + accept("configuration"), {("dma-format", "RFCTL")}),
        (
            "iommu = true\n" + grant("TXD_ADDRESS") + grant("RX_BUFFER", "ro", role="b"),
            {("dma-address", "TXD_ADDRESS")},
        ),
        ("mapping = 'pages'\n" + grant("RXD_STATUS", "ro"), {("dma-address", "RXD_ADDRESS")}),
        (grant("ALL", "ro", region="bar0", except_=["unknown", "read-effect"]), set()),
        (grant("IMS") + grant("IMC") + accept("interrupts"), set()),
        (
            grant("IMS") + grant("IMC") + accept("interrupts", registers=["ims"]),
            {("interrupts", "IMC")},
        ),
        (grant("CTRL") + accept("Reset"), {("configuration", "CTRL")}),
    ],
)
def test_hazards_are_found_by_their_bytes(load, body, hazards):
    assert unaccepted(load(HEAD + body)) == hazards


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            place("bar0", 4, 4),
            ":3: slice A: unsafe: writing CTRL, through an alias, can reset the device; make it",
        ),
        (
            grant("TDT") + grant("SWSM", "ro"),
            ":6: slice SWSM: unsafe: reading SWSM has a side effect; leave",
        ),
        (
            place("bar0", 12, 4),
            "the map does not know, at bar0+0xc; grant only the map's registers",
        ),
        (grant("TXD_LENGTH"), "set padding = 0xf7ff in [region.tx-buffers]"),
        (
            grant("RXD_ADDRESS"),
            'set iommu = true, or add an [[accept]] with hazard = "dma-address"',
        ),
        (
            grant("LOW", region="bar0", size=4, except_=[]),
            "slice LOW: unsafe: writing CTRL can reset",
        ),
        ("\nmapping = 'pages'\n" + grant("TDT"), ":4: region bar0, mapped as pages: unsafe"),
    ],
)
def test_a_refusal_has_the_line_the_slice_the_cause_and_the_fix(load, body, words):
    with pytest.raises(UnsafeManifestError) as refusal:
        manifest.admit(load(HEAD + body))
    assert words in str(refusal.value)


def test_the_iommu_is_no_remedy_where_the_stub_cannot_use_it(load):
    head, body = HEAD.replace("e1000e", "nvme"), grant("SQE_MPTR")
    with pytest.raises(UnsafeManifestError, match='any memory; make it "ro" or "kernel"'):
        manifest.admit(load(head + body))
    with pytest.raises(ManifestError, match=":3: iommu: the stub of nvme cannot use an IOMMU"):
        load(head + "iommu = true\n" + body)


def test_an_acceptance_that_accepts_nothing_is_reported(load):
    body = grant("IMS") + accept("reset") + accept("interrupts", registers=["IMS", "IMC"])
    said = [warning.text for warning in manifest.review(load(HEAD + body)).warnings()]
    assert [text.split(": ")[1] for text in said] == [
        "accepting reset accepts nothing",
        "accepts interrupts in IMS",
        "accepting interrupts in IMC accepts nothing",
    ]


@pytest.mark.parametrize("name", manifest.shipped())
def test_a_shipped_manifest_accepts_exactly_what_it_grants(name):
    result = manifest.review(manifest.load(name))
    assert not result.unaccepted
    assert not [said for said in result.warnings() if "accepts nothing" in said.text]


def test_the_default_needs_no_acceptance():
    assert not manifest.review(manifest.load(manifest.DEFAULT)).findings


def test_no_machine_is_made_for_an_unsafe_manifest(load, tmp_path):
    unsafe = load(HEAD + grant("IMS"))
    with pytest.raises(UnsafeManifestError, match="changes interrupts"):
        Machine(None, tmp_path, Config(manifest=manifest.load("edu"), other_manifests=[unsafe]))


def test_accepted_hazards_give_one_warning(load, tmp_path):
    policy = load(HEAD + grant("IMS") + accept("interrupts"))
    policy = dataclasses.replace(policy, path=tmp_path / "warned-once.toml")
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert [manifest.admit(policy) for _ in range(3)] == [policy] * 3
    assert [(w.category, "accepts interrupts" in str(w.message)) for w in said] == [
        (HazardWarning, True)
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("B = { offset = 0, size = 8, summary = '' }", ":9: register B: it overlaps A"),
        ("B = { offset = 16, summary = '' }", "ends past 0x10"),
        ("B = { offset = 12, summary = '' }", "it overlaps an alias"),
        ("B = { offset = 4, summary = '', hazards = ['rest'] }", "did you mean 'reset'?"),
        ("B = { offset = 4, summary = '', reach = { region = 'x', bytes = 1 } }", "unknown region"),
        ("A_SIZE = { offset = 4, summary = '' }", "would both be TOY_A_SIZE in C"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, line, cause):
    (tmp_path / "toy.toml").write_text(
        "format = 1\nname = 'toy'\n[region.bar0]\nkind = 'mmio'\nsize = 16\n"
        "aliases = [{ offset = 12, size = 4, target = 0 }]\n"
        f"[region.bar0.registers]\nA = {{ offset = 0, summary = '' }}\n{line}\n"
    )
    with pytest.raises(ManifestError) as refusal:
        header(manifest.read_device(tmp_path / "toy.toml"))
    assert cause in str(refusal.value)
