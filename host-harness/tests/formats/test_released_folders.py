# SPDX-License-Identifier: BSD-2-Clause
"""capio 0.1.0 kept no ledger. Its folders can be used again, and a user's files in them stay."""

import os
import time

import pytest

from capio import outputs, paths, report
from capio.evaluation import output
from capio.scenarios import find_scenarios

SCENARIOS = find_scenarios()

LOGS = "attack/ctrl-to-ims"


def test_every_file_is_known(stored):
    folders = "run", "controls", "shards", "stress", "audit", "audit-failed", "eval", "bench"
    files = [path for name in folders for path in (stored / name).rglob("*") if path.is_file()]
    assert len(files) > 25
    assert [path for path in files if not outputs.is_ours(path)] == []
    output.check(paths.ROOT / "results")


def test_a_new_run_clears_it(stored):
    with report.claim(stored / "run", [LOGS], [scenario.logs for scenario in SCENARIOS]):
        assert list((stored / "run").iterdir()) == []


@pytest.mark.parametrize("content", [b"mine\n", b'{"format": 1, "mine": true}\n'])
@pytest.mark.parametrize(
    "name", [*report.folder.RUN_FILES, *(f"{LOGS}/{name}" for name in report.folder.LOG_FILES)]
)
def test_a_file_of_the_users_among_them_is_refused(stored, name, content):
    (stored / "run" / name).write_bytes(content)
    before = sorted(stored.rglob("*"))
    with pytest.raises(outputs.ForeignFileError, match=name), report.claim(stored / "run", [LOGS]):
        pass
    assert sorted(stored.rglob("*")) == before


@pytest.mark.parametrize(
    "name",
    [
        "run/results.json",
        "run/report.html",
        "run/junit.xml",
        f"run/{LOGS}/replay.sh",
        "eval/evaluation.md",
    ],
)
def test_a_file_with_notes_added_is_the_users(stored, name):
    with (stored / name).open("a") as file:
        file.write("\nAsk about this one.\n")
    assert not outputs.is_ours(stored / name)


def test_a_manifest_that_was_edited_after_the_run_is_the_users(stored):
    os.utime(stored / "run" / LOGS / "manifest.toml", (0, time.time() + 60))
    assert not outputs.is_ours(stored / "run" / LOGS / "manifest.toml")


def test_the_note_of_a_run_that_failed_is_known_by_the_report_that_quotes_it(stored):
    (note := stored / "run/unfinished.txt").write_text("qemu: <no compiler>\nsee the log\n")
    assert not outputs.is_ours(note)
    note.with_name("junit.xml").write_text(
        '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="capio" tests="1">'
        "<error>The run did not finish: qemu: &lt;no compiler&gt;</error></testsuites>\n"
    )
    assert outputs.is_ours(note)
    outputs.write(note.with_name("junit.xml"), "a new report")
    assert outputs.is_ours(note)
