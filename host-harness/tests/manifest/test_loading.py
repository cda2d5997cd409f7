# SPDX-License-Identifier: BSD-2-Clause
"""What loads, and what is refused with which words."""

import itertools

import pytest

from capio import manifest
from capio.manifest import Access, ManifestError, Slice

HEAD = 'format = 1\ndevice = "e1000e"\n'
SAMPLE = f"""{HEAD}
[[slice]]
name = "TDT"
region = "bar0"     # named by the device's map
offset = 0x3818
size = 4
access = "rw"       # rw, ro, kernel
"""


def piece(name="A", region="bar0", offset=0, size=4, access="rw", **more):
    fields = {"name": name, "region": region, "offset": offset, "size": size, "access": access}
    return "[[slice]]\n" + "".join(f"{k} = {v!r}\n" for k, v in (fields | more).items())


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        (SAMPLE + "# caf\xe9").encode("cp1252"),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        SAMPLE.upper().replace("0X", "0x"),
        SAMPLE.lower(),
        SAMPLE.replace(" ", "\N{NO-BREAK SPACE}"),
        SAMPLE.replace("0x3818", "14360"),
        SAMPLE.replace("0x3818", '"0X3818"'),
        SAMPLE.replace("0x3818", '" 014360 "'),
        SAMPLE.replace("format = 1", 'format = "1"'),
        SAMPLE + 'count = 1\nstride = 2\nrole = "Driver"',
    ],
    ids=itertools.count(),
)
def test_the_sample_loads_however_it_is_saved(load, content):
    assert load(content).slices == (Slice("TDT", "bar0", 0x3818, 4, Access.RW),)


REFUSALS = [
    ("", "'format' is missing"),
    ("format = 2\nnovelty = 1", "unknown format 2"),
    ("format = true", "format: True is not a whole number"),
    ("format = 1", "'device' is missing"),
    ("format = 1\nFormat = 1", "'format' is given twice"),
    ('format = 1\ndevice = "e1000"', "unknown device 'e1000'; did you mean 'e1000e'?"),
    (HEAD + "offset = ", "not valid TOML"),
    (HEAD + "a = " + "[" * 5000, "nested too deeply"),
    (HEAD + "#" * (1 << 20), "larger than the limit"),
    (HEAD + "maping = 'pages'", "unknown key 'maping'; did you mean 'mapping'?"),
    (HEAD + "'' = 1", "unknown key ''"),
    (HEAD + "mapping = 'page'", "mapping: 'page' is not one of slices, pages"),
    (HEAD + "[slice]\nname = 'A'", "write [[slice]]"),
    (HEAD + "slice = [1]", "slice 1: must be a table"),
    (HEAD + piece(strid=4), "slice 1 (A): unknown key 'strid'; did you mean 'stride'?"),
    (SAMPLE.replace("size = 4", ""), "slice 1 (TDT): 'size' is missing"),
    (HEAD + piece(access="wo"), "slice 1 (A): access: 'wo' is not one of kernel, ro, rw"),
    (HEAD + piece(offset=-4), "slice 1 (A): offset: -4 is negative"),
    (HEAD + piece(offset="3818h"), "'3818h' is not a whole number"),
    (HEAD + piece(size=4.5), "4.5 is not a whole number"),
    (HEAD + piece(name="A" * 32), "is not a name"),
    (HEAD + piece(region="bar1"), "slice A: unknown region 'bar1'; did you mean 'bar0'?"),
    (HEAD + piece(size=0), "slice A: size is zero"),
    (HEAD + piece(count=0), "slice A: count is zero"),
    (HEAD + piece(count=2), "slice A: its repetitions overlap"),
    (HEAD + piece(count=10**18, stride=4), "past the limit of 65,536 slices"),
    (HEAD + piece(count=10**30), "more than 64 bits"),
    (HEAD + piece(offset=0x20000), "slice A: it ends at 0x20004, outside region bar0"),
    (HEAD + piece(region="tx-ring", count=65, stride=16), "outside region tx-ring"),
    (HEAD + piece(offset=2), "whole aligned dwords"),
    (HEAD + piece(size=1), "not a multiple of 4: size 0x1"),
    (HEAD + piece(offset=8, count=2, stride=6), "not a multiple of 4: stride 0x6"),
    (HEAD + piece(region="tx-buffers", size=16385), "not exactly representable"),
    (HEAD + piece(region="tx-buffers", offset=8, size=32768), "not a multiple of 16: offset 0x8"),
    (SAMPLE + piece(offset=0x3814, size=8), "slice TDT: it overlaps slice A at bar0+0x3818 (TDT)"),
    (SAMPLE + piece(offset=0x438), "overlaps slice TDT at bar0+0x3818 (TDT), through an alias"),
    (HEAD + piece(size=8), "overlaps slice A at bar0+0x0 (CTRL), through an alias"),
    (SAMPLE + piece(offset=0x3818, access="ro", role="other"), "overlaps slice TDT"),
    (SAMPLE + piece(offset=0x3818, access="kernel"), "overlaps slice TDT"),
    (
        HEAD + piece("A", "tx-ring", 8, count=4, stride=16) + piece("B", "tx-ring", 43, 1),
        "slice B: it overlaps slice A[2]",
    ),
    (SAMPLE + piece(name="tdt"), "slice TDT: duplicate name"),
    (HEAD + "".join(piece(access="ro", role=f"r{n}") for n in range(33)), "33 roles"),
    (HEAD + "[region.tx-ring]\nentries = 60", "must be a multiple of 8"),
    (HEAD + "[region.tx-ring]\nentries = 0", "at least one entry"),
    (HEAD + "[region.tx-ring]\nentries = 128", "region tx-buffers: it needs an entry for each"),
    (HEAD + "[region.tx-buffers]\npadding = 0x400000", "more than the limit"),
    (HEAD + "[region.bar0]\npadding = 4", "the device fixes its size"),
    (HEAD + "[region.txring]", "did you mean 'tx-ring'?"),
    (HEAD + "[region.tx-ring]\nsize = 4", "region.tx-ring: unknown key 'size'"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_a_refusal_names_the_file_and_the_cause(load, content, cause):
    with pytest.raises(ManifestError, match=r"mine\.toml: ") as refusal:
        load(content)
    assert cause in str(refusal.value)
    assert refusal.value.exit_status == 2


def test_a_refusal_lists_each_bad_slice_up_to_a_limit(load):
    with pytest.raises(ManifestError) as refusal:
        load(HEAD + "".join(piece(f"S{n}", size=0) for n in range(25)))
    assert len(refusal.value.problems) == 25
    assert str(refusal.value).endswith("and 15 more problems")


def test_a_refusal_has_no_control_characters(load):
    with pytest.raises(ManifestError) as refusal:
        load(SAMPLE.replace("TDT", r"\u001b[2J"))
    assert str(refusal.value).isprintable()


def test_roles_may_share_what_they_only_read(load):
    shared = load(HEAD + piece(access="ro") + piece(access="ro", role="monitor"))
    assert shared.roles == ("driver", "monitor")


def test_a_bound_is_exact_at_any_alignment_below_16_kib(load):
    assert load(HEAD + piece(region="tx-buffers", offset=1, size=16383)).granted()[0].size == 16383


def test_a_name_is_a_shipped_manifest_or_else_a_path(tmp_path):
    assert manifest.load("E1000E-Paper").name == "e1000e-paper"
    with pytest.raises(ManifestError, match=r"no such file.*e1000e, e1000e-page, e1000e-paper"):
        manifest.load("e1000")
    with pytest.raises(ManifestError, match="cannot be read: Is a directory"):
        manifest.load(tmp_path)
