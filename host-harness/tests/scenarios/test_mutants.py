# SPDX-License-Identifier: BSD-2-Clause
"""`make mutants` takes minutes. These keep its list in step with the source, and try it once."""

import runpy

import pytest

from capio import paths, scenarios

TOOL = runpy.run_path(str(paths.ROOT / "ci/mutants.py"))
MUTANTS = TOOL["load"]()


@pytest.mark.parametrize("mutant", MUTANTS.values(), ids=MUTANTS)
def test_it_still_applies_and_names_one_witness(mutant):
    assert mutant.source() != (paths.ROOT / mutant.file).read_text()
    if mutant.caught_by.endswith(".py"):
        assert (paths.ROOT / "host-harness/tests" / mutant.caught_by).is_file()
    else:
        assert len(scenarios.select([mutant.caught_by])) == 1


def test_one_that_is_noticed_is_caught_and_one_that_is_not_survives(monkeypatch, capsys):
    real = MUTANTS["ims-granted"]
    missed = TOOL["Mutant"]("missed", real.file, real.old, real.new, "attack/write-status")
    main = TOOL["main"]
    monkeypatch.setitem(main.__globals__, "load", lambda: {real.name: real, "missed": missed})
    assert main([]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["caught", "SURVIVED", "1"]
