# SPDX-License-Identifier: BSD-2-Clause
"""Morello's instructions as assembly. The bits are morello.txt's, and the operands syntax.txt's."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files

from capio.isa.encodings import MORELLO, SYSTEM_REGISTERS, Encoding

_OPERAND = re.compile(r"\{(\w+):(\+?)([a-z]+)(\d*)\}")
# A64 has these as they are, and C64 has ADRDP_C_ID_C and ADRP_C_IP_C in place of the second.
_SHARED = ("ADR_C_I_C", "ADRP_C_I_C")
_ONLY_C64 = ("ADRDP_C_ID_C", "ADRP_C_IP_C")
_KEYWORDS = {
    "condition": "eq ne cs cc mi pl vs vc hi ls ge lt gt le al nv",
    "permissions": "#0 x w wx r rx rw rwx",
    "seal": "#0 rb lpb lb",
    "extend": "uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx",
}
_ALIASES = [(re.compile(r"^cpy\b"), "mov"), (re.compile(r"^subs\txzr, "), "cmp\t")]
_SYSTEM_NAMES = {
    "s3_{}_c{}_c{}_{}".format(*number): name for name, number in SYSTEM_REGISTERS.items()
}
# In the text of an A64 instruction, the registers that are capabilities in C64.
_CAPABILITY = re.compile(r"(\[|^adr\s+|^[di]c\s+\w*va\w*, )(?:x(?=\d|zr)|(?=sp\b))")


def disassemble(word: int, *, c64: bool) -> str | None:
    """A Morello instruction, with a tab after its mnemonic. None for one that A64 has too."""
    for encoding, template in _forms(c64=c64):
        if (fields := encoding.decode(word)) is not None:
            operands = _OPERAND.sub(_Instruction(encoding, fields, c64).operand, template)
            mnemonic = re.sub(r"^A(?=LD|ST)|_.*", "", encoding.name).lower()
            text = f"{mnemonic}\t{operands}"
            for pattern, alias in _ALIASES:
                text = pattern.sub(alias, text)
            return text
    return None


def respell(text: str, *, c64: bool) -> str:
    """What a disassembler for plain A64 gave for any other instruction, as Morello has it."""
    text = re.sub(r"\bs3_\d_c1_c2_2\b", lambda found: _system_name(found[0]), text)
    return _CAPABILITY.sub(r"\1c", text) if c64 else text


def _system_name(number: str) -> str:
    return _SYSTEM_NAMES.get(number, number)


@cache
def _forms(*, c64: bool) -> list[tuple[Encoding, str]]:
    lines = files("capio.isa").joinpath("syntax.txt").read_text().splitlines()
    rows = [re.split(r"  +", line) for line in lines if line and not line.startswith("#")]
    patterns = [(pattern, template) for names, template in rows for pattern in names.split()]
    return [
        (encoding, next(template for pattern, template in patterns if fnmatchcase(name, pattern)))
        for name, encoding in MORELLO.items()
        if name not in _SHARED and (c64 or name not in _ONLY_C64)
    ]


def _register(bank: str, number: int) -> str:
    """Register 31 is the zero register, but in the banks "csp" and "xsp"."""
    if number < 31:
        return f"{bank[0]}{number}"
    return {"csp": "csp", "xsp": "sp"}.get(bank, f"{bank}zr")


def _signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


@dataclass(frozen=True)
class _Instruction:
    encoding: Encoding
    fields: dict[str, int]
    c64: bool

    def operand(self, found: re.Match[str]) -> str:
        """With a plus it is an offset, which is left out if it is zero."""
        field, is_offset, kind, number = found.groups()
        text = self._text(field, kind, int(number or 1))
        return text if not is_offset else f", #{text}" * (text != "0")

    def _text(self, field: str, kind: str, number: int) -> str:
        fields, value = self.fields, self.fields[field]
        match kind:
            case "c" | "csp" | "x" | "w":
                text = _register(kind, value)
            case "base" | "other":
                text = _register("csp" if self.c64 == (kind == "base") else "xsp", value)
            case "vector":
                text = f"{self.encoding.name[-1].lower()}{value}"
            case "u":
                text = str(value * number)
            case "s":
                text = str(_signed(value, self.encoding.fields[field][1]) * number)
            case "lsl":
                text = f", lsl #{number}" * value
            case "page" | "datapage":
                pages = value << 2 | fields["immlo"]
                text = hex((_signed(pages, 20) if kind == "page" else pages) << 12)
            case "extended":
                text = _extended(value, fields["option"], fields["imm3"] or None)
            case "index":
                option = fields["sign"] << 2 | 2 | fields["sz"]
                text = _extended(value, option, number if fields["S"] else None)
            case "system":
                name = "s{}_{op1}_c{CRn}_c{CRm}_{op2}".format(2 + fields["o0"], **fields)
                text = _system_name(name)
            case _:
                text = _KEYWORDS[kind].split()[value]
        return text


def _extended(number: int, option: int, shift: int | None) -> str:
    extend = _KEYWORDS["extend"].split()[option].replace("uxtx", "lsl")
    register = _register("x" if option % 4 == 3 else "w", number)
    if shift is None:
        return register if extend == "lsl" else f"{register}, {extend}"
    return f"{register}, {extend} #{shift}"
