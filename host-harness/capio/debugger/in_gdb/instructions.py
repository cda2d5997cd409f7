# SPDX-License-Identifier: BSD-2-Clause
"""Morello for `disassemble` and `x/i`. gdb's own disassembler does what A64 has too."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import gdb
import gdb.disassembler

from capio.isa.capability import WORD
from capio.isa.disassembly import disassemble, respell

Contents: TypeAlias = Literal["A64", "C64", "data"]

_SIZE = 4
_PAGE = 4096


class _Morello(gdb.disassembler.Disassembler):
    def __init__(self, contents: Callable[[int], Contents]) -> None:
        super().__init__("morello")
        self._contents = contents

    def __call__(self, info: Any) -> Any:
        contents = self._contents(info.address)
        word, c64 = int.from_bytes(info.read_memory(_SIZE), "little"), contents == "C64"
        text = f".word\t{word:#010x}" if contents == "data" else disassemble(word, c64=c64)
        if text is None:
            text = respell(gdb.disassembler.builtin_disassemble(info).string, c64=c64)
        elif text.startswith("adrp"):
            start, _, offset = text.partition("#")
            text = f"{start}{(info.address // _PAGE * _PAGE + int(offset, 16)) % WORD:#x}"
        return gdb.disassembler.DisassemblerResult(_SIZE, text)


def install(contents: Callable[[int], Contents]) -> None:
    """`contents` tells what is at an address."""
    gdb.disassembler.register_disassembler(_Morello(contents), "aarch64")
