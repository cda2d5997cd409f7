# SPDX-License-Identifier: BSD-2-Clause
"""What loads, and what is refused with which words."""

import itertools
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capio import manifest
from capio.manifest import Access, ManifestError, Slice, loader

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


def short(name, access="rw", **more):
    fields = {"name": name, "access": access} | more
    return "[[slice]]\n" + "".join(f"{k} = {v!r}\n" for k, v in fields.items())


def ranged(exceptions, **more):
    return short("ALL", **{"region": "bar0", "except": exceptions} | more)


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
        HEAD + short("TDT"),
        HEAD + short("tdt", "RW", register="Tdt"),
        HEAD + short("TDT", offset=0x3818),
        HEAD + "slice = [{ register = 'TDT', access = 'rw' }]",
        HEAD + ranged("unknown", offset=0x3814, size=12),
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
    (HEAD + piece().replace("size = 4", ""), "slice A: 'size' is missing"),
    (HEAD + "[[slice]]\nname = 'TDT'", "slice 1 (TDT): 'access' is missing"),
    (HEAD + "[[slice]]\naccess = 'ro'", "slice 1: 'name' is missing"),
    (HEAD + short("TDTT"), "slice TDTT: unknown register 'TDTT'; did you mean 'TDT'?"),
    (HEAD + short("A", register="STATS"), "unknown register 'STATS'; did you mean 'STATUS'?"),
    (HEAD + short("TDT", offset=0x3810), "TDT is at bar0+0x3818, and bar0+0x3810 is TDH"),
    (HEAD + short("TDT", offset=0x430), "slice TDT: its name is at odds with its offset"),
    (HEAD + short("TDT", register="RDT"), "TDT is at bar0+0x3818, and bar0+0x2818 is RDT"),
    (HEAD + short("TXD_STATUS", region="rx-ring"), "rx-ring+0xc is RXD_STATUS[0]"),
    (HEAD + short("TXD_STATUS", count=2**63), "past the limit"),
    (HEAD + short("TXD_STATUS") + "[region.tx-ring]\nentries = 0x10000000000", "lower entries"),
    (HEAD + ranged(["IMZ"]), "unknown register or hazard 'IMZ'; did you mean 'IMS'?"),
    (HEAD + ranged(["TDT1"], size=0x1000), "TDT1 is not in the range"),
    (HEAD + ranged([], size=2**63), "outside region bar0"),
    (HEAD + ranged([], offset=8, size=6), "grant whole registers"),
    (HEAD + ranged([], size=4, count=2, stride=8), "a range repeats only entry by entry"),
    (HEAD + ranged(["CTRL"], size=8), "nothing is left of the range"),
    (HEAD + ranged([]) + short("A", register="TDT"), "name it in the 'except' of ALL"),
    (HEAD + "[[accept]]\nhazard = 'reset'", "accept 1: 'reason' is missing"),
    (HEAD + "[[accept]]\nhazard = 'reset'\nreason = ' '", "accept 1: reason: it has no words"),
    (HEAD + "[[accept]]\nhazard = 'interrupt'\nreason = 'x'", "did you mean 'interrupts'?"),
    (HEAD + "[[accept]]\nhazard = 'reset'\nreason = 'x'\nregisters = []", "the list is empty"),
    (HEAD + "[[accept]]\nhazard = 'reset'\nreason = 'x'\nregisters = 'CTL'", "unknown register"),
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
    (SAMPLE + short("tdt"), "slice TDT: duplicate name"),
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
def test_a_refusal_names_the_file_the_cause_and_a_fix(load, content, cause):
    with pytest.raises(ManifestError, match=r"mine\.toml(:\d+)?: .+; .+") as refusal:
        load(content)
    assert cause in str(refusal.value)
    assert refusal.value.exit_status == 2


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "content",
    [
        "# format = 1\n\nformat = 3 # here",
        "format = 1\n\n'Device' = 'e100' # here",
        SAMPLE + "[[slice]]\nname = TDH # here\naccess = 'ro'",
        SAMPLE + "[[slice]]\nname = 'TDH'\nacess = 'ro' # here",
        SAMPLE + "[[slice]]\nname = 'TDH'\nOFFSET = 8 # here\naccess = 'ro'",
        SAMPLE + "[[slice]] # here\nname = 'TDH'\nsize = 0\naccess = 'ro'",
        SAMPLE + "[[slice]] # here\nname = 'A'\nregister = 'TDT'\naccess = 'ro'",
        SAMPLE + "[[slice]]\naccess = 'ro'\nname = 'TDT' # here",
        SAMPLE + "[region.tx-ring]\n\nentries = 'many' # here",
        HEAD + "[[accept]]\nhazard = 'reset'\nreason = '''\né\n[[slice]]\n'''\n[[slice]] # here",
        HEAD + "slice = [\n{name='TDT', access='rw'}, # one\n{name='X', access='rw'}, # here\n]",
        HEAD + "\nregion.tx-ring.entries = 60 # here",
    ],
    ids=itertools.count(),
)
def test_a_refusal_names_the_line(load, content, newline):
    line = content[: content.index("# here")].count("\n") + 1
    with pytest.raises(ManifestError, match=rf"mine\.toml:{line}: "):
        load(content.replace("\n", newline).encode("utf-8-sig"))


def test_a_field_by_name_repeats_over_its_ring(load):
    rings = "[region.rx-ring]\nentries = 256\n[region.rx-buffers]\nentries = 512\n"
    assert load(HEAD + short("RXD_STATUS") + short("RX_BUFFER") + short("MTA") + rings).slices == (
        Slice("RXD_STATUS", "rx-ring", 12, 1, Access.RW, 256, 16),
        Slice("RX_BUFFER", "rx-buffers", 0, 2048, Access.RW, 512, 2048),
        Slice("MTA", "bar0", 0x5200, 512, Access.RW),
    )


def test_a_range_of_a_descriptor_is_its_other_fields(load):
    carved = load(HEAD + ranged(["TXD_ADDRESS"], region="tx-ring"))
    paper = manifest.load("e1000e-paper")
    assert carved.granted() == [e for e in paper.granted() if e.region == "tx-ring"]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.integers(0, 0x200), st.sampled_from([0x40, 0x100, 0x1000, 0x1590, 0x7E00]), st.data())
def test_a_range_reaches_its_bytes_but_for_the_exceptions_under_any_alias(start, size, data):
    device, offsets = manifest.load_device("e1000e"), range(4 * start, 4 * (start + size), 4)
    targets = {device.resolve("bar0", offset) for offset in offsets}
    names = {at: (device.name_at("bar0", at) or "unknown").partition("[")[0] for at in targets}
    choices = sorted(set(names.values()))
    left_out = data.draw(st.lists(st.sampled_from(choices), max_size=len(choices) - 1))
    text = HEAD + ranged(left_out, offset=offsets.start, size=4 * size)
    granted = loader.from_text(text, Path("range.toml")).granted()
    spelt = [at for e in granted for at in range(e.offset, e.offset + e.size, 4)]
    assert all(at in offsets for at in spelt)
    assert sorted(device.resolve("bar0", at) for at in spelt) == sorted(
        at for at in targets if names[at] not in left_out
    )


def test_many_ranges_are_refused_without_being_expanded(load, monkeypatch):
    calls, expand = [], loader.expand
    monkeypatch.setattr(loader, "expand", lambda *given: calls.append(1) or expand(*given))
    with pytest.raises(ManifestError, match="past the limit of 65,536 slices"):
        load(HEAD + ranged([]) * 2000)
    assert len(calls) < 300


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
    with pytest.raises(ManifestError, match=r"no such file.*e1000e, .*e1000e-page, e1000e-paper"):
        manifest.load("e1000")
    with pytest.raises(ManifestError, match="cannot be read: Is a directory"):
        manifest.load(tmp_path)
