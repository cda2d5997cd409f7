# SPDX-License-Identifier: BSD-2-Clause
"""`make manual` takes minutes. These try its runner on small pages."""

import functools
import importlib
import itertools
import re
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from capio import paths

SERVER = f"""{sys.executable} -c '
import signal, sys, time
signal.signal(signal.SIGINT, lambda *_: sys.exit(int(sys.argv[1])))
open("up", "w").close()
print("ready", flush=True)
time.sleep(600)'"""


def block(text, *markers, language="sh"):
    comments = "".join(f"<!-- {marker} -->\n" for marker in markers)
    return f"{comments}```{language}\n{text}\n```\n\n"


@pytest.fixture
def main(monkeypatch):
    monkeypatch.syspath_prepend(paths.ROOT / "ci")
    return importlib.import_module("manual.__main__").main


@pytest.fixture
def run(main, tmp_path, capsys):
    def run(*blocks, timeout=60):
        page = tmp_path / "page.md"
        page.write_text("".join(blocks))
        status = main([str(page), f"--timeout={timeout}"])
        return status, "".join(capsys.readouterr())

    return run


def test_the_manuals_markers_are_valid(main):
    assert main(["--check"]) == 0


def test_a_page_starts_empty_and_keeps_its_files_folder_and_exports(run):
    status, said = run(
        block('test -z "$(ls -A)"\nmkdir "a b"\ncd "a b"\nexport WORD=hello'),
        block("hello", "file: deep/word.txt", language="toml"),
        block("test -f pyproject.toml", "in checkout"),
        block("false", language="python"),
        block('test "$(cat "../a b/deep/word.txt")" = "$WORD"\ntest ! -t 1\ncommand -v capio'),
    )
    assert (status, "3 ok, 0 skipped, 0 failed" in said) == (0, True), said


@pytest.mark.parametrize(
    "text",
    [
        "true\n(exit 3)  # comment\n# another",
        "true\nsh -c \\\n  'exit 3'",
        "sh <<END\ntrue\nexit 3\nEND",
        "for n in 0 3; do\n  (exit $n)\ndone",
    ],
)
def test_the_last_command_may_be_expected_to_fail(run, text):
    assert run(block(text, "exit 3"))[0] == 0


@pytest.mark.parametrize(
    ("text", "markers", "reason"),
    [
        ("echo why; false", [], "status is 1, not 0\n    $ echo why; false\n    why"),
        ("false | cat", [], "status is 1, not 0"),
        ("true", ["exit 1"], "status is 0, not 1"),
        ("false\nfalse", ["exit 1"], "status 1 before its last command"),
        ("echo other", ["until: ready"], "ended without printing 'ready'"),
        (f"{SERVER} 3", ["until: ready"], "status is 3, not 0"),
        (f"{SERVER} 3", ["background: ready"], "status is 3, not 0"),
        ("read -p 'one: '", ["type: 1 | 2"], "ended before '2' could be typed"),
        ("make -s test", [], "would start CI again"),
        ("true\nmake manual", [], "would start CI again"),
        ("text", ["file: ../../escaped"], "outside the page's folder"),
    ],
)
def test_a_block_that_goes_wrong_is_named_and_quoted(run, text, markers, reason):
    status, said = run(block(text, *markers))
    assert status == 1
    assert f"page.md:{len(markers) + 1}: " in said
    assert reason in said


def test_a_page_does_not_get_the_options_of_cis_own_pytest(run, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--junitxml=build/junit.xml")
    assert run(block('test -z "$PYTEST_ADDOPTS"'))[0] == 0


def test_nothing_runs_after_a_failure(run, tmp_path):
    assert run(block("false"), block(f"touch {tmp_path}/ran"))[0] == 1
    assert not (tmp_path / "ran").exists()


def test_a_block_that_hangs_is_ended(run, tmp_path):
    status, said = run(block(f"echo $$ >{tmp_path}/pid\nsleep 600"), timeout=1.5)
    assert (status, "after 1.5 s" in said) == (1, True)
    assert not Path("/proc", (tmp_path / "pid").read_text().strip()).exists()


def test_what_a_block_leaves_running_ends_with_it(run):
    left = block("exec 3>held\nflock 3\nsleep 600 >&- 2>&- &")
    assert run(left, block("flock --timeout 20 held true"))[0] == 0


def test_a_block_runs_only_with_what_it_needs(run, monkeypatch):
    page = block("false", "needs MANUAL_TEST")
    status, said = run(page)
    assert (status, "needs MANUAL_TEST" in said, "1 skipped" in said) == (0, True, True)
    monkeypatch.setenv("MANUAL_TEST", "1")
    assert run(page)[0] == 1


def test_a_step_of_ci_is_reported_and_not_run(run):
    status, said = run(block("false", "step: make test"))
    assert status == 0
    assert "page.md:2 to CI's step `make test`" in said
    assert "0 ok, 0 skipped, 0 failed, 1 left to CI" in said


def test_pages_run_side_by_side(main, tmp_path):
    pages = [tmp_path / "a.md", tmp_path / "b.md"]
    for page, other in zip(pages, reversed(pages), strict=True):
        page.write_text(block(f"touch {page}.up\nuntil test -f {other}.up; do sleep 0.1; done"))
    assert main([*map(str, pages), "--jobs=2", "--timeout=60"]) == 0


def test_lines_are_typed_at_prompts_on_a_terminal(run):
    text = "test -t 0\nread -p 'a? ' a\nread -p 'b> ' b\nread -p '$ ' || test \"$a,$b\" = '1 2,3'"
    assert run(block(text, "type: 1 2 | 3 | ^D"))[0] == 0
    assert run(block(text, "type: 1 2 | 4 | ^D"))[0] == 1


def test_a_server_is_interrupted_at_once_or_at_the_pages_end(run):
    status, said = run(
        block(f"{SERVER} 130", "until: ready"),
        block("rm up"),
        block(f"echo $$ >pid\n{SERVER} 0", "background: ready"),
        block('test -f up\nkill -0 "$(cat pid)"'),
    )
    assert status == 0, said


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (block("true", "exits 1"), "is not a marker"),
        (block("true", language="bash"), "only a block in `sh`"),
        (block("true", "exit 1", language="console"), "only a block in `sh`"),
        ("<!-- exit 1 -->\n\nProse.\n", "has no block below it"),
    ],
)
def test_a_mistake_in_a_page_is_bad_input(run, page, reason):
    status, said = run(page)
    assert (status, reason in said) == (2, True)


@functools.cache
def anchors(page):
    """As GitHub makes them of the headings."""
    tokens = MarkdownIt().parse(page.read_text())
    headings = (text for tag, text in itertools.pairwise(tokens) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", text.content.lower()).replace(" ", "-") for text in headings}


def test_every_link_leads_somewhere():
    globs = "*.md", "docs/**/*.md", "devices/**/*.md", "examples/**/*.md", "*/README.md"
    links = [
        (page, path, anchor)
        for glob in globs
        for page in paths.ROOT.glob(glob)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text())
    ]
    assert len(links) > 300
    broken = [
        f"{page.relative_to(paths.ROOT)}: {path}#{anchor}"
        for page, path, anchor in links
        for target in [page.parent / path if path else page]
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken
