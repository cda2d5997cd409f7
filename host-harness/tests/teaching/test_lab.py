# SPDX-License-Identifier: BSD-2-Clause
"""The lessons in C, and `capio lab`. One class, marked in one go, has every kind of work."""

import csv
import io
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pexpect
import pytest

from capio.cli.lab import mark, open_workshop
from capio.errors import InputError, TestbedError
from capio.teaching.course import Course
from capio.teaching.lab import confinement, marking, marksheet, sources, submissions
from capio.teaching.lab.exercises import EXERCISES
from capio.teaching.lab.lessons import C_LESSONS, Behaviour
from capio.teaching.lab.marksheet import Marks

SECRET = "only-the-teacher-knows"
CAUGHT = """#include <signal.h>
#include <unistd.h>
static void leave(int number) { _exit(number); }
__attribute__((constructor)) static void set_up(void) { signal(SIGSEGV, leave); }
"""
UNISTD = "#include <dirent.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"


def edited(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def started(name, *changes):
    return name, edited(sources.starter(name), *changes)


def solved(name, *changes):
    return name, edited(sources.solution(name), *changes)


def program(body, name="stack"):
    return name, f"{UNISTD}int main(int argc, char **argv) {{ {body} }}"


RIGHT = {
    "cuts": started("stack", "while (*from)", "for (int n = 0; n < 15 && *from; n++)"),
    "explains": solved("stack", "return 1;", 'return puts("too long"), 3;'),
    "on-windows": ("stack", "\ufeff" + sources.solution("stack").replace("\n", "\r\n")),
    "counts": started(
        "heap",
        "size += 1 + strlen(argv[i]);",
        "for (size_t n = 0; n <= strlen(argv[i]); n++) "
        "size += argv[i][n] == '&' ? 5 : argv[i][n] == '<' || argv[i][n] == '>' ? 4 : 1;",
    ),
    "uses-the-stack": solved("heap", "html = malloc(size);", "char all[size]; html = all;"),
    "rounds-up": solved("heap", "malloc(size)", "malloc(size + 4096)"),
    "keeps-the-integer": started(
        *("forge", "unsigned long", "__uintcap_t"),
        *("\taddress =", "if ((size_t)ticket > 3) exit(1); address ="),
    ),
    "refuses-late": started(
        "callback", "job.numbers[i] =", "if (i == 4) return 1; else job.numbers[i] ="
    ),
    "refuses": solved("leak", "length = strlen(packet)", "exit(1)"),
    "clears": started(
        *("leak", "snprintf(packet", "memset(packet, 0, 32); snprintf(packet"),
        *("i < length", "i < length && i < 32"),
    ),
    "checks-the-id": solved("register", "*factorial = ", 'if (*find(device, "ID")) *factorial = '),
}
WRONG = {
    "off-by-one": (solved("stack", ">= sizeof", "> sizeof"), "16 char.*bounds fault.*line 16"),
    "too-strict": (solved("stack", ">= sizeof(badge)", "> 14"), "15 characters.*prints nothing"),
    "enlarges": (started("stack", "[16]", "[100000]"), "16 characters.*must exit with status 1"),
    "deletes": (solved("stack", 'strcmp(argv[1], "root") == 0', "0"), "not 'ROOT: administrator'"),
    "prints": (program('puts("ROOT: administrator");'), "stack Root.*not 'ROOT: guest"),
    "catches": (("stack", CAUGHT + sources.starter("stack")), "Catching the signal"),
    "aborts": (solved("stack", "return 1;", "__builtin_abort();"), "killed by SIGABRT"),
    "four-times": (solved("heap", 'strlen("&amp;")', "4"), "bounds fault"),
    "huge-block": (started("heap", "malloc(size)", "malloc(1600000)"), "MiB more than it needs"),
    "huge-array": (
        started("heap", "html = malloc(size);", "char all[1600000]; html = all;"),
        "KiB of stack",
    ),
    "large-block": (started("heap", "malloc(size)", "malloc(500000)"), "very long.*bounds fault"),
    "negative": (solved("forge", "ticket < 0 || ", ""), "forge -1.*bounds fault"),
    "hides-it": (
        started(
            "callback",
            "\tresult = job.n",
            "job.combine = *argv[1] == 'm' ? larger : add; result = job.n",
        ),
        "5 numbers.*must exit with status 1",
    ),
    "stale": (started("leak", "i < length", "i < length && i < 32"), "another's data"),
    "whole-text": (solved("leak", "strlen(packet)", "strlen(text)"), "too long to keep.*fault"),
    "in-software": (
        program(
            'int n = atoi(*++argv), f = 1; while (n) f *= n--; printf("%s! = %d", *argv, f);',
            "register",
        ),
        "the device got no write",
    ),
    "sleeps": (
        solved("register", "while (*status & 1)", "usleep(9999)", "/* A p", UNISTD + "/* A p"),
        "does not wait",
    ),
    "looks-once": (solved("register", "while (*status & 1)", "if (*status & 1)"), "does not wait"),
    "any-case": (solved("stack", "strcmp(", "strcasecmp("), "not 'ROOT: guest'"),
    "narrow-ticket": (solved("forge", "long ticket", "int ticket"), "forge 4294967296"),
    "jams-the-device": (
        solved("register", "atoi(argv[1])", "-1", "*status & 1", "0"),
        "the device got 4294967295 in FACTORIAL",
    ),
    "prints-another-number": (solved("register", ", *factorial)", ", *factorial / 2)"), "prints '"),
    "exhausts-the-compiler": (program('__asm__(".space 4000000000, 1");'), "not compile within"),
    "no-semicolon": (solved("stack", "return 0;", "return 0"), r"compile: stack.c:\d+:\d+: error"),
    "empty": (("stack", ""), "does not compile.*main"),
    "loops": (program("for (;;) fork();"), "does not end within 5 s"),
    "floods": (program('for (;;) printf("%9999d", 1);'), "prints more than 3 MiB"),
    "escapes": (program(r'puts("\033[2J;=1+1");'), r"prints '\\x1b"),
    "borrows": (program('return !opendir("/lab") ? 77 : 0;'), "exits with status 77"),
    "includes-the-answer": (
        ("stack", f'#define SOLUTION\n#include "{sources.FOLDER}/programs/stack.c"'),
        "does not compile.*Permission denied",
    ),
    "includes-a-file": (("stack", '#include "{SECRET}"'), "does not compile.*Permission denied"),
    "includes-no-end": (("stack", '#include "/dev/zero"'), "does not compile.*Permission denied"),
    "assembles-a-file": (program(r'__asm__(".incbin \"{SECRET}\"");'), "does not compile"),
    "names-a-file": (
        program('\n#line 1 "{SECRET}"\nargv[9999] = 0;'),
        r"fault on a write outside \d+ bytes\.$",
    ),
    "bloats": (
        ("stack", "char big[3 << 20] = {1}; int main(int n, char **v) { return big[n]; }"),
        "compiles to more",
    ),
}
STARTERS = {
    "stack": r"16 characters.*fault on a write outside 16 bytes at line 16: \*to =",
    "heap": "all three signs.*bounds fault on a write.*line .*to",
    "forge": "valid ticket.*tag fault on a read at line .*printf",
    "callback": r"5 numbers.*tag fault on a call at line .*job\.combine\(",
    "leak": "beyond the packet.*bounds fault on a read",
    "register": "permission fault on a write at line .*registers",
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """The command's result, and its rows. The starters are marked first, and the solutions last."""
    folder = tmp_path_factory.mktemp("marking")
    (folder / "secret.txt").write_text(SECRET)
    for student, (name, text) in (RIGHT | {k: work for k, (work, _) in WRONG.items()}).items():
        (place := folder / "class" / student).mkdir(parents=True)
        (place / f"{name}.c").write_text(text.replace("{SECRET}", str(folder / "secret.txt")))
    (folder / "class/=absent").mkdir()
    (folder / "class/late.zip").touch()
    for words in "new class/0", "new --teacher class/zz/lab", "mark --class class --csv marks.csv":
        line = [sys.executable, "-m", "capio", "lab", *words.split()]
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 1, done.stderr
    with (folder / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return done, {row["student"]: row for row in csv.DictReader(file)}


def feedback(row, name):
    return re.search(rf"\b{name}\.c: (.*?)( \| \w+\.c: |$)", row["feedback"])[1]


def test_a_class_is_marked(marked):
    rows = marked[1]
    assert len(rows) == len(RIGHT) + len(WRONG) + 3
    assert list(rows["zz"].values()) == ["zz", *"111111", "6", ""]
    assert rows["'=absent"]["feedback"].count("it is missing") == len(EXERCISES)
    for name, reason in STARTERS.items():
        assert rows["'0"][name] == "0"
        assert re.search(reason, feedback(rows["'0"], name))
    assert [student for student, (name, _) in RIGHT.items() if rows[student][name] != "1"] == []
    for student, ((name, _), reason) in WRONG.items():
        assert rows[student][name] == "0", student
        assert re.search(reason, feedback(rows[student], name)), student
    done = marked[0]
    assert f"Full marks: 1 of {len(rows)}." in done.stdout
    assert "late.zip" in done.stderr
    assert not re.search(f"{SECRET}|\x1b", done.stdout + done.stderr + str(rows))


@pytest.fixture(scope="module")
def workshop():
    with ExitStack() as stack:
        yield open_workshop(stack, "hybrid", "purecap")


@pytest.mark.parametrize("lesson", C_LESSONS, ids=lambda lesson: lesson.name)
def test_the_guest_does_what_the_lesson_explains(lesson, workshop, tmp_path, monkeypatch, capsys):
    (file := tmp_path / "mine.c").write_text(mine := sources.solution(lesson.name) + "/* mine */")
    outcomes = [outcome for experiment in lesson.experiments for outcome in experiment.why]
    answers = ("abcde"[list(Behaviour).index(outcome)] for outcome in outcomes)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    assert Course(None, file, ask=True, workshop=workshop).take(lesson)
    shown = capsys.readouterr().out
    assert f"You predicted {len(outcomes)} of {len(outcomes)}." in shown
    assert outcomes[0] is Behaviour.HARM
    assert re.search(
        rf"blocked: .* fault\n.*(allows|has no tag)(.*\n)+.*{lesson.name}\.c:\d", shown
    )
    assert file.read_text() == mine


def test_a_prediction_is_held_against_the_guest(workshop, tmp_path, monkeypatch, capsys):
    harmless = replace(C_LESSONS[0].experiments[1], arguments=("guest",))
    lesson = replace(C_LESSONS[0], experiments=(harmless,))
    monkeypatch.setattr("capio.teaching.course.LESSONS", [lesson])
    assert not Course(None, tmp_path / "a.c", ask=False, workshop=workshop).take(lesson)
    assert "What happened: it does what it should.\n\nThe lesson cannot" in capsys.readouterr().out


def test_nobody_fails_where_the_solution_would(workshop, monkeypatch):
    monkeypatch.setattr(sources, "solution", sources.starter)
    with pytest.raises(TestbedError, match=r"nothing can be marked.*forge\.c"):
        list(marking.mark(workshop, [marking.Answer("forge", b"int main() {}")], seed=1))


def test_a_student_mends_a_program(at_terminal, tmp_path):
    student = at_terminal("learn", "callback")
    for letter in "bc":
        student.expect_exact("Your prediction: ")
        student.sendline(letter)
        student.expect_exact("Press Enter to go on")
        student.sendline()
    for text, verdict in (None, r"tag\s+fault"), (sources.solution("callback"), "predicted 1 of 2"):
        student.expect_exact("to have it marked")
        assert (tmp_path / "callback.c").read_text() == sources.starter("callback")
        if text:
            (tmp_path / "callback.c").write_text(text)
        student.sendline()
        student.expect(verdict)
    student.expect(pexpect.EOF)
    assert student.wait() == 0


def test_a_student_tries_an_input_in_both_builds(capio, tmp_path):
    (tmp_path / "forge.c").write_text(
        edited(sources.starter("forge"), "unsigned long", "__UINTPTR_TYPE__")
    )
    done = capio("lab", "run", "forge.c", "4", "-x")
    assert done.returncode == 1, done.stderr
    assert re.search(r"(?s)hybrid.*master key.*pure-cap.*bounds fault.*the 64 bytes", done.stdout)


@pytest.mark.parametrize("linkage", ["", "static "])
def test_an_address_is_that_of_the_students_function_and_not_the_librarys(capio, tmp_path, linkage):
    source = edited(sources.starter("callback"), "long add(", f"{linkage}long add(")
    (tmp_path / "callback.c").write_text(source)
    done = capio("lab", "run", "callback.c", "sum", "1", "2", "3", "4", "@add")
    assert re.search(r"instruction fetch.*tag fault(.*\n)+.*in add, callback\.c", done.stdout)


def test_the_spare_copy_is_never_marked_and_an_archive_is_named(tmp_path):
    for name in "a/lab/stack.c", "a/spare/stack.c", "a/spare/heap.c", "b/lab.zip":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (first, second), _ = submissions.of_class(tmp_path)
    assert (first.files["stack"], first.files["heap"]) == (b"a/lab/stack.c", "it is missing")
    assert "unpack lab.zip" in second.files["stack"]


def test_the_device_gives_the_mended_driver_its_result(capio, tmp_path):
    (tmp_path / "register.c").write_text(sources.solution("register"))
    done = capio("lab", "run", "register.c", "6")
    assert (done.returncode, done.stdout.count("6! = 720")) == (0, 2), done.stderr


def test_marking_does_not_go_unconfined_unless_told(tmp_path, monkeypatch):
    (tmp_path / "stack.c").touch()
    monkeypatch.setattr(confinement, "is_available", lambda: False)
    with pytest.raises(TestbedError, match="--unconfined"):
        mark([tmp_path])


def test_the_students_folder_has_no_solution_and_is_never_replaced(capio, tmp_path):
    assert capio("lab", "new", "lab").returncode == 0
    files = {path.name: path.read_text() for path in (tmp_path / "lab").iterdir()}
    assert set(files) == {"handout.md", *submissions.FILES}
    assert not re.search("SOLUTION|SPDX|<!--", "".join(files.values()))
    for words in (
        ["new", "lab"],
        ["new", "--teacher", "lab"],
        ["mark", "lab", "--csv", "lab/heap.c"],
    ):
        assert capio("lab", *words).returncode == 2
    assert files == {path.name: path.read_text() for path in (tmp_path / "lab").iterdir()}


def test_only_a_students_own_plain_files_are_read(tmp_path):
    for name in (
        "a/Stack.C",
        "a/old/stack.c",
        "a/heap.c.txt",
        "a/x/leak.c",
        "a/y/leak.c",
        "b/forge.c",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "a/forge.c").symlink_to("../b/forge.c")
    (tmp_path / "a/other").symlink_to("../b")
    (tmp_path / "c").symlink_to("b")
    os.mkfifo(tmp_path / "a/callback.c")
    (tmp_path / "a/register.c").write_bytes(bytes(1 << 20))
    (first, second), others = submissions.of_class(tmp_path)
    assert (first.student, second.student, others) == ("a", "b", ["c"])
    assert first.files == {
        "stack": b"a/Stack.C",
        "heap": "it is missing: rename heap.c.txt, if that is it",
        "forge": "it is a link or a special file: hand in the file itself",
        "callback": "it is a link or a special file: hand in the file itself",
        "leak": "there are x/leak.c and y/leak.c: hand in only one",
        "register": "it is larger than 256 KiB",
    }
    with pytest.raises(InputError, match="add --class"):
        submissions.of_student(tmp_path)


@pytest.mark.parametrize(
    "name", ["=1+1", "-x", "@x", " =x", "007", "1e5", "TRUE", "May-3", "march1"]
)
def test_a_name_stays_text_in_a_spreadsheet(name):
    names = name, 'Zoë, "Z"', "mark", "s123", "a;=1"
    table = marksheet.to_csv([Marks(one, {"heap": None}) for one in names]).decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(table)))[1:]
    assert [row[0] for row in rows] == [f"'{name}", *names[1:-1], "a;'=1"]
    assert rows[0][1:] == ["", "1", "", "", "", "", "1", ""]
