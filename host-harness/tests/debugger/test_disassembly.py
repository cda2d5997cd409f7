# SPDX-License-Identifier: BSD-2-Clause
"""What is disassembled gives the same words when it is assembled again."""

import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import capio
from capio import paths
from capio.build.inputs import CROSS_COMPILE
from capio.debugger.program import read_programs
from capio.debugger.session import GDB
from capio.isa.disassembly import disassemble
from capio.isa.encodings import MORELLO

# The assembler has neither the other kind of base, nor A64's own ADR and ADRP.
UNKNOWN_TO_THE_ASSEMBLER = re.compile(r"ALD|AST|ADR_C_I_C|ADRP_C_I_C")
# Fields with values that are reserved, or that have no name.
CHOICES = {"imm3": range(5), "form": (1, 2, 3), "o0": [1]}
DDC = {"op1": 3, "CRn": 4, "CRm": 1, "op2": 1}


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[:4000]
    return done.stdout


def code_of(path):
    run(f"{CROSS_COMPILE}objcopy", "-Obinary", "-j.text", path, f"{path}.bin")
    return [word for (word,) in struct.iter_unpack("<I", Path(f"{path}.bin").read_bytes())]


def assemble(toolchain, lines, folder):
    (folder / "again.s").write_text("\n".join(lines) + "\n")
    run(toolchain.compiler, "-c", "again.s", cwd=folder)
    return code_of(folder / "again.o")


def differences(toolchain, lines, words, folder):
    again = assemble(toolchain, lines, folder)
    return [line for line, one, other in zip(lines, words, again, strict=True) if one != other]


def samples(encoding, chance):
    """Registers differ, since some instructions demand that. Each is 31 in one sample."""
    registers = [name for name in encoding.fields if re.fullmatch(r"[CR][dnmst]2?", name)]
    for last in [*registers, *[None] * 12]:
        fields = {
            name: chance.choice(CHOICES.get(name, range(1 << width)))
            for name, (_, width) in encoding.fields.items()
        }
        fields |= dict(zip(registers, chance.sample(range(31), len(registers)), strict=True))
        yield encoding(**fields | ({last: 31} if last else {}) | (DDC if "op2" in fields else {}))


def test_each_encoding_goes_round(toolchain, tmp_path):
    chance = random.Random(1)
    known = [one for name, one in MORELLO.items() if not UNKNOWN_TO_THE_ASSEMBLER.match(name)]
    words = [word for encoding in known for word in samples(encoding, chance)]
    lines = [disassemble(word, c64=True) for word in words]
    assert differences(toolchain, lines, words, tmp_path) == []


@pytest.mark.parametrize(
    ("name", "fields", "text"),
    [
        ("ALDRB_R_RRB_B", {"Rm": 3, "sz": 1, "S": 1}, "ldrb\tw0, [c2, x3, lsl #0]"),
        ("ALDRSH_R_RRB_64", {"Rm": 3, "sign": 1, "S": 1}, "ldrsh\tx0, [c2, w3, sxtw #1]"),
        ("ASTR_R_RUI_64", {"imm9": 511}, "str\tx0, [c2, #4088]"),
        ("ALDR_C_RUI_C", {"imm9": 1}, "ldr\tc0, [c2, #16]"),
        ("ALDUR_V_RI_Q", {"imm9": -16}, "ldur\tq0, [c2, #-16]"),
        ("ASTLRB_R_R_B", {}, "stlrb\tw0, [c2]"),
        ("LDR_C_RUIB_C", {"imm12": 2}, "ldr\tc0, [x2, #32]"),
    ],
)
def test_a64_has_the_other_base(name, fields, text):
    word = MORELLO[name](Rn=2, **fields)
    assert disassemble(word, c64=False) == text
    assert disassemble(word, c64=True) == re.sub(r"\[.", "[x" if "[c" in text else "[c", text)


def test_every_encoding_has_a_name_in_both_states():
    chance = random.Random(1)
    for name, encoding in MORELLO.items():
        for c64 in (False, True):
            texts = {disassemble(word, c64=c64) for word in samples(encoding, chance)}
            is_shared = name.startswith("ADR") and (not c64 or name == "ADR_C_I_C")
            assert (None in texts) == is_shared, name


def test_all_that_the_compiler_and_the_library_emit_goes_round_through_gdb(toolchain, tmp_path):
    program, library = tmp_path / "program", toolchain.prefix / "lib/libc.a"
    source = paths.TOOLCHAIN / "tests/language/builtins.c"
    whole = ["-Wl,--whole-archive", library, "-Wl,--no-whole-archive"]
    run(toolchain.compiler, "-w", f"-I{source.parents[1]}", source, *whole, "-o", program)
    [known] = read_programs([program])
    start = re.search(r"\.text +\w+ +(\w+)", run(f"{CROSS_COMPILE}objdump", "-h", program))[1]
    placed = enumerate(code_of(program), int(start, 16) // 4)
    words = sorted({word for place, word in placed if not known.is_data(4 * place)})
    assemble(toolchain, [f".inst {word}" for word in words], tmp_path)
    set_up = (
        f"import sys; sys.path.insert(0, {str(Path(capio.__file__).parents[1])!r}); "
        "from capio.debugger.in_gdb import instructions; instructions.install(lambda _: 'C64')"
    )
    commands = ["-ex", f"python {set_up}", "-ex", f"x/{len(words)}i 0"]
    listing = run(GDB, "-nx", "-batch", tmp_path / "again.o", *commands)

    def relative(address, text):
        """The assembler takes an offset where gdb shows an address."""
        origin = int(address, 16) & (~0xFFF if text.startswith("adrp") else ~0)
        target = r"(?<=[\t ])(0x\w+)$"
        return re.sub(target, lambda found: f"#{int(found[1], 16) - origin:#x}", text)

    shown = re.findall(r"^ +(0x\w+):\t(.*?)\s*(?://.*)?$", listing, re.MULTILINE)
    lines = [relative(*line) for line in shown]
    assert (len(words) > 20_000, ".inst" in listing) == (True, False)
    assert differences(toolchain, lines, words, tmp_path) == []


@pytest.mark.access_log
def test_gdb_names_them_in_a_hybrid_program_and_in_the_kernel(debug):
    kernel = "x/400i $cvbar_el1.address + 0x400"
    said = debug(["-cslice write TDT+8 1"], "x/i $pc", "display/i $pc", "display", kernel)
    assert re.search(r"\tstr\tw\d+, \[c\d+, x\d+\]", said[0]), said
    assert said[0] in said[2]
    assert re.search(r"\tstp\tx0, x1, \[sp", said[3])
    assert ".inst" not in said[3]


@pytest.mark.access_log
@pytest.mark.usefixtures("_capio_purecap")
def test_a_jump_table_is_shown_as_data(debug):
    options = ["--abi=purecap", "--file=pointers.c", "--break=main", "-cpointers a b"]
    said = debug(options, "disassemble printf_core")
    assert ("\t.word\t" in said[0], "\tscbnds\t" in said[0], ".inst" in said[0]) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("options", [[], ["-mabi=purecap"]], ids=["hybrid", "purecap"])
def test_the_compilers_assembly_names_them(toolchain, options):
    """A hybrid file has .inst once, in the assembler macro that all its instructions use."""
    source = paths.DEVICES / "e1000e/driver/loans.c"
    text = run(sys.executable, "-m", "capio", "cc", *options, "-S", "-o-", source)
    assert text.count(".inst") == (not options)
    assert re.search(r"\tscbndse?\s+c\d" if options else r"morello scvalue x\d+, x\d+,", text)
