# SPDX-License-Identifier: BSD-2-Clause
"""The compiler's mutants each recompile one file, so unlike the others they are always tried."""

import runpy

from capio import paths

TOOL = runpy.run_path(str(paths.ROOT / "ci/mutants.py"))


def test_every_mutant_of_the_compiler_is_caught(toolchain, capsys):
    names = [name for name, mutant in TOOL["load"]().items() if mutant.is_of_the_compiler]
    assert len(names) >= 5
    assert TOOL["main"](names) == 0, capsys.readouterr().out
