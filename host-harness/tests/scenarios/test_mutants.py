# SPDX-License-Identifier: BSD-2-Clause
"""`make mutants` takes minutes. These keep its list in step with the source, and try it once."""

import runpy
from dataclasses import replace

import pytest

from capio import paths, scenarios

TOOL = runpy.run_path(str(paths.ROOT / "ci/mutants.py"))
MUTANTS = TOOL["load"]()


@pytest.mark.parametrize("mutant", MUTANTS.values(), ids=MUTANTS)
def test_it_still_applies_and_its_witnesses_exist(mutant):
    assert mutant.file in mutant.sources()
    assert all(text != (paths.ROOT / file).read_text() for file, text in mutant.sources().items())
    assert mutant.witnesses
    for witness in mutant.witnesses:
        if TOOL["is_test"](witness):
            file, _, test = witness.partition("::")
            assert (
                f"\ndef {test.partition('[')[0]}"
                in (paths.ROOT / "host-harness/tests" / file).read_text()
            )
        else:
            assert [one.name for one in scenarios.select([witness])] == [witness]


def test_a_mutant_is_caught_only_if_every_witness_notices(monkeypatch, capsys):
    real = MUTANTS["ims-granted"]
    missed = replace(real, name="missed", breaches=("attack/write-status",))
    main = TOOL["main"]
    monkeypatch.setitem(main.__globals__, "load", lambda: {real.name: real, "missed": missed})
    assert main([]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["caught", "SURVIVED", "1"]


@pytest.mark.parametrize(
    ("key", "outcome", "word"),
    [
        ("caught_by", "failed", "caught"),
        ("breaches", "failed", "SURVIVED"),
        ("breaches", "breached", "caught"),
        ("caught_by", "error", "BROKEN"),
        ("caught_by", "skipped", "BROKEN"),
    ],
)
def test_what_counts_as_caught(key, outcome, word):
    mutant = TOOL["Mutant"]("name", "file", "old", "new", **{key: ("witness",)})
    assert TOOL["judge"](mutant, {"witness": TOOL["Seen"](outcome)}) == word
