# SPDX-License-Identifier: BSD-2-Clause
"""Fuzzes the kernel's manifest parser on the host. CAPIO_PARSER_CASES makes the run longer."""

import os
import re
import shutil
import subprocess
from collections import Counter

import pytest

from capio import manifest, paths

CASES = int(os.environ.get("CAPIO_PARSER_CASES", 3000))
TESTS, CORE = paths.GUEST / "tests", paths.GUEST / "slicer" / "core"
# The fuzzer's blobs have at most 8 KiB, and always the device's number of regions.
OUT_OF_REACH = {"larger than the limit of %u bytes", "%u regions, but the device has %u"}


@pytest.fixture(scope="module")
def fuzz(artifacts, tmp_path_factory):
    """Builds the fuzzer around a copy of the core with some text replaced, and runs it."""
    common = tmp_path_factory.mktemp("parser")
    headers = artifacts.sdk().includes[0]
    blobs = [common / name for name in manifest.shipped("e1000e")]
    for blob in blobs:
        blob.write_bytes(manifest.load(blob.name).to_blob())
    compiler = [
        *("cc", "-std=gnu11", "-g", "-O1", "-Wall", "-Wextra", "-Werror", "-no-pie"),
        *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
        *(f"-I{folder}" for folder in (paths.GUEST / "include", headers, TESTS / "core", CORE)),
    ]
    sources = [TESTS / "check.c", TESTS / "core/fakes.c", paths.GUEST / "tests/fuzz/rng.c"]
    sources += [TESTS / "core/fake-pool.c", *(TESTS / "parser").glob("*.c"), *CORE.glob("*.c")]
    subprocess.run([*compiler, "-c", *sources], cwd=common, check=True)

    def fuzz(cases, old="", new=""):
        folder = tmp_path_factory.mktemp("build")
        objects = [shutil.copy(path, folder) for path in common.glob("*.o")]
        if old:
            [source] = [path for path in CORE.glob("*.c") if old in path.read_text()]
            (folder / source.name).write_text(source.read_text().replace(old, new))
            subprocess.run([*compiler, "-w", "-c", source.name], cwd=folder, check=True)
        subprocess.run([*compiler, "-o", folder / "fuzz", *objects], check=True)
        command = [folder / "fuzz", "fuzz", "1", str(cases), *blobs]
        return subprocess.run(command, capture_output=True, text=True)

    return fuzz


def test_what_is_accepted_keeps_every_rule_and_every_refusal_is_reached(fuzz):
    done = fuzz(CASES)
    assert done.returncode == 0, done.stderr
    verdicts = Counter(done.stdout.splitlines())
    print(f"{verdicts['ok']:,} of {verdicts.total():,} accepted")
    assert verdicts.total() == CASES
    assert CASES / 10 < verdicts["ok"] < CASES / 2

    source = (CORE / "blob.c").read_text() + (CORE / "validate.c").read_text()
    refusals = set(re.findall(r'capio_refuse\(\s*[\w>-]+,\s*"(.*?)"', source))
    reached = {
        text
        for text in refusals
        if any(map(re.compile(re.sub(r"%z?[sux]", ".+", re.escape(text))).fullmatch, verdicts))
    }
    assert len(reached) > 20
    assert refusals - reached == OUT_OF_REACH


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("slice->role >= manifest->role_count", "slice->role > manifest->role_count"),
        ("    region->size)\n", "    region->size + 1)\n"),
        ("byte = capio_resolve_alias(spec, at)", "byte = at"),
        ("size < 1u << 14", "size < 1u << 15"),
        ("size < HEADER_SIZE ||", ""),
    ],
)
def test_a_broken_check_is_found(fuzz, old, new):
    done = fuzz(20_000, old, new)
    assert re.search("not true|AddressSanitizer", done.stderr), done.stderr
