# SPDX-License-Identifier: BSD-2-Clause
"""The results folder, and text on the terminal."""

import pytest

from capio import manifest, outputs, report
from capio.errors import InputError
from capio.report import demo
from capio.scenarios import Outcome, Run, Verdict, find_scenarios

SCENARIOS = find_scenarios()


def runs(outcomes):
    return [Run(f"attack/{n}", Verdict(Outcome(o), "")) for n, o in enumerate(outcomes.split())]


@pytest.mark.parametrize("protected", ["blocked ok", "breached ok", "error ok"])
@pytest.mark.parametrize("controls", ["breached", "blocked", "failed", "error"])
def test_the_demos_table_shows_whatever_came(protected, controls, capsys):
    report.Terminal().print(demo.comparison(runs(protected), runs(controls)))
    table = capsys.readouterr().out
    assert protected.split()[0] in table
    assert controls in table


def test_a_new_run_removes_the_last_ones_files_and_no_others(tmp_path):
    with report.claim(tmp_path) as folder:
        for name in ("echo/raw", "attack/forge-slice"):
            outputs.write(
                folder.prepare(name, ("run", name), manifest.load("e1000e")) / "trace.jsonl", "old"
            )
        folder.finish({})
    theirs = ["attack/forge-slice/notes.txt", "inspect/slices/console.log", "trace.jsonl"]
    for name in theirs:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")

    with report.claim(tmp_path, earlier=[scenario.logs for scenario in SCENARIOS]):
        left = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(str(path.relative_to(tmp_path)) for path in left) == theirs
    assert not (tmp_path / "echo").exists()


def test_two_runs_cannot_share_a_folder(tmp_path):
    with report.claim(tmp_path) as folder:
        folder.finish({})
        with pytest.raises(InputError, match="another run"), report.claim(tmp_path):
            pass
    assert (tmp_path / "results.json").exists()


def test_a_file_is_not_taken_for_the_folder(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="cannot put results in"), report.claim(tmp_path / "file"):
        pass
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize("outcome", [Outcome.FAILED, Outcome.SKIPPED])
def test_guest_text_is_shown_not_obeyed(capsys, outcome):
    reason = "[/red] :smile: \x1b[2J \x9b \r \u202e"
    report.Terminal().show(Run("echo/raw", Verdict(outcome, reason)))
    assert r"[/red] :smile: \x1b[2J \x9b \r \u202e" in capsys.readouterr().out
