# SPDX-License-Identifier: BSD-2-Clause
"""The compiler's benchmarks. Counts of instructions repeat, so their target is a test too."""

import subprocess

import pytest
from typer.testing import CliRunner

from capio.bench import compilers, result
from capio.cli import app
from capio.testing.batch import compile_all


@pytest.mark.access_log
def test_the_code_takes_few_more_instructions_than_stock_clangs(artifacts, toolchain, tmp_path):
    names = ["purecap-code", "purecap-compiling"]
    options = ["--quick", "--rounds=1", f"--out={tmp_path}"]
    done = CliRunner().invoke(app, ["bench", *names, *options], catch_exceptions=False)
    code, compiling = result.read(tmp_path / "bench.json").benchmarks

    assert len(code.ratios) == len(compilers.programs()) + 1 > 8
    assert min(count for [count] in code.samples.values()) > 1
    assert code.ratios[-1].met, done.output
    assert compiling.ratios[0].target == "at most 1.5"


def test_the_counted_work_calls_no_c_library(toolchain, tmp_path):
    lines = {
        tmp_path / f"{side}-{source.stem}.o": [*start, "-c", source]
        for side, start in compilers.commands().items()
        for source in compilers.programs()
    }
    assert not compile_all(lines)
    listed = subprocess.check_output(["aarch64-linux-gnu-nm", "-uj", *lines], text=True).split()
    wanted = {name for name in listed if not name.endswith(":")}
    marker = "__link_this_object_with_mabi_purecap"
    assert wanted == {"allocate", "random_below", "random_text", marker}


def test_the_stock_compiler_does_not_vectorise(toolchain):
    def remarks(*more):
        stock = compilers.commands()[compilers.STOCK]
        line = [*stock, *more, "-Rpass=vectorize", "-S", "-o-", compilers.FOLDER / "packets.c"]
        return subprocess.run(line, capture_output=True, check=True).stderr

    assert remarks("-fvectorize")
    assert not remarks()
