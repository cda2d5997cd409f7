# SPDX-License-Identifier: BSD-2-Clause
"""The slicer's core on the host, under AddressSanitizer and UndefinedBehaviorSanitizer."""

import dataclasses
import random
import struct
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capio import manifest
from capio.manifest import Access, Slice, rules

DEFAULT = manifest.load("e1000e")


@pytest.fixture(scope="module")
def judge(core_test):
    """Returns "ok", or why the core refuses a blob."""
    command = [core_test, "judge_blobs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as core:

        def judge(blob):
            core.stdin.write(struct.pack("=I", len(blob)) + blob)
            core.stdin.flush()
            verdict = core.stdout.readline().decode("ascii").strip()
            assert verdict, "the core crashed"
            return verdict

        yield judge
    assert core.returncode == 0


def with_slices(*slices):
    return dataclasses.replace(DEFAULT, slices=slices)


def with_region(name, **changes):
    region = dataclasses.replace(DEFAULT.regions[name], **changes)
    return dataclasses.replace(DEFAULT, regions=DEFAULT.regions | {name: region})


def patched(offset, data):
    blob = DEFAULT.to_blob()
    return blob[:offset] + data + blob[offset + len(data) :]


def test_case(core_test, core_case, three_roles):
    done = subprocess.run(
        [core_test, core_case], input=three_roles.to_blob(), capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("name", manifest.shipped("e1000e"))
def test_accepts_the_shipped_manifests(judge, name):
    policy = manifest.load(name)
    verdict = judge(policy.to_blob())
    # That the fake device has no IOMMU is the last thing checked.
    assert "has no IOMMU" in verdict if policy.iommu else verdict == "ok"


TDT = Slice("TDT", "bar0", 0x3818, 4, Access.RW)
LAST_SLICE = len(DEFAULT.to_blob()) - 60


@pytest.mark.parametrize(
    ("invalid", "cause"),
    [
        (with_slices(Slice("A", "bar0", 0x1FFFC, 8, Access.RO)), "outside region bar0"),
        (with_slices(Slice("A", "bar0", 0xFFFFFFFC, 8, Access.RO)), "outside region bar0"),
        (with_slices(Slice("A", "bar0", 0, 4, Access.RO, 3, 1 << 31)), "outside region bar0"),
        (with_slices(Slice("A", "tx-buffers", 0x20000, 1, Access.RO)), "outside region"),
        (with_slices(Slice("A", "bar0", 0, 0, Access.RO)), "is zero"),
        (with_slices(Slice("A", "bar0", 2, 4, Access.RO)), "whole aligned dwords"),
        (with_slices(Slice("A", "tx-buffers", 4, 1 << 14, Access.RO)), "representable"),
        (with_slices(Slice("A", "bar0", 0, 4, Access.RO, 0xFFFFFFFF, 4)), "past the limit"),
        (with_slices(TDT, Slice("A", "bar0", 0x438, 4, Access.RO)), "overlaps another"),
        (with_slices(TDT, Slice("tdt", "bar0", 0, 4, Access.RO)), "duplicate name"),
        (with_region("tx-ring", entries=60), "multiple of 8; 60 is not"),
        (with_region("rx-buffers", entries=63), "an entry for each of rx-ring"),
        (with_region("tx-buffers", padding=0xFFFFFFFF), "past the limit"),
        (with_region("bar0", entries=2), "the device fixes its size"),
    ],
)
def test_checks_what_the_loader_would_have_refused(judge, invalid, cause):
    assert cause in judge(invalid.to_blob())


@pytest.mark.parametrize(
    ("offset", "data", "cause"),
    [
        (0, b"X", "not a compiled manifest"),
        (8, b"\2", "unknown format 2"),
        (12, b"\0\0", "the header says"),
        (16, b"f", "no stub is bound"),
        (16, b"\x1b", "malformed device name"),
        (48, b"\2", "unknown mapping"),
        (50, b"\4", "unknown flags"),
        (50, b"\2", "do not fit"),
        (50, b"\1", "has no IOMMU"),
        (52, b"\x11", "too many"),
        (60, b"\1", "do not fit"),
        (64, b"c", "the device has bar0 there"),
        (LAST_SLICE, b"A" * 32, "malformed name"),
        (LAST_SLICE + 32, b"\1", "unknown role"),
        (LAST_SLICE + 36, b"\7", "unknown region"),
        (LAST_SLICE + 56, b"\3", "unknown access"),
    ],
)
def test_refuses_a_corrupted_blob(judge, offset, data, cause):
    assert cause in judge(patched(offset, data))


def test_refuses_every_truncation(judge):
    blob = DEFAULT.to_blob()
    assert "ok" not in {judge(blob[:size]) for size in range(len(blob))}


def test_survives_random_damage(judge):
    chance = random.Random(1)
    verdicts = set()
    for _ in range(1000):
        offset = chance.randrange(0, len(DEFAULT.to_blob()), 4)
        word = chance.choice([0, 1, 4, 0x4000, 1 << 31, 0xFFFFFFFF, chance.getrandbits(32)])
        verdicts.add(judge(patched(offset, struct.pack("<I", word))))
    assert "ok" in verdicts
    assert len(verdicts) > 20


def test_accepts_the_largest_manifest(judge):
    slices = [Slice(f"S{i}", "tx-buffers", i, 1, Access.RW) for i in range(rules.MAX_SLICES)]
    assert judge(with_slices(*slices).to_blob()) == "ok"


@st.composite
def slices(draw):
    """Mostly sound slices, crowded around aliases and limits."""
    size = draw(st.sampled_from([4, 4, 4, 4, 8, 8, 12, 1, 0x4000, 0x4004, 0x8008, 0x8010]))
    count = draw(st.sampled_from([1, 1, 1, 2, 3]))
    return Slice(
        name=draw(st.sampled_from("ABCDEFGH")),
        region=draw(st.sampled_from(["bar0", "bar0", "tx-buffers"])),
        offset=draw(st.sampled_from([0, 4, 8, 16, 0x430, 0x438, 0x3810, 0x3818, 0x1FFF8])),
        size=size,
        access=draw(st.sampled_from([Access.RO, Access.RO, Access.RW, Access.KERNEL])),
        count=count,
        stride=0 if count == 1 else draw(st.sampled_from([size, size + 4, 16])),
        role=draw(st.sampled_from("abc")),
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(slices(), min_size=1, max_size=3))
def test_agrees_with_the_loader(judge, pieces):
    candidate = with_slices(*pieces)
    assert (judge(candidate.to_blob()) == "ok") == (not rules.problems(candidate))
