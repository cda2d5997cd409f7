# SPDX-License-Identifier: BSD-2-Clause
"""`capio conformance` and `capio differential`, as a user runs them."""

import gzip
import os
import subprocess
import sys

import pytest

from capio.isa import executor

PRINTS = """
    .globl _start
_start:
    mrs x0, CurrentEL
    cmp x0, 12
    b.ne .
    ldr x0, =0x13000000
    adr x1, text
1:  ldrb w2, [x1], 1
    strb w2, [x0]
    cbnz w2, 1b
    b .
text:
    .asciz "{}"
"""


@pytest.fixture
def capio(our_qemu):
    def capio(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "capio", *arguments],
            capture_output=True,
            text=True,
            env=os.environ | {"CAPIO_QEMU": str(our_qemu)},
        )

    return capio


def program(path, text):
    path.parent.mkdir(exist_ok=True)
    source = path.with_suffix(".S")
    source.write_text(PRINTS.format(text))
    return executor.compile_program([source], path)


def test_the_bare_board_prints_until_end_of_transmission(our_qemu, tmp_path):
    hello = program(tmp_path / "hello.elf", r"hello\n\004ignored")
    done = subprocess.run([our_qemu, *executor.BOARD, "-kernel", hello], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"hello\n")


def test_conformance_passes_plain_and_compressed_programs(capio, tmp_path):
    good = program(tmp_path / "a, b/good.elf", r"OK\n\004")
    (tmp_path / "packed.elf.gz").write_bytes(gzip.compress(good.read_bytes()))
    done = capio("conformance", tmp_path)
    assert (done.returncode, done.stdout) == (0, "2 passed, 0 failed\n")
    assert "conformance" in done.stderr


def test_conformance_says_why_each_failed(capio, tmp_path):
    good = program(tmp_path / "good.elf", r"OK\n\004").read_bytes()
    program(tmp_path / "bad.elf", r"FAILED\033[2J\n\004")
    program(tmp_path / "endless.elf", r"OK\n")
    (tmp_path / "cut.elf.gz").write_bytes(gzip.compress(good)[:-20])
    (tmp_path / "text.elf").write_text("OK\n")
    (tmp_path / "x86.elf").write_bytes(good[:18] + b"\x3e" + good[19:])
    done = capio("conformance", tmp_path, "--timeout", "3")
    assert done.returncode == 1
    expected = [
        r"FAILED bad.elf: printed 'FAILED\x1b[2J'",
        "FAILED cut.elf.gz: cannot be read",
        "FAILED endless.elf: did not end within 3 s",
        "FAILED text.elf: is not an ELF file",
        "FAILED x86.elf: ended the emulator with status 1",
        "1 passed, 5 failed",
    ]
    lines = done.stdout.splitlines()
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


def test_bad_input(capio, tmp_path):
    for arguments, message in [
        (("conformance", tmp_path / "none"), "is not a folder"),
        (("conformance", tmp_path), "holds no .elf or .elf.gz file"),
        (("differential", "/bin/true"), "is not a Morello emulator"),
    ]:
        done = capio(*arguments)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_an_emulator_agrees_with_itself(capio, our_qemu):
    done = capio("differential", our_qemu, "--cases", "3000")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3000 cases of seed 1: 3000 alike, 0 known differences, 0 unexplained" in done.stdout


def test_a_planted_difference_is_found_and_shown(capio, our_qemu, tmp_path):
    """The other emulator's executor has `gclen` swapped in wherever a case has `gcbase`."""
    faulty = tmp_path / "faulty"
    faulty.write_text(
        f"""#!{sys.executable}
import os, subprocess, sys, threading
if "-kernel" not in sys.argv:
    os.execv({str(our_qemu)!r}, sys.argv)
os.rename("cases", "given")
os.mkfifo("cases")

def forward():
    with open("given", "rb") as given, open("cases", "wb", buffering=0) as cases:
        while record := given.read(1168):
            words = memoryview(bytearray(record)).cast("I")
            for n in range(-8, 0):
                if words[n] >> 10 == 0xC2C01000 >> 10:
                    words[n] |= 0x2000
            cases.write(words)

threading.Thread(target=forward, daemon=True).start()
subprocess.run([{str(our_qemu)!r}, *sys.argv[1:]])
"""
    )
    faulty.chmod(0o755)
    done = capio("differential", faulty, "--cases", "3000", "--seed", "7")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "unexplained: end, differing in registers" in done.stdout
    last_instruction = done.stdout.partition("\n  with ")[0].splitlines()[-1]
    assert "GCBASE_R_C_C" in last_instruction
