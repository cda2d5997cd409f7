# SPDX-License-Identifier: BSD-2-Clause
"""Finds the line of a key or table. tomllib keeps no positions, so tree-sitter reads it again."""

import functools
from collections import Counter
from typing import TypeAlias

import tree_sitter_toml
from tree_sitter import Language, Node, Parser

Where: TypeAlias = tuple[str | int, ...]
"""Keys and array indexes from the top of a file, such as ("slice", 2, "offset")."""


def line_of(text: str, where: Where) -> int:
    """The line of `where` in valid TOML, or else that of the nearest table around it."""
    return _index(text).line_of(tuple(s.lower() if isinstance(s, str) else s for s in where))


class _Index:
    """Looks into a table only when it is asked about, since a file may have thousands."""

    def __init__(self, text: str) -> None:
        self._lines: dict[Where, int] = {}
        self._unread: dict[Where, list[Node]] = {}
        self._elements: Counter[Where] = Counter()
        tree = Parser(Language(tree_sitter_toml.language())).parse(text.encode())
        self._unread[()] = [tree.root_node]

    def line_of(self, where: Where) -> int:
        line = 1
        for length in range(len(where)):
            while self._unread.get(where[:length]):
                for node in self._unread.pop(where[:length]):
                    self._read(node, where[:length])
            line = self._lines.get(where[: length + 1], line)
        return line

    def _read(self, node: Node, where: Where) -> None:
        children = [child for child in node.named_children if child.type != "comment"]
        for index, child in enumerate(children[node.type in _KEYED :]):
            inner = (*where, index) if node.type == "array" else where
            if child.type in _KEYED:
                inner += _keys(child.named_child(0))
            if child.type == "table_array_element":
                self._elements[inner] += 1
                inner += (self._elements[inner] - 1,)
            row, _ = child.start_point
            for length in range(len(where) + 1, len(inner) + 1):
                self._lines.setdefault(inner[:length], row + 1)
            self._unread.setdefault(inner, []).append(child)


_KEYED = {"table", "table_array_element", "pair"}
_index = functools.lru_cache(maxsize=2)(_Index)


def _keys(key: Node | None) -> Where:
    text = (key and key.text) or b""
    return tuple(word.strip("\"' \t").lower() for word in text.decode().split("."))
