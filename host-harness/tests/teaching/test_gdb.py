# SPDX-License-Identifier: BSD-2-Clause
"""gdb and the guest take turns at one terminal."""

import shlex

import pexpect
import pytest

pytestmark = [pytest.mark.access_log, pytest.mark.usefixtures("_capio_purecap")]

GREET = r"""#include <stdio.h>
int main(void)
{
	char name[16];
	puts("Who is it?");
	scanf("%15s", name);
	printf("Hello, %s\n", name);
}
"""
PROMPT = "(gdb) "


@pytest.fixture
def options(tmp_path):
    (tmp_path / "greet.c").write_text(GREET)
    return ["shell", "--abi=purecap", "--file=greet.c"]


def test_keys_go_to_the_program_while_it_runs(at_terminal, options):
    shell = at_terminal(*options, "--break=main", "--ex=print sizeof name")
    for name in ("Ada", "Bob"):
        shell.expect_exact("capio# ")
        shell.sendline("greet")
        shell.expect(r"Breakpoint 1, main \(\) at greet.c:5.*\$\d = 16\s+\(gdb\) ")
        shell.sendline("next")
        shell.expect(r"Who is it\?\s+6\s+scanf.*\(gdb\) ")
        shell.sendline("next")
        assert shell.expect_exact([PROMPT, pexpect.TIMEOUT], timeout=1) == 1
        shell.sendline(name)
        shell.expect(r"7\s+printf.*\(gdb\) ")
        assert "Warning" not in shell.before
        shell.sendline("continue")
        shell.expect_exact(f"Hello, {name}")
    shell.sendline("exit")
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0


def test_another_terminal_sets_breakpoints_before_the_program_starts(at_terminal, options):
    shell = at_terminal(*options, "--gdb", "-O0")
    shell.expect(r"  (gdb-multiarch .*)\r\n")
    attach = shlex.split(shell.match[1])
    shell.expect_exact("capio# ")
    gdb = at_terminal("-nx", program=attach)
    for command in ("break greet.c:7", "continue"):
        gdb.expect_exact(PROMPT)
        gdb.sendline(command)
    gdb.expect_exact("Continuing.")
    gdb.sendintr()
    gdb.expect(r"SIGINT.*\(gdb\) ")
    gdb.sendline("continue")
    gdb.expect_exact("Continuing.")

    shell.sendline("echo Ada | greet")
    gdb.expect(r"Breakpoint 1, main.*\(gdb\) ")
    assert "Warning" not in gdb.after
    gdb.sendline("print name")
    gdb.expect_exact('= "Ada')
    gdb.close(force=True)
    shell.expect_exact("Hello, Ada")
