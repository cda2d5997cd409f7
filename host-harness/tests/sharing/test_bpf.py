# SPDX-License-Identifier: BSD-2-Clause
"""The handlers' verifier and interpreter on the host, with sanitizers.

CAPIO_BPF_CASES makes the fuzzing longer.
"""

import ctypes
import itertools
import operator
import os
import random
import re
import struct
import subprocess
from collections import Counter

import pytest

from capio import paths
from capio.build import compiler
from capio.build.inputs import CROSS_COMPILE

CASES = int(os.environ.get("CAPIO_BPF_CASES", 30_000))
TESTS, CORE = paths.GUEST / "tests", paths.GUEST / "slicer/core"
VERIFIER = CORE / "bpf-verify.c"
FP = 10


def insn(opcode, dst=0, src=0, offset=0, imm=0):
    return struct.pack("<BBhI", opcode, src << 4 | dst, offset, imm % 2**32)


def wide(dst, value):
    return insn(0x18, dst, imm=value) + insn(0, imm=value >> 32)


ZERO, EXIT = insn(0xB7), insn(0x95)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Builds the test program, with some text of the verifier replaced."""
    folder = tmp_path_factory.mktemp("bpf")
    cc = [
        *("cc", "-std=gnu11", "-g", "-Wall", "-Wextra", "-Werror", "-no-pie"),
        *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
        *(f"-I{path}" for path in (paths.GUEST / "include", TESTS / "core", CORE)),
    ]
    sources = [TESTS / "check.c", TESTS / "bpf/main.c", paths.GUEST / "tests/fuzz/rng.c"]
    subprocess.run(
        [*cc, "-c", *sources, CORE / "blob.c", CORE / "bpf-run.c"], cwd=folder, check=True
    )

    def build(old="", new=""):
        assert old in VERIFIER.read_text()
        source = tmp_path_factory.mktemp("verifier") / VERIFIER.name
        source.write_text(VERIFIER.read_text().replace(old, new))
        program = source.with_name("bpf-test")
        subprocess.run(
            [*cc, *["-w"] * bool(old), "-o", program, source, *folder.glob("*.o")], check=True
        )
        return program

    return build


@pytest.fixture(scope="module")
def program(build):
    return build()


@pytest.fixture(scope="module")
def judge(program):
    """The refusal, fault or result of code with two arguments. The first has the four words."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "judge_programs"], **pipes) as core:

        def judge(code, words=(1, 2, 3, 4)):
            core.stdin.write(struct.pack("=5I", len(code) // 8, *words) + code)
            core.stdin.flush()
            verdict = core.stdout.readline().decode().strip()
            assert verdict, "it crashed"
            return int(verdict.split()[1], 0) if verdict.startswith("result") else verdict

        yield judge
    assert core.returncode == 0


REFUSED = {
    "empty": (b"", "it has 0 instructions"),
    "long": (ZERO * 512 + EXIT, "it has 513 instructions"),
    "no exit": (ZERO, "0: it leads out"),
    "jump before the start": (insn(0x05, offset=-2), "0: it leads out"),
    "jump past the end": (ZERO + insn(0x15, offset=1) + EXIT, "1: it leads out"),
    "jump to itself": (insn(0x05, offset=-1), "0: it is in or after a loop"),
    "bounded loop": (ZERO + insn(0x07, imm=1) + insn(0xA5, 0, 0, -2, 3) + EXIT, "2: it is in or"),
    "dead code": (ZERO + EXIT + EXIT, "2: nothing leads"),
    "dead loop": (ZERO + EXIT + insn(0x05, offset=-1), "2: it is in or after a loop"),
    "half an instruction": (insn(0x15, 1, offset=1) + wide(0, 1) + EXIT, "0: it jumps into the"),
    "cut short": (wide(0, 1)[:8], "0: its second half"),
    "helper": (insn(0x85, imm=5) + EXIT, "0: it is a call"),
    "map": (insn(0x18, 0, 1) + insn(0) + EXIT, "no maps"),
    "atomic": (ZERO + insn(0xC3, 1, 0) + EXIT, "1: it is not one"),
    "packet load": (insn(0x20) + EXIT, "0: it is not one"),
    "signed division": (ZERO + insn(0x37, 0, 0, 1, 2) + EXIT, "1: it is not one"),
    "r11": (insn(0xB7, 11) + ZERO + EXIT, "past r10"),
    "no result": (EXIT, "reads r0"),
    "argument not given": (insn(0xBF, 0, 3) + EXIT, "reads r3"),
    "written on one path": (insn(0x15, 1, offset=1) + ZERO + EXIT, "2: it reads r0"),
    "frame pointer returned": (insn(0xBF, 0, FP) + EXIT, "0: it uses r10"),
    "frame pointer compared": (ZERO + insn(0x25, FP) + EXIT, "1: it uses r10"),
    "frame pointer stored": (insn(0x63, 1, FP) + ZERO + EXIT, "0: it uses r10"),
    "frame pointer moved": (insn(0xB7, FP) + ZERO + EXIT, "0: it uses r10"),
    "above the stack": (insn(0x7A, FP, offset=-7) + ZERO + EXIT, "outside the stack"),
    "below the stack": (insn(0x72, FP, offset=-513) + ZERO + EXIT, "outside the stack"),
    "stack half written": (insn(0x62, FP, 0, -8) + insn(0x79, 0, FP, -8) + EXIT, "1: it reads st"),
    "stack written on one path": (
        insn(0x15, 1, offset=1) + insn(0x72, FP, 0, -1) + insn(0x71, 0, FP, -1) + EXIT,
        "2: it reads stack",
    ),
    "a byte of the device": (insn(0x71, 0, 1) + EXIT, "must have 32 bits"),
}


@pytest.mark.parametrize(("code", "cause"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_instruction_and_the_cause(judge, code, cause):
    assert cause in judge(code)


RUN = {
    "longest": (ZERO + insn(0x07, imm=1) * 510 + EXIT, 510),
    "backwards without a loop": (insn(0x05, offset=1) + EXIT + ZERO + insn(0x05, offset=-3), 0),
    "lowest stack": (insn(0x7A, FP, 0, -512, -2) + insn(0x69, 0, FP, -512) + EXIT, 0xFFFE),
    "device": (insn(0x62, 1, 0, 8, 77) + insn(0x61, 0, 1, 8) + EXIT, 77),
    "a pointer is no address": (insn(0xBF, 0, 2) + EXIT, 2 << 32),
    "past the slice": (ZERO + insn(0x62, 1, 0, 16) + EXIT, "fault at 1: write 1+16"),
    "before the slice": (insn(0x61, 0, 2, -4) + EXIT, "fault at 0: read 2-4"),
    "forged": (wide(0, 0xFFFF_8000_0000_0010) + insn(0x61) + EXIT, "fault at 2: read 0+16"),
    "little-endian": (wide(0, 0x0102030405060708) + insn(0xD4, imm=32) + EXIT, 0x05060708),
    "big-endian": (wide(0, 0x0102030405060708) + insn(0xDC, imm=16) + EXIT, 0x0807),
    "negation": (insn(0xB7, imm=1) + insn(0x84) + EXIT, 0xFFFF_FFFF),
}


@pytest.mark.parametrize(("code", "outcome"), RUN.values(), ids=RUN)
def test_what_is_accepted_runs(judge, code, outcome):
    assert judge(code) == outcome


@pytest.mark.parametrize(("bits", "alu", "jump"), [(32, 0x04, 0x06), (64, 0x07, 0x05)])
def test_arithmetic_and_jumps_are_those_of_rfc_9669(judge, bits, alu, jump):
    def signed(number):
        return number - (number >> bits - 1 << bits)

    def on_signed(compare):
        return lambda a, b: compare(signed(a), signed(b))

    arithmetic = {
        **{0x00: operator.add, 0x10: operator.sub, 0x20: operator.mul, 0xB0: lambda a, b: b},
        **{0x40: operator.or_, 0x50: operator.and_, 0xA0: operator.xor},
        **{0x30: lambda a, b: a // b if b else 0, 0x90: lambda a, b: a % b if b else a},
        **{0x60: lambda a, b: a << b % bits, 0x70: lambda a, b: a >> b % bits},
        0xC0: lambda a, b: signed(a) >> b % bits,
    }
    jumps = {
        **{0x10: operator.eq, 0x50: operator.ne, 0x40: lambda a, b: bool(a & b)},
        **{0x20: operator.gt, 0x30: operator.ge, 0xA0: operator.lt, 0xB0: operator.le},
        **{0x60: on_signed(operator.gt), 0x70: on_signed(operator.ge)},
        **{0xC0: on_signed(operator.lt), 0xD0: on_signed(operator.le)},
    }
    numbers = [0, 3, 33, -1, -(2**31), 2**32 + 3, 2**63]
    for a, b in itertools.product(numbers, repeat=2):
        forms = [(0x08, 2, 0), *[(0, 0, b)] * (b < 2**31)]
        for (flag, src, imm), (code, function) in itertools.product(forms, arithmetic.items()):
            got = judge(wide(0, a) + wide(2, b) + insn(alu | code | flag, 0, src, 0, imm) + EXIT)
            assert got == function(a % 2**bits, b % 2**bits) % 2**bits, (code, flag, a, b)
        for (flag, src, imm), (code, function) in itertools.product(forms, jumps.items()):
            test = insn(jump | code | flag, 1, src, 1, imm)
            got = judge(wide(1, a) + wide(2, b) + insn(0xB7, imm=1) + test + ZERO + EXIT)
            assert got == function(a % 2**bits, b % 2**bits), (code, flag, a, b)


def test_c_means_the_same_in_a_handler_as_on_the_host(artifacts, judge, tmp_path):
    source, library = TESTS / "bpf/tangle.bpf.c", tmp_path / "tangle.so"
    for command in (
        compiler.handler_command(artifacts.sdk(), [str(source), "-o", "tangle.o"]),
        [f"{CROSS_COMPILE}objcopy", "-Ielf64-little", "-Obinary", "-j.text", "tangle.o", "code"],
        ["cc", "-shared", "-o", library, source],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    native, code = ctypes.CDLL(str(library)).tangle, (tmp_path / "code").read_bytes()
    native.restype = ctypes.c_uint64
    chance = random.Random(1)
    for _ in range(300):
        words = [chance.getrandbits(chance.choice([1, 8, 32, 32])) for _ in range(4)]
        assert judge(code, words) == native((ctypes.c_uint32 * 4)(*words)), words


def fuzz(program, cases):
    return subprocess.run([program, "fuzz", "1", str(cases)], capture_output=True, text=True)


def test_random_programs_end_and_depend_on_nothing_unwritten(program):
    done = fuzz(program, CASES)
    assert done.returncode == 0, done.stderr
    kinds = Counter(line.split()[0] for line in done.stdout.splitlines())
    assert kinds.total() == CASES
    assert min(kinds["result"], kinds["instruction"], 10 * kinds["fault"]) > CASES / 10
    causes = re.findall(r'"((?:it|its|an|nothing) [^"%]+)"', VERIFIER.read_text())
    assert len(causes) > 10
    assert [cause for cause in causes if cause not in done.stdout] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("into->registers |= from->registers", "into->registers = from->registers"),
        ("else if (*bits & bit)", "else if (false)"),
        ("insn->offset > -size", "insn->offset > -1"),
        ("next >= verifier->length", "next > verifier->length"),
    ],
)
def test_a_broken_check_is_found(build, old, new):
    done = fuzz(build(old, new), 1_000_000)
    assert re.search("not true|Sanitizer|runtime error", done.stderr), done.stderr
