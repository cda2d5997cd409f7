# SPDX-License-Identifier: BSD-2-Clause
"""Makes a pointer that is an element of an array, or the target of another, act as a pointer.

gdb has no pointer of 16 bytes, so the compiler describes such a one as a structure around its
address. These are that structure's operators, which gdb looks for only if its language is C++.
"""

import operator
from collections.abc import Callable
from typing import Any

import gdb
import gdb.types
import gdb.xmethod

_UNARY: dict[str, Callable[[Any], Any]] = {
    "*": lambda pointer: pointer.dereference(),
    "->": lambda pointer: pointer,
    "!": operator.not_,
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "[]": operator.getitem,
    "+": operator.add,
    "-": operator.sub,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}


def is_element(kind: Any) -> bool:
    return bool(kind.tag == "__capability")


def _unwrapped(value: Any) -> Any:
    return value["value"] if is_element(value.type.strip_typedefs()) else value


class _Operator(gdb.xmethod.XMethodWorker):
    def __init__(self, function: Callable[..., Any], argument: Any = None) -> None:
        self._function = function
        self._argument = argument

    def get_arg_types(self) -> Any:
        return self._argument

    def get_result_type(self, this: Any, *arguments: Any) -> Any:
        return self(this, *arguments).type

    def __call__(self, this: Any, *arguments: Any) -> Any:
        result = self._function(this["value"], *map(_unwrapped, arguments))
        return result if isinstance(result, gdb.Value) else gdb.Value(result)


class _Operators(gdb.xmethod.XMethodMatcher):
    def match(self, kind: Any, name: str) -> list[_Operator]:
        sign, found = name.removeprefix("operator"), []
        if is_element(kind) and sign in _UNARY:
            found.append(_Operator(_UNARY[sign]))
        if is_element(kind) and sign in _BINARY:
            others = kind, gdb.lookup_type("long"), gdb.lookup_type("void").pointer()
            found += [_Operator(_BINARY[sign], other) for other in others]
        return found


class _TypeNames(gdb.types.TypePrinter):
    """For `whatis` and `ptype`."""

    def instantiate(self) -> "_TypeNames":
        return self

    def recognize(self, kind: Any) -> str | None:
        return None if (declared := _as_declared(kind)) == kind else str(declared)


def _as_declared(kind: Any) -> Any:
    if kind.code == gdb.TYPE_CODE_PTR:
        return kind if (to := _as_declared(kind.target())) == kind.target() else to.pointer()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return (
            kind
            if (of := _as_declared(kind.target())) == kind.target()
            else of.array(*kind.range())
        )
    return _as_declared(kind["value"].type) if is_element(kind) else kind


def install() -> None:
    gdb.xmethod.register_xmethod_matcher(None, _Operators("capio"))
    gdb.types.register_type_printer(None, _TypeNames("capio"))
