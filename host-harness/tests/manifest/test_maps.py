# SPDX-License-Identifier: BSD-2-Clause
"""Maps that would lose a hazard or break their header, and text that stays text in C."""

import json
import subprocess

import pytest

from capio import manifest
from capio.build import compiler
from capio.manifest import ManifestError, headers

HEAD = "format = 1\nname = 'toy'\n"
BAR = "[region.bar0]\nkind = 'mmio'\nsize = 16\n"
RING = "[region.ring]\nkind = 'dma'\nentry-size = 4\nentries = 2\nregisters = {}\n"
REGISTER = "registers.A = { offset = 0, summary = '' }\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "toy.toml").write_text(text)
        return manifest.read_device(tmp_path / "toy.toml")

    return read


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BAR + REGISTER + REGISTER.replace(".A", ".a"), "'a' is given twice"),
        (BAR + REGISTER + BAR.replace("bar0", "BAR0") + REGISTER, "'bar0' is given twice"),
        (BAR + REGISTER + "aliases = [{ offset = 4, size = 4, target = 16 }]", "ends past 0x10"),
        (
            BAR + REGISTER + "aliases = [{ offset = 8, size = 8, target = 0 },"
            "{ offset = 12, size = 4, target = 0 }]",
            "overlaps the one before it",
        ),
        (BAR + REGISTER + "aliases = [{ offset = 4, size = 8, target = 8 }]", "leads to an alias"),
        (
            BAR + REGISTER.replace("}", ", reach = { region = 'bar0', bytes = 1 } }"),
            "reach: unknown",
        ),
        (BAR.replace("mmio", "mmoi") + REGISTER, "did you mean 'mmio'?"),
        (BAR.replace("16", "0x100000000") + REGISTER, "its size must be from 1 to"),
        (RING + "entries-multiple-of = 0", "entries-multiple-of is zero"),
        (RING + "entries-at-least = 'rings'", "did you mean 'ring'?"),
        (BAR + REGISTER.replace("}", ", hazards = 'shared-queue' }"), "is not one of reset"),
        ("".join(RING.replace("ring", f"r{n}") for n in range(17)), "at most 16 regions"),
    ],
)
def test_a_map_that_cannot_be_trusted_is_refused(read, text, cause):
    with pytest.raises(ManifestError) as refusal:
        read(HEAD + text)
    assert cause in str(refusal.value)


def test_a_regions_kind_matches_in_any_case(read):
    assert read(HEAD + BAR.replace("kind = 'mmio'", "Kind = 'MMIO'") + REGISTER) == read(
        HEAD + BAR + REGISTER
    )


def test_a_name_that_cannot_start_a_macro_is_refused(read):
    with pytest.raises(ManifestError, match=r":2: name: .* cannot start with a digit"):
        headers.header(read(HEAD.replace("toy", "3c59x") + BAR + REGISTER))


def test_no_summary_changes_a_macro(read, tmp_path):
    summaries = [
        "*/ + 4 /*",
        "a/*b",
        "two\nlines",
        "\\",
        "*\\\n/ + 1",
        "??/",
        "\0\x1b",
        "**//",
    ]
    registers = "".join(
        f"registers.R{n} = {{ offset = {4 * n}, summary = {json.dumps(summary)} }}\n"
        for n, summary in enumerate(summaries)
    )
    checks = "".join(f'_Static_assert(TOY_R{n} == {4 * n}, "");\n' for n in range(len(summaries)))
    source = headers.header(read(HEAD + BAR.replace("16", "64") + registers)) + checks
    flags = ["-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-xc", "-"]
    done = subprocess.run([compiler.find(), *flags], input=source, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_stray_key_of_a_register_has_its_own_line(tmp_path):
    (path := tmp_path / "toy.toml").write_text(
        'format = 1\nname = "toy"\n[region.bar0]\nkind = "mmio"\nsize = 16\n'
        '[region.bar0.registers]\nA = { offset = 0, summary = "" }\n'
        'B = { offset = 4, summary = "", hazard = "reset" }\n'
    )
    with pytest.raises(manifest.ManifestError, match=r"toy\.toml:8: region\.bar0\.registers\.b"):
        manifest.read_device(path)
