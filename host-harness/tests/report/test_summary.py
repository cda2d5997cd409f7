# SPDX-License-Identifier: BSD-2-Clause
"""The exit status, junit.xml, the Markdown and the page's headline tell one story."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from capio import manifest, trace

HOSTILE = "<img src=x> | [a](b) *c* `d` ]]> &amp; \x00\x1b[2J \u202e \udc80 \uffff\n# e"


def control(outcome):
    return {"name": "attack/straddle", "outcome": outcome, "control": {"manifest": "e1000e-page"}}


def write_trace(folder):
    folder.mkdir(parents=True)
    event = trace.Mmio(1, "e1000e", "bar0", 8, 4, "read", trace.Hex(0))
    trace.write(folder / "trace.jsonl", trace.Header(emulator="", events=1), [event])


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
            "4 held, 1 skipped",
        ),
        (["a blocked", "d ok"], 0, (2, 0, 0, 0), "All held"),
        (["a ok", "b breached", "c error"], 1, (3, 1, 1, 0), "1 breach"),
        (["a failed", "b failed"], 1, (2, 2, 0, 0), "2 wrong results"),
        (["a ok", "b error"], 3, (2, 0, 1, 0), "The testbed failed"),
        (["a skipped"], 2, (2, 0, 1, 1), "No verdict, 1 skipped"),
        ([], 2, (1, 0, 1, 0), "No verdict"),
        ([{"name": "a", "outcome": "breached", "passed": True}], 1, (1, 1, 0, 0), "1 breach"),
        ([control("breached")], 2, (2, 0, 1, 0), "No verdict"),
        (["a ok", control("breached")], 0, (2, 0, 0, 0), "All held"),
        (["a ok", control("blocked")], 1, (2, 1, 0, 0), "1 wrong result"),
        (["a ok", control("error")], 3, (2, 0, 1, 0), "The testbed failed"),
        (
            ["a ok", control("breached") | {"failure": "abort"}],
            3,
            (2, 0, 1, 0),
            "The testbed failed",
        ),
        (
            [{"name": "a", "outcome": "failed", "failure": "abort"}],
            1,
            (2, 1, 1, 0),
            "1 wrong result",
        ),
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


def test_damaged_results_hide_no_breach_and_leave_no_green_report(results, capio, tmp_path):
    results(tmp_path / "a", "a ok")
    damaged = results(tmp_path / "b", "b ok") / "results.json"
    assert capio("report", tmp_path)[0] == 0
    damaged.write_text("")
    assert (capio("report", tmp_path)[0], headline(tmp_path)) == (2, "No verdict")
    assert totals(tmp_path) == (2, 0, 1, 0)
    results(tmp_path / "a", "a breached")
    status, said = capio("report", tmp_path)
    assert (status, "b/results.json is damaged" in said, headline(tmp_path)) == (
        1,
        True,
        "1 breach",
    )


def every_form(capio, folder):
    """The status, and what the terminal, the Markdown, JUnit and the page's top say."""
    status, terminal = capio("report", folder)
    code, summary = capio("report", folder, "--markdown")
    assert code == status
    assert ("✅" in summary.splitlines()[0]) == (status == 0) == (totals(folder)[1:3] == (0, 0))
    page = (folder / "report.html").read_text()
    top = re.search('<section id="verdict" class="(.*?)".*?</section>', page, re.DOTALL)
    assert (top[1] == "pass") == (status == 0)
    return status, (terminal, summary, (folder / "junit.xml").read_text(), top[0])


def test_controls_alone_say_that_no_scenario_ran(results, capio, tmp_path):
    results(tmp_path / "controls", control("breached"))
    status, forms = every_form(capio, tmp_path)
    assert (status, all("No scenario ran" in form for form in forms)) == (2, True)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-5]), "cut short"),
        (lambda path: path.write_text(path.read_text().splitlines()[0] + "\n"), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes() + b"{}\n"), "goes on after"),
        (lambda path: path.write_bytes(b"\xff\xfe\x00\n"), "trace.jsonl"),
        (lambda path: path.write_bytes(b""), "header is missing"),
        (lambda path: path.unlink(), "trace.jsonl is missing"),
        (lambda path: shutil.rmtree(path.parent), "trace.jsonl is missing"),
    ],
)
@pytest.mark.parametrize(("outcome", "due"), [("blocked", 3), ("breached", 1)])
def test_each_trace_that_is_not_whole_is_named(
    results, capio, tmp_path, damage, words, outcome, due
):
    outcomes = {"x/first": outcome, "x/whole": "blocked", "x/third": "ok"}
    results(tmp_path, *({"name": n, "outcome": o, "traced": True} for n, o in outcomes.items()))
    for name in outcomes:
        write_trace(tmp_path / name)
    assert every_form(capio, tmp_path)[0] == (due == 1)
    for name in "x/first", "x/third":
        damage(tmp_path / name / "trace.jsonl")
    status, forms = every_form(capio, tmp_path)
    assert status == due
    for form in forms:
        assert ("x/first" in form, "x/third" in form, form.count(words) >= 2) == (True, True, True)


def test_results_that_do_not_say_what_was_traced_need_a_trace_beside_their_logs(
    results, capio, tmp_path
):
    results(tmp_path, "attack/a blocked", "soak/raw ok")
    for name, due in ("soak/raw", 0), ("attack/a", 3):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "console.log").touch()
        assert capio("report", tmp_path)[0] == due


def test_a_report_reads_each_trace_once(results, capio, tmp_path, monkeypatch):
    read, paths = trace.read, []
    monkeypatch.setattr(trace, "read", lambda path: paths.append(path) or read(path))
    write_trace(results(tmp_path, "attack/straddle blocked") / "attack/straddle")
    assert (capio("report", tmp_path)[0], len(paths)) == (0, 1)


def test_results_with_no_list_of_hazards_take_it_from_the_manifests_copy(results, capio, tmp_path):
    write_trace(results(tmp_path, "a blocked", manifest={"name": "mine"}) / "a")
    (tmp_path / "a/manifest.toml").write_text(manifest.load("e1000e-paper").text)
    status, forms = every_form(capio, tmp_path)
    assert (status, headline(tmp_path)) == (0, "1 held, 4 hazards accepted")
    assert all("TXD_LENGTH" in form and "has no padding" in form for form in forms)


def audit(folder, *roles, **keys):
    document = {"format": 1, "versions": {"capio": "0"}, "manifest": {"name": "mine"}}
    folder.mkdir(exist_ok=True)
    text = json.dumps(document | {"passed": True, "roles": roles} | keys)
    (folder / "audit.json").write_text(text)


@pytest.mark.parametrize("beside_a_run", [False, True])
@pytest.mark.parametrize(
    ("roles", "keys", "due", "words"),
    [
        ([{"passed": True}], {}, {0}, "covers the CPU, and not DMA"),
        ([{"passed": True}, {"passed": False, "excess_bytes": 4}], {}, {1}, "4 bytes beyond"),
        ([{"passed": True, "hazards": ["it holds a sealer"]}], {}, {1}, "it holds a sealer"),
        ([{"passed": False, "failure": "a panic"}], {}, {3}, "a panic"),
        ([{"passed": True}], {"unfinished": "it was killed"}, {3}, "audit did not finish"),
        ([{"passed": True}], {"passed": False}, {3}, "says that it did not pass"),
        ([], {}, {2, 3}, "covered no role"),
    ],
)
def test_an_audit_counts(results, capio, tmp_path, beside_a_run, roles, keys, due, words):
    if beside_a_run:
        results(tmp_path, "a ok")
    audit(tmp_path, *({"role": f"r{n}"} | role for n, role in enumerate(roles)), **keys)
    status, forms = every_form(capio, tmp_path)
    assert status in due
    assert [words in form for form in forms] == [True] * 4


def test_a_cut_audit_is_not_passed_over_but_another_tools_is(results, capio, tmp_path):
    (results(tmp_path, "a ok") / "audit.json").write_text('{"advisories": []}')
    assert capio("report", tmp_path)[0] == 0
    (tmp_path / "audit.json").write_text('{"format": 1, "versions": {"capio": "0.1')
    assert capio("report", tmp_path)[0] == 2
    (tmp_path / "audit.json").write_text("")
    (tmp_path / "audit-logs/driver").mkdir(parents=True)
    assert capio("report", tmp_path)[0] == 2


def test_causes_and_plain_stores_are_in_every_form(results, capio, tmp_path):
    cause = {"role": "rx", "slice": "BASE", "region": "bar0", "register": "RDBAL"}
    breach = {"name": "attack/a", "outcome": "breached", "causes": [cause | {"hazard": "reset"}]}
    results(tmp_path, breach, control("breached") | {"plain_store": True})
    _, forms = every_form(capio, tmp_path)
    assert all("slice BASE of role rx grants reset in RDBAL" in form for form in forms)
    assert all("plain store" in form for form in forms[1:3])
