# SPDX-License-Identifier: BSD-2-Clause
"""Breakpoints, steps and backtraces in one program of a whole machine."""

import re

import pytest

pytestmark = pytest.mark.access_log

PURECAP = ["--abi=purecap", "--file=steps.c"]


@pytest.fixture
def purecap(_capio_purecap):
    return PURECAP


def frames(backtrace):
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+) \(.*\) at (\S+)$", backtrace, re.MULTILINE)


def comment(answer):
    """That of the source line at which gdb has stopped."""
    return re.findall(r"^\d+\t.*/\* (.*) \*/$", answer, re.MULTILINE)[-1]


def test_steps_pass_over_calls_page_faults_and_system_calls(debug, abi, place):
    """The sleep lets the timer and other processes in. After it, the child runs the same code."""
    options = [f"--abi={abi}", "--file=steps.c", "-csteps abc", "--break=twice if number == 3"]
    commands = ["step", "backtrace", "finish", "next", "finish", f"until {place('page fault')}"]
    said = debug(options, *commands, "print untouched[4096]", *["next"] * 4, "print total")

    assert re.findall(r"Breakpoint 1, twice \(number=(\d)", said.text) == ["3"], said
    assert frames(said[1]) == [
        ("add", place("add")),
        ("twice", place("call")),
        ("main", place("loop")),
    ]
    assert "Value returned is $1 = 9" in said[2]
    stops = [comment(said[n]) for n in (0, 2, 3, 5, 7, 8, 9)]
    assert stops == ["add", "call", "second call", "page fault", "sleep", "awake", "raise"], said
    assert "= 0 '\\000'" in said[6]
    assert re.match(r"\$\d = 10\n", said[11])
    assert "kernel" not in said.text
    assert (said.status, "\nabc\n" in said.text) == (0, True)


WALK = """
start = gdb.newest_frame().find_sal().line
while (frame := gdb.newest_frame()).name() != "main" or frame.find_sal().line <= start:
    while frame.older():
        frame = frame.older()
    if frame != gdb.newest_frame():
        print("called from", frame.name(), frame.find_sal().line)
    gdb.execute("x/i $pc")
    gdb.execute("stepi", to_string=True)
"""


@pytest.mark.parametrize("level", "02")
def test_each_instruction_has_a_true_backtrace(debug, purecap, place, level):
    """Through the prologues and epilogues of the C library, and a system call that sleeps."""
    options = [*purecap, f"-O{level}", "-csteps a", f"--break={place('sleep')}"]
    said = debug(options, f"python exec({WALK!r})")
    callers = re.findall(r"called from (\w+) (\d+)", said[0])
    assert set(callers) == {("main", place("sleep").partition(":")[2])}, said
    assert len(callers) > 50
    assert ("\tsvc\t" in said[0], "0xffff" in said[0]) == (True, False)


@pytest.mark.parametrize("level", "02")
def test_a_backtrace_at_a_fault_has_each_callers_own_line(debug, purecap, place, level):
    said = debug([*purecap, f"-O{level}", "-csteps toolong"], "backtrace")
    *library, inlined, caller, main = frames(said[0])
    assert [function for function, _ in library][1:] == ["stpcpy", "strcpy"], said
    assert inlined == ("copy", place("inlined"))
    assert (caller, main) == (("overflow", place("overflow")), ("main", place("last")))
    assert re.search(r"main \(argc=2, argv=0x\w+ \[rwRW,", said[0])
    assert "Segmentation fault" in said[0]


def test_a_step_stops_at_a_fault(debug, purecap):
    said = debug([*purecap, "-csteps toolong", "--break=overflow"], "next", "print $fault")
    assert "Program received signal SIGSEGV" in said[0], said
    assert "bounds fault" in said[1]


def test_a_watchpoint_and_the_callers_of_a_handler(debug, purecap, place):
    options = [*purecap, "-csteps a", f"--break={place('sleep')}"]
    said = debug(options, "watch total", "continue", "backtrace", "delete")
    assert "Old value = 20\nNew value = 10\n" in said[1], said
    assert "#1  <signal handler called>" in said[2]
    assert frames(said[2])[-1] == ("main", place("raise"))


def test_breakpoints_are_in_one_program(debug, abi, place, tmp_path, request):
    """Its twin has the same code at the same addresses, and in the other ABI faults in between."""
    twin = tmp_path / "twin.c"
    twin.write_text("\n" + (request.path.parent / "programs/steps.c").read_text())
    options = [f"--abi={abi}", f"--file={twin}", "--file=steps.c"]
    lines = ["-ctwin a", "-csteps b", "-ctwin toolong", "-ctwin c", "-csteps d"]
    said = debug([*options, *lines, f"--break={place('last')}"], "frame function main", "p argv[1]")
    stops = re.findall(r'^\$\d = .* "(\w+)"', said.text, re.MULTILINE)
    assert stops == (["b", "toolong", "d"] if abi == "purecap" else ["b", "d"]), said
    assert said.text.count("Breakpoint 1,") == 2


def test_a_breakpoint_stops_a_child_too(debug, abi):
    options = [f"--abi={abi}", "--file=steps.c", "-csteps a", "--break=add if number > 3"]
    said = debug(options, "print number")
    assert re.findall(r"^\$\d = (\d+)", said.text, re.MULTILINE) == ["4", "4", "100"], said


def test_a_program_that_uses_a_device(debug, purecap):
    options = ["--abi=purecap", "--file=status.c", "-cstatus", "--break=show", "--allowed"]
    said = debug(options, "print status", "next")
    base, limit = re.search(r"\[r,(\w+)-(\w+)\]", said[0]).groups()
    assert int(limit, 16) - int(base, 16) == 4, said
    assert "reached the device: 4-byte read of STATUS" in said[1]


def test_a_shipped_program_has_breakpoints(debug):
    said = debug(["--program=slice", "--break=main", "-cslice list"], "print argv[1]")
    assert '"list"' in said[0], said


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--file=steps.c", "--break=nothing"], 'in steps: Function "nothing" not defined'),
        (["--break=main"], "--break needs a program"),
        (["--program=nothing"], "the guest has no program nothing"),
    ],
)
def test_a_breakpoint_that_cannot_be_set_is_an_error(debug, options, complaint):
    said = debug([*options, "-cecho ran"])
    assert (said.status, complaint in said.text, "ran" in said.text) == (2, True, False), said


def test_a_bad_call_has_its_callers(debug, abi, place):
    stop = "--gdb" if abi == "purecap" else "--break=*0"
    said = debug([f"--abi={abi}", "--file=calls.c", "-O0", "-ccalls", stop], "backtrace")
    callers = [("call_hook", place("bad call", "calls.c")), ("main", place("outer", "calls.c"))]
    assert frames(said[0]) == callers, said
    assert "call_hook (number=42)" in said[0]
    assert abi == "hybrid" or "tag fault: instruction fetch at 0x0 through $pcc" in said.text


def test_finish_makes_up_no_structure_of_pointers(debug, purecap):
    said = debug(["--abi=purecap", "--file=calls.c", "-ccalls", "--break=halves"], "finish")
    assert "Cannot determine" in said[0], said
    assert "Value returned is" not in said[0]
