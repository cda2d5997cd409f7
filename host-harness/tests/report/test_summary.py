# SPDX-License-Identifier: BSD-2-Clause
"""The exit status, junit.xml, the Markdown and the page's headline tell one story."""

import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from capio import errors, report
from capio.report import publishing

HOSTILE = "<img src=x> | [a](b) *c* `d` ]]> &amp; \x00\x1b[2J \u202e \udc80 \uffff\n# e"


def control(outcome):
    return {"name": "attack/straddle", "outcome": outcome, "control": {"manifest": "e1000e-page"}}


def totals(folder):
    root = ElementTree.parse(folder / "junit.xml").getroot()
    return tuple(int(root.get(key)) for key in ("tests", "failures", "errors", "skipped"))


def headline(folder):
    return re.search("<h1>(.*)</h1>", (folder / "report.html").read_text())[1]


@pytest.mark.parametrize(
    ("entries", "status", "junit", "words"),
    [
        (
            ["a blocked", "b refused", "c contained", "d ok", "e skipped"],
            0,
            (5, 0, 0, 1),
            "All held",
        ),
        (["a ok", "b breached", "c error"], 1, (3, 1, 1, 0), "1 breach"),
        (["a failed", "b failed"], 1, (2, 2, 0, 0), "2 wrong results"),
        (["a ok", "b error"], 3, (2, 0, 1, 0), "The testbed failed"),
        (["a skipped"], 2, (2, 0, 1, 1), "No verdict"),
        ([], 2, (1, 0, 1, 0), "No verdict"),
        ([{"name": "a", "outcome": "breached", "passed": True}], 1, (1, 1, 0, 0), "1 breach"),
        ([control("breached")], 0, (1, 0, 0, 0), "Every attack can succeed"),
        ([control("blocked")], 1, (1, 1, 0, 0), "1 wrong result"),
        ([control("error")], 3, (1, 0, 1, 0), "The testbed failed"),
    ],
)
def test_every_form_agrees(results, capio, tmp_path, entries, status, junit, words):
    results(tmp_path, *entries)
    code, summary = capio("report", tmp_path, "--markdown")
    assert [path.name for path in tmp_path.iterdir()] == ["results.json"]
    assert summary.splitlines()[0].endswith(words)
    assert (code, capio("report", tmp_path)[0]) == (status, status)
    assert (totals(tmp_path), headline(tmp_path)) == (junit, words)


def test_a_pass_cannot_hide_a_breach_of_the_same_name(results, capio, tmp_path):
    for folder, outcome in ("a", "blocked"), ("b", "breached"), ("c", "blocked"):
        results(tmp_path / folder, f"attack/straddle {outcome}")
    results(tmp_path / "controls", control("breached"))
    assert (
        "| attack/straddle | ❌ breached | ✅ breached |"
        in capio("report", tmp_path, "--markdown")[1]
    )
    assert capio("report", tmp_path)[0] == 1
    tests = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert len({(test.get("classname"), test.get("name")) for test in tests}) == 4


def test_a_linked_folder_counts_and_only_once(results, capio, tmp_path):
    out = results(tmp_path / "out", "a ok")
    (out / "linked").symlink_to(results(tmp_path / "elsewhere", "b breached"))
    (out / "loop").symlink_to(out)
    assert (capio("report", out)[0], totals(out)) == (1, (2, 1, 0, 0))


def test_hostile_text_stays_text(results, capio, tmp_path):
    results(tmp_path, {"name": HOSTILE, "outcome": "failed", "reason": HOSTILE})
    assert capio("report", tmp_path)[0] == 1
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert failure.text == HOSTILE.encode("unicode_escape").decode().replace("\\n", "\n")

    html = MarkdownIt().enable("table").render(capio("report", tmp_path, "--markdown")[1])
    tags = {"h2", "p", "details", "summary", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", html)) == tags
    assert "&lt;img src=x&gt; | [a](b) *c* `d` ]]&gt; &amp;amp;" in html


def test_no_file_outside_the_results_gets_into_the_page(results, capio, tmp_path):
    (tmp_path / "console.log").write_text("a secret")
    names = ["..", str(tmp_path), "linked", "inside"]
    out = results(tmp_path / "out", *({"name": name, "outcome": "error"} for name in names))
    (out / "linked").symlink_to(tmp_path)
    (out / "inside").mkdir()
    (out / "inside/console.log").write_text("a panic")
    assert capio("report", out)[0] == 3
    page = (out / "report.html").read_text()
    assert ("a panic" in page, "a secret" in page) == (True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1, "scenarios": [', "is damaged"),
        ("[]", "names no format"),
        ('{"format": 2}', "has format 2"),
        ('{"format": 1, "scenarios": [{"name": "a", "outcome": "fine"}]}', "'fine'"),
        ("[" * 100_000, "is damaged"),
    ],
    ids=["cut", "foreign", "newer", "unknown outcome", "deep"],
)
def test_damaged_results_are_not_passed_over(results, capio, tmp_path, text, message):
    results(tmp_path / "good", "a ok")
    (results(tmp_path / "bad") / "results.json").write_text(text)
    status, said = capio("report", tmp_path)
    assert (status, message in said, "bad/results.json" in said) == (2, True, True)
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("name", ["", "absent"])
def test_a_folder_without_results_is_bad_input(capio, tmp_path, name):
    assert capio("report", tmp_path / name)[0] == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("error", "why"),
    [(KeyboardInterrupt(), "interrupted"), (errors.TestbedError("no compiler"), "no compiler")],
)
def test_a_run_that_does_not_finish_never_looks_green(results, capio, tmp_path, error, why):
    out = results(tmp_path / "second", "a ok")
    results(tmp_path / "first", "a ok")
    assert capio("report", out)[0] == 0

    def run():
        with report.claim(out), report.reporting(out):
            assert (totals(out), headline(out)) == ((1, 0, 1, 0), "No verdict")  # as SIGKILL finds
            raise error

    with pytest.raises(type(error)):
        run()
    assert why in ElementTree.parse(out / "junit.xml").find(".//error").text
    status, said = capio("report", tmp_path)
    assert (status, "second did not finish" in said, why in said) == (3, True, True)

    with report.claim(out), report.reporting(out):
        results(out, "a ok")
    assert (capio("report", tmp_path)[0], totals(out)) == (0, (1, 0, 0, 0))


def test_a_report_that_cannot_be_written_does_not_outrank_a_breach(results, tmp_path, monkeypatch):
    def full(summary):
        raise errors.TestbedError("disk full")

    def run(outcome):
        with monkeypatch.context() as patch, report.reporting(tmp_path):
            results(tmp_path, f"a {outcome}")
            patch.setattr(publishing, "publish", full)

    with pytest.warns(UserWarning, match="disk full"):
        run("breached")
    with pytest.raises(errors.TestbedError, match="disk full"):
        run("ok")
    assert totals(tmp_path) == (1, 0, 1, 0)


def test_a_run_that_tested_nothing_is_not_covered_by_another(results, capio, tmp_path):
    results(tmp_path / "busy", "a ok", "b skipped")
    results(tmp_path / "idle", "c skipped")
    status, said = capio("report", tmp_path)
    assert (status, "idle tested nothing" in said, totals(tmp_path)) == (3, True, (4, 0, 1, 2))


@pytest.mark.parametrize("name", ["report.html", "junit.xml"])
def test_the_report_of_another_tool_is_kept(results, capio, tmp_path, name):
    (results(tmp_path, "a ok") / name).write_text("<mine/>")
    for command in ["report"], ["run", "--out"], ["demo", "--out"]:
        status, said = capio(*command, tmp_path)
        assert (status, f"{name} is not capio's" in said) == (2, True)
        assert {path.name for path in tmp_path.iterdir() if path.is_file()} == {
            name,
            "results.json",
        }
    assert (tmp_path / name).read_text() == "<mine/>"


def test_only_a_whole_undated_demo_has_its_breaches_taken_for_controls(results, capio, tmp_path):
    names = "ctrl-to-ims", "write-status", "integer-pointer", "descriptor-address", "forge-slice"

    def status(*more, outcome="breached", rest=("inspect/slices ok", "echo/raw ok"), **keys):
        results(tmp_path / "e1000e", *(f"attack/{name} blocked" for name in names), *rest)
        paged = [f"attack/{name} {outcome}" for name in names]
        results(tmp_path / "e1000e-page", *paged, *more, manifest={"name": "e1000e-page"}, **keys)
        return capio("report", tmp_path, "--markdown")[0]

    assert status(outcome="blocked") == 1
    assert status("attack/straddle breached") == 1
    assert status(rest=()) == 1
    assert status(finished="2026-01-01T00:00:00+00:00") == 1
    assert status() == 0
    (tmp_path / "e1000e/results.json").unlink()
    assert capio("report", tmp_path)[0] == 1


def test_an_undated_stress_has_its_logs_found(results, capio, tmp_path):
    (results(tmp_path, "stress/fuzz error") / "fuzz").mkdir()
    (tmp_path / "fuzz/console.log").write_text("a panic")
    assert capio("report", tmp_path)[0] == 3
    assert "a panic" in (tmp_path / "report.html").read_text()
