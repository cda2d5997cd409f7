# SPDX-License-Identifier: BSD-2-Clause
"""Finds the line of a key or table. tomllib keeps no positions, so tree-sitter reads it again."""

import functools
from collections import Counter
from typing import TypeAlias

import tree_sitter_toml
from tree_sitter import Language, Node, Parser

Where: TypeAlias = tuple[str | int, ...]
"""Keys and array indexes from the top of a file, such as ("slice", 2, "offset")."""

_DEEPEST = 6


def line_of(text: str, where: Where) -> int:
    """The line of `where` in valid TOML, or else that of the nearest table around it."""
    lines = _lines(text)
    folded = tuple(step.lower() if isinstance(step, str) else step for step in where)
    prefixes = (folded[:length] for length in range(len(folded), 0, -1))
    return next((lines[prefix] for prefix in prefixes if prefix in lines), 1)


@functools.lru_cache(maxsize=2)
def _lines(text: str) -> dict[Where, int]:
    lines: dict[Where, int] = {}
    elements: Counter[Where] = Counter()

    def visit(node: Node, where: Where) -> None:
        children = [child for child in node.named_children if child.type != "comment"]
        if node.type in {"table", "table_array_element", "pair"}:
            where += _keys(children.pop(0))
        if node.type == "table_array_element":
            elements[where] += 1
            where += (elements[where] - 1,)
        row, _ = node.start_point
        for length in range(1, len(where) + 1):
            lines.setdefault(where[:length], row + 1)
        if len(where) < _DEEPEST:
            for index, child in enumerate(children):
                visit(child, (*where, index) if node.type == "array" else where)

    tree = Parser(Language(tree_sitter_toml.language())).parse(text.encode())
    visit(tree.root_node, ())
    return lines


def _keys(key: Node) -> Where:
    return tuple(word.strip("\"' \t").lower() for word in (key.text or b"").decode().split("."))
