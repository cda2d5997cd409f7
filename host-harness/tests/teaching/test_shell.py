# SPDX-License-Identifier: BSD-2-Clause
"""`capio shell`, the guest's `slice`, and gdb."""

import re
import shlex
import signal
import subprocess
import sys
import termios

import pexpect
import pytest

from capio import manifest, trace

pytestmark = pytest.mark.usefixtures("artifacts")

MISTAKES = {
    "frobnicate": "there is no command frobnicate",
    "read": "usage: read CAP",
    "read IMS": "does not grant slice IMS",
    "read TDT 3": "1, 2, 4 or 8 bytes, not 3",
    "read TX_BUFFER[64]": "the last of TX_BUFFER is TX_BUFFER[63]",
    "read TX_BUFFER[1": "is not NAME[INDEX]+OFFSET",
    "write TDT one": "one is not a number",
    "write TXD_COMMAND 256": "256 does not fit in 8 bits",
    "copy TDT STATUS": "TDT is taken",
    "flip token 1": "token is taken",
    "peek nowhere": "has no region nowhere",
}


@pytest.mark.access_log
def test_a_script_is_typed_line_by_line(capio, tmp_path):
    (tmp_path / "hello").write_text("#!/bin/sh\necho from the host\n")
    narrowing = "narrow two TX_BUFFER[1]+6 2; write two 0xbeef; read TX_BUFFER[1]+4; read two-1 1"
    lines = ["hello", "slice", "read STATUS", narrowing, *MISTAKES, "quit", "slice write STATUS 1"]
    done = capio("shell", "--allowed", "--file=hello", "--out=my logs", typed="\n".join(lines))
    assert done.returncode == 1, done.stderr

    said = dict(part.split("\n", 1) for part in re.split(r"capio# |slice> ", done.stdout)[1:])
    assert said["hello"] == "from the host\n"
    assert "reached the device: 4-byte read of STATUS (bar0+0x8)" in said["read STATUS"]
    assert "0xbeef0000\n" in said[narrowing]
    assert "1-byte read of TX_BUFFER[1] (tx-buffers+0x805): bounds fault" in said[narrowing]
    assert "allows load and store in the 2 bytes at tx-buffers+0x806" in said[narrowing]
    for line, complaint in MISTAKES.items():
        assert complaint in said[line]
    assert "SIGSEGV: permission fault" in said[lines[-1]]

    events = trace.read(tmp_path / "my logs/trace.jsonl")
    assert [e.fault for e in events if isinstance(e, trace.Blocked)] == ["bounds", "permission"]


def test_a_script_ends_whatever_becomes_of_its_prompts(capio):
    lines = ["(sleep 0.2; echo late) &", "sleep 0.15", "cat", "PS1=mine", "yes &", "echo second"]
    done = capio("shell", typed="\ufeff" + "\r\n".join([*lines, "kill $!; wait; echo $((6 * 7))"]))
    assert (done.returncode, "42\n" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        (["slice", "write STATUS 1", "read STATUS"], 1),
        (["slice", "write STATUS 1", "quit"], 1),
        (["slice", "read STATUS", "quit"], 0),
    ],
)
def test_a_failure_at_the_prompt_of_slice_fails_the_script(capio, lines, status):
    assert capio("shell", *(f"-c{line}" for line in lines)).returncode == status


def test_a_reader_of_the_terminal_gets_an_end_of_file(capio):
    lines = ["if true; then", "\tread x || sh -c 'read y' || echo $((6 * 7))", "fi"]
    done = capio("shell", typed="\n".join(lines))
    assert (done.returncode, "\n42\n" in done.stdout, done.stderr) == (0, True, "")


def test_a_line_that_was_never_typed_is_named(capio):
    done = capio("shell", "-c", "exit 0", "-c", "", "-c", "false")
    assert (done.returncode, "before `false` was typed\n" in done.stderr) == (0, True), done.stderr


def test_it_ends_when_its_reader_leaves():
    command = [sys.executable, "-m", "capio", "shell", "-c", "yes"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as shell:
        try:
            shell.stdout.readline()
            shell.stdout.close()
            assert shell.wait(120) == 128 + signal.SIGPIPE
        finally:
            shell.kill()


def test_added_files_run_as_they_were_meant_to(capio, tmp_path):
    # The shell has a builtin `test`, and an applet `ls`.
    (tmp_path / "test.c").write_text('#include <stdio.h>\nint main(void) { puts("compiled"); }\n')
    (tmp_path / "ls").write_text("#!/bin/sh\necho saved on Windows\n", "utf-8-sig", newline="\r\n")
    (tmp_path / "data").write_bytes(bytes(6 << 20) + b"its end\n")
    files = (f"--file={name}" for name in ("test.c", "ls", "data"))
    done = capio("shell", *files, "-c", "test && ls && tail -c 8 /bin/data")
    assert "\ncompiled\nsaved on Windows\nits end\n" in done.stdout, done.stderr
    assert done.returncode == 0


def test_a_role_with_a_user_has_a_login(capio, tmp_path):
    text = f"{manifest.load('e1000e').text}\n[role.driver]\nuser = 1234\n"
    (tmp_path / "owned.toml").write_text(text)
    done = capio("shell", "--manifest=owned.toml", "-c", "su driver -c 'id -u; slice read TDT'")
    assert (done.returncode, "\n1234\n0x00000000\n" in done.stdout) == (0, True), done.stdout


def test_out_changes_no_file_of_the_users(capio, tmp_path):
    (tmp_path / "wire.pcap").write_text("mine")
    done = capio("shell", "--out=.", "-c", "true")
    assert (done.returncode, "wire.pcap" in done.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"wire.pcap": "mine"}


def test_a_fault_is_shown_while_the_user_types(at_terminal):
    shell = at_terminal("shell")
    shell.expect_exact("capio# ")
    shell.sendline("stty size; slice write STATUS 1 >/dev/null & cat")
    shell.expect_exact("50 120")
    shell.expect(r"\[emulator\] blocked: .*write of STATUS .*permission fault")
    shell.sendintr()  # ends cat, and not capio
    shell.expect_exact("capio# ")
    shell.sendline("wait")  # for the role to be free
    shell.expect(r"wait\r\n.*capio# ")
    shell.sendline("slice")
    shell.expect_exact("slice> ")
    shell.sendline("read TDT+8x\x7f")
    shell.expect_exact("SIGSEGV: bounds fault")
    shell.expect_exact("slice> ")
    shell.sendline("\x1b[A\x7f0 2")  # the line before, with another ending
    shell.expect_exact("0x0000\r\n")
    shell.expect_exact("slice> ")
    shell.sendeof()
    shell.expect_exact("capio# ")
    shell.sendline("exit 5")
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0


@pytest.mark.parametrize("ending", ["escape", "signal"])
def test_the_terminal_gets_its_modes_back(at_terminal, ending):
    shell = at_terminal("shell")
    shell.expect_exact("capio# ")
    assert not termios.tcgetattr(shell.child_fd)[3] & termios.ICANON
    if ending == "escape":
        shell.sendcontrol("]")
    else:
        shell.kill(signal.SIGTERM)
    shell.expect(pexpect.EOF)
    assert termios.tcgetattr(shell.child_fd)[3] & termios.ICANON
    assert shell.wait() == (0 if ending == "escape" else 130)


@pytest.mark.access_log
def test_gdb_stops_at_each_fault_and_the_guest_goes_on(at_terminal, tmp_path):
    shell = at_terminal("shell", "--gdb", "--out", "a folder/" + "long" * 30)
    shell.expect(r"  (gdb-multiarch .*)\r\n")
    attach = shlex.split(shell.match[1])
    shell.expect_exact("capio# ")
    shell.sendline("slice 'write TDT+8 1; write TDT+8 1'")
    for leave in ("continue", "quit"):
        shell.expect(r"bounds fault: 4-byte write at (\w+) through \$(c\d+)\s+\$\2 = (.*?)\r")
        tried, _, capability = shell.match.groups()
        base = int(tried, 16) - 8
        assert capability == f"{base:#x} [{base:#x}, {base + 4:#x}) load,store,global, tag 1"
        shell.expect_exact("(gdb) ")
        shell.sendline("backtrace")
        shell.expect(r"write_through .*commands\.c:\d+")
        shell.sendline(leave)
    shell.expect_exact(f"SIGSEGV: bounds fault at {tried}")
    shell.expect_exact("capio# ")

    gdb = at_terminal("-nx", program=attach)
    gdb.expect_exact("(gdb) ")
    gdb.sendline("print $fault")
    gdb.expect_exact("not at a capability fault")
    gdb.sendline("continue")
    gdb.expect_exact("Continuing.")
    shell.sendline("slice poke bar0+0xd0 1")
    gdb.expect(r"through \$ddc")
    gdb.sendline("caps")
    gdb.expect(r"\$pcc = \w+ \[0x0, 0x800000000000\) load,execute")
    gdb.sendline("detach")
    shell.expect_exact("SIGSEGV: bounds fault")
    assert "(gdb)" not in shell.before
    shell.sendline("exit")
    shell.expect(pexpect.EOF)

    [path] = tmp_path.glob("*/*/trace.jsonl")
    blocked = [event.register for event in trace.read(path) if isinstance(event, trace.Blocked)]
    assert blocked == ["TIDV", "TIDV", "IMS"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-c", "echo \x1b"], "line 1 cannot be typed"),
        (["-c", "printf %s 'a\tb'"], "line 1 cannot be typed: at a tab"),
        (["-c", "cat <<END\n\ta\nEND"], "line 2 cannot be typed: at a tab"),
        (["-c", "echo 'a\n\tb'"], "line 2 cannot be typed: at a tab"),
        (["--file", "absent"], "cannot read absent"),
        (["--file", "/bin/true"], "/bin/true is a program for x86-64"),
        (["--file", "a.c", "--file", "a"], "a.c and a would both be the guest's /bin/a"),
        (["--file", "absent.c"], "absent.c: No such file"),
    ],
)
def test_bad_input(capio, arguments, complaint):
    done = capio("shell", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
