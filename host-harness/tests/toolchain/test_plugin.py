# SPDX-License-Identifier: BSD-2-Clause
"""abi="purecap", libcapio for that ABI, and what a user is told of a fault."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from capio import paths
from capio.build import compiler
from capio.build.executable import abi_of
from capio.errors import InputError
from capio.testing.explanation import explain, source_of
from capio.trace import Trace

PROGRAMS = Path(__file__).with_name("programs")
OVERFLOW = PROGRAMS / "overflow.c"
BAD_CALL = PROGRAMS / "bad_call.c"
STACKS = PROGRAMS / "stacks.c"
ATTACK = PROGRAMS / "ctrl-to-ims.c"
WAYS = {"loop": "*at++ =", "strcpy": "strcpy(to", "memcpy": "memcpy(to", "sprintf": "sprintf(to"}


def line_of(text, source):
    [number] = [n for n, line in enumerate(source.read_text().split("\n"), 1) if text in line]
    return number


def place(text):
    """As a fault in the line of overflow.c with that text is named."""
    return f"overflow.c:{line_of(text, OVERFLOW)}"


def capio(*arguments):
    command = [sys.executable, "-m", "capio", *arguments]
    return subprocess.run(command, cwd=PROGRAMS, capture_output=True, text=True)


def test_the_abi_is_chosen_for_a_source_and_read_from_an_executable(testbed):
    hybrid, purecap = testbed.compile(OVERFLOW), testbed.compile(OVERFLOW, abi="purecap")
    by_flag = testbed.compile(OVERFLOW, "-mabi=purecap")
    kinds = [abi_of(path.read_bytes()) for path in (hybrid, purecap, by_flag)]
    assert kinds == ["hybrid", "purecap", "purecap"]

    assert testbed.run(purecap, "strcpy", "1234567", ready="").stdout == "1234567\n"
    testbed.run(purecap, "strcpy", "12345678", ready="", fault="bounds", access="write")
    with pytest.raises(InputError, match="is a hybrid executable"):
        testbed.run(hybrid, abi="purecap")
    with pytest.raises(InputError, match="purecap"):
        testbed.run(OVERFLOW, abi="purcap")
    with pytest.raises(InputError, match="purecap"):
        testbed.compile(OVERFLOW, abi="purcap")


@pytest.mark.parametrize("way", WAYS)
def test_a_fault_names_the_users_line_and_the_bounds(testbed, emulator, way):
    program = testbed.start(OVERFLOW, way, "far too long a name", abi="purecap", ready="")
    with pytest.raises(AssertionError, match="The bounds fault was on a write") as failure:
        program.wait()

    told = explain(program._launch, PROGRAMS)
    own = re.findall(r"in (\w+), (overflow.c:\d+)", told)
    assert own == [("fill", place(WAYS[way])), ("main", place("fill(name"))], told
    if emulator.has_access_log:
        base, top = re.findall(r"through c\d+: (\w+) to (\w+),", str(failure.value))[0]
        assert int(top, 16) - int(base, 16) == 8


@pytest.mark.access_log
def test_the_shell_names_the_line_in_the_right_program(toolchain, testbed, tmp_path):
    (other := tmp_path / "other.c").write_text(
        'int main(void)\n{\n\t*(volatile char *)"" = 0;\n}\n'
    )
    lines = ["-cother", "-c/bin/overflow strcpy 123456789", "-coverflow strcpy done"]
    done = capio("shell", "--abi=purecap", f"--file={other}", "--file=overflow.c", *lines)

    assert (done.returncode, "\ndone\n" in done.stdout) == (0, True), done.stdout + done.stderr
    own = re.findall(r"\[emulator\] +in (\w+), \S*?(other.c:\d+|overflow.c:\d+)", done.stdout)
    assert own == [
        ("main", "other.c:3"),
        ("fill", place("strcpy(to")),
        ("main", place("fill(name")),
    ]


@pytest.mark.access_log
def test_gdb_has_the_symbols_of_a_purecap_program(toolchain, artifacts):
    done = capio("shell", "--abi=purecap", "--file=overflow.c", "-coverflow 123456789", "--ex=bt")
    frames = re.findall(r"^#\d .*?(\w+) \(.* at \S*?(overflow.c:\d+)", done.stdout, re.MULTILINE)
    assert (frames[-2], frames[-1][0]) == (("fill", place("*at++ =")), "main"), done.stdout


@pytest.fixture
def twins(tmp_path):
    """The options that add two programs with the same code, on different lines."""
    for blank, name in enumerate(["first", "second"]):
        (tmp_path / f"{name}.c").write_text("\n" * blank + STACKS.read_text())
    return ["--abi=purecap", f"--file={tmp_path}/first.c", f"--file={tmp_path}/second.c"]


@pytest.mark.access_log
def test_programs_with_the_same_code_are_told_apart(toolchain, testbed, twins):
    stranger = testbed.compile(STACKS, "-Wl,--build-id=none", abi="purecap")
    lines = ["second main", "first main", f"{stranger.name} main", "second child", "first child"]
    done = capio("shell", *twins, f"--file={stranger}", *(f"-c{line}" for line in lines))

    assert done.stdout.count("bounds fault") == len(lines), done.stdout + done.stderr
    line = line_of("name[argc", STACKS)
    named = re.findall(r"\] +in (\w+), \S*?(\w+.c:\d+)", done.stdout)
    assert named == [("main", f"second.c:{line + 1}"), ("main", f"first.c:{line}")] * 2


@pytest.mark.access_log
def test_gdb_stops_in_a_child_and_at_a_misaligned_store(toolchain, artifacts, twins):
    done = capio("shell", *twins, "-csecond child", "-cfirst misaligned", "--ex=bt")
    stops = re.findall(
        r"Stopped before (an? \w+) fault.*?^#0 .*? at \S*?(\w+.c:\d+)", done.stdout, re.S | re.M
    )
    assert stops == [
        ("a bounds", f"second.c:{line_of('name[argc', STACKS) + 1}"),
        ("an alignment", f"first.c:{line_of('(pool + ', STACKS)}"),
    ], done.stdout + done.stderr
    assert "Bus error" in done.stdout


@pytest.mark.access_log
@pytest.mark.parametrize("offset", range(4))
@pytest.mark.parametrize("callee", ["integer", "data"])
def test_a_bad_call_is_logged_at_any_alignment(testbed, callee, offset):
    """A branch drops bit 0, and the tag of a capability that lacks the Executive permission."""
    due = {"fault": "tag", "target": 0x1FC8 + (offset & 2) if callee == "integer" else None}
    done = testbed.run(BAD_CALL, callee, str(offset), abi="purecap", ready="", **due)
    [record] = Trace(done.machine.trace()).blocked()
    assert (record.fault, record.capability.register) == ("tag", "pcc")


@pytest.mark.access_log
def test_gdb_stops_at_a_forged_call_that_is_misaligned(toolchain, artifacts):
    done = capio("shell", "--abi=purecap", f"--file={BAD_CALL}", "-cbad_call integer 2", "--ex=bt")
    assert done.stdout.count("Stopped before a tag fault") == 1, done.stdout + done.stderr
    assert "Segmentation fault" in done.stdout


@pytest.mark.parametrize("where", ["pytest", pytest.param("shell", marks=pytest.mark.access_log)])
def test_a_stack_has_only_true_callers_and_says_where_it_is_cut(testbed, where):
    due = {
        "main": ["main"],
        "misaligned": ["main"],
        "signal": ["handle", "(called for a signal)"],
        "signal-call": ["recurse", "handle_by_call", "(called for a signal)"],
        "deepest": ["recurse"] * 16 + ["main"],
        "too-deep": ["recurse"] * 17 + ["(and more callers)"],
    }
    program = testbed.compile(STACKS, abi="purecap")
    if where == "shell":
        done = capio("shell", f"--file={program}", *(f"-c{program.name} {case}" for case in due))
        told = done.stdout.replace("[emulator]", "").split("capio# ")[1 : len(due) + 1]
        assert "alignment fault" in told[1]
    else:
        told = []
        for case in due:
            started = testbed.start(program, case, ready="")
            with pytest.raises(AssertionError, match="was killed by SIG"):
                started.wait()
            told.append("\n".join(source_of(program, started._launch.process.result)))
    stacks = [re.findall(r"^ +(?:in )?(\w+(?=, \S+:\d)|\(.*\)(?=$))", text, re.M) for text in told]
    assert dict(zip(due, stacks, strict=True)) == due


@pytest.mark.access_log
def test_the_audit_takes_a_purecap_executable(testbed, tmp_path):
    (source := tmp_path / "idle.c").write_text(
        "#include <capio/capio.h>\n#include <capio/test.h>\n"
        'int main(void) { capio_open("e1000e", "driver"); capio_ready(); for (;;); }\n'
    )
    driver = testbed.compile(source, abi="purecap")
    done = capio("audit", f"--driver={driver}", f"--out={tmp_path}/results")
    assert (done.returncode, "bytes granted, and no others" in done.stdout) == (0, True)


def test_the_papers_attack_is_its_own_control(testbed):
    options = {"abi": "purecap", "manifest": "e1000e-paper", "target": "IMS"}
    testbed.attack(ATTACK, "driver", "CTRL", **options, expect="bounds")
    testbed.attack(ATTACK, "driver", "CTRL", **options, mapping="pages", expect="breach")
    with pytest.raises(InputError, match="pages"):
        testbed.attack(ATTACK, **options, mapping="page", expect="breach")


def test_capio_pointer_is_refused_in_hybrid_code(testbed):
    with pytest.raises(InputError, match=r"capio_pointer.*compile with -mabi=purecap"):
        testbed.compile(ATTACK)


@pytest.fixture(scope="module")
def libcapio(artifacts, toolchain, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("libcapio"), PROGRAMS / "acknowledge.bpf.c"
    handler = compiler.handler_command(artifacts.sdk(), [source, "-o", "acknowledge.o"])
    subprocess.run(handler, cwd=folder, check=True)
    flags = ["-mabi=purecap", "-Werror", "-Wno-unused-parameter", f"-I{paths.TOOLCHAIN}/tests"]
    command = [sys.executable, "-m", "capio", "cc", *flags, PROGRAMS / "libcapio.c"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "a.out"


@pytest.mark.parametrize(
    ("case", "policy"),
    [
        *((case, "e1000e") for case in ("pointers", "copies", "grants", "buffers")),
        ("pages", "e1000e-page"),
        ("interrupts", "e1000e-interrupt"),
    ],
)
def test_libcapio(testbed, libcapio, case, policy):
    testbed.run(libcapio, case, manifest=policy)


def test_the_slicer_keeps_to_the_capabilities_in_a_request(testbed):
    flags = ["-mabi=purecap", f"-I{paths.TOOLCHAIN}/tests"]
    testbed.run(testbed.compile(PROGRAMS / "requests.c", *flags), ready="")
