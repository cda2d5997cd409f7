# SPDX-License-Identifier: BSD-2-Clause
"""`capio learn`. Its lessons always run on our emulator."""

import re
from contextlib import ExitStack
from dataclasses import replace

import pexpect
import pytest

from capio import build, manifest
from capio.errors import TestbedError
from capio.manifest.loader import from_text
from capio.teaching import exercise
from capio.teaching.course import Course
from capio.teaching.experiment import Bench, Effect, classify, foreign_bytes
from capio.teaching.lessons import LESSONS
from capio.trace import Blocked, Dma, Hex, Region

RELEASED = "pages", "bounds", "tags", "tokens", "dma", "manifest"
SOLUTION = exercise.STARTER.replace('"rw"\n', '"ro"\n').replace("TDT", "TDH")


@pytest.fixture(scope="module")
def bench():
    with ExitStack() as stack:
        yield Bench(build.ensure(), stack)


@pytest.mark.parametrize("lesson", LESSONS[:-1], ids=lambda lesson: lesson.name)
def test_the_guest_does_what_the_lesson_explains(lesson, bench, tmp_path, monkeypatch, capsys):
    answers = iter(
        "abcd"[step.choices.index(outcome)] for step in lesson.steps for outcome in step.why
    )
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    assert Course(bench, tmp_path, ask=True).take(lesson)
    count = len(lesson.steps)
    assert f"You predicted {count} of {count}." in capsys.readouterr().out


def test_a_prediction_is_held_against_the_guest_not_the_text(bench, tmp_path, monkeypatch, capsys):
    lesson = LESSONS[1]
    step = replace(lesson.steps[0], commands=("write TDT 0",))
    changed = replace(lesson, steps=(step,))
    monkeypatch.setattr("capio.teaching.course.LESSONS", [changed])
    monkeypatch.setattr("builtins.input", lambda prompt: "c")
    assert not Course(bench, tmp_path, ask=True).take(changed)
    shown = capsys.readouterr().out
    assert "You predicted: a permission fault. What happened: it works." in shown
    assert "cannot explain" in shown


def test_a_student_mends_the_manifest(at_terminal, tmp_path):
    def predict(letter, verdict):
        student.expect_exact("Your prediction: ")
        student.sendline(letter)
        student.expect(verdict.replace(" ", r"\s+"))

    def edit(text):
        student.expect_exact("and press Enter")
        (tmp_path / "watchdog.toml").write_text(text)
        student.sendline()

    student = at_terminal("learn", "manifest")
    predict("z", "Type one of a, b, c, d")
    predict("d", "What happened: capio refuses.*watchdog.toml:7: slice STATUS: unsafe")
    edit(SOLUTION.replace("TDH", "TDT"))
    predict("b", "As you predicted.*no read of TDH")
    edit(SOLUTION)
    predict("d", "As you predicted.*You predicted 2 of 3")
    student.expect(pexpect.EOF)
    assert student.wait() == 0


def test_an_unsolved_manifest_fails_and_is_kept(capio, tmp_path):
    text = SOLUTION + '[[slice]]\nname = "TDT"\naccess = "rw"\n'
    (tmp_path / "mine.toml").write_text(text)
    done = capio("learn", "6", "--no-ask", "--file", "mine.toml")
    assert done.returncode == 1, done.stderr
    assert "It also grants writing TDT." in done.stdout
    assert (tmp_path / "mine.toml").read_text() == text


@pytest.mark.parametrize(
    ("text", "extra"),
    [
        (SOLUTION, []),
        ('mapping = "pages"\n' + SOLUTION, ["writing bar0"]),
        (SOLUTION + '[[slice]]\nname = "RDH"\naccess = "ro"\n', ["reading RDH"]),
        (
            SOLUTION + '[[slice]]\nname = "TDH"\naccess = "ro"\nrole = "spy"\n',
            ["reading TDH to the role spy"],
        ),
    ],
)
def test_any_further_grant_is_too_much(text, extra):
    assert exercise.surplus(from_text(text, manifest.load("e1000e").path)) == extra


def test_the_process_and_the_emulator_must_agree():
    fault = Blocked(1, "e1000e", "bar0", 8, 4, "write", "bounds")
    said = "slice> write TDT+8 0\nSIGSEGV: bounds fault at 0x8\n"
    assert classify(said, [fault]) is Effect.BOUNDS
    for transcript, events in (said, []), ("slice> read TDT\n0x0\n", [fault]):
        with pytest.raises(TestbedError, match="but the emulator logged"):
            classify(transcript, events)
    with pytest.raises(TestbedError, match="went wrong"):
        classify("slice> read\nusage: read CAP\n", [])


def test_a_read_into_the_drivers_next_region_is_not_a_leak():
    own = [Region("e1000e", "a", "dma", 0, 100, 20), Region("e1000e", "b", "dma", 150, 100, 0)]
    assert foreign_bytes(Dma(1, "e1000e", "a", 90, 100, "read", Hex(90)), own) == 30


def test_the_list_and_bad_input(capio):
    listed = re.findall(r"^(\d+) +(\w+)", capio("learn").stdout, re.MULTILINE)
    assert listed[:6] == list(zip("123456", RELEASED, strict=True))
    assert [number for number, _ in listed[6:]] == list(map(str, range(7, 13)))
    unknown, unanswered = capio("learn", "13"), capio("learn", "1")
    assert (unknown.returncode, unanswered.returncode) == (2, 2)
    assert "there is no lesson 13" in unknown.stderr
    assert "--no-ask" in unanswered.stderr
