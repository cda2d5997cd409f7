# SPDX-License-Identifier: BSD-2-Clause
"""Finds a page's blocks, and the markers above them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from capio.errors import InputError

_MARKER = re.compile(
    r"exit (?P<exit>\d+)|(?P<checkout>in checkout)|needs (?P<needs>\w+)"
    r"|(?P<key>file|type|until|background|step): (?P<text>.+)"
)


@dataclass
class Block:
    """A fenced block, and what the comments above it ask for."""

    where: str
    text: str
    status: int = 0
    in_checkout: bool = False
    needs: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    """Of the markers that have a colon."""

    def mark(self, comment: str) -> None:
        marker = _MARKER.fullmatch(comment)
        if marker is None:
            raise InputError(f"{self.where}: <!-- {comment} --> is not a marker")
        if marker["exit"]:
            self.status = int(marker["exit"])
        elif marker["checkout"]:
            self.in_checkout = True
        elif marker["needs"]:
            self.needs.append(marker["needs"])
        else:
            self.texts[marker["key"]] = marker["text"]


def blocks(page: Path) -> Iterator[Block]:
    """Those that are to be run, or written to a file."""
    try:
        tokens = MarkdownIt().parse(page.read_text())
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read {page}: {error}") from error
    comments: list[str] = []
    for token in tokens:
        if token.type == "html_block":
            comments += re.findall(r"<!--\s*(.*?)\s*-->", token.content, re.DOTALL)
            continue
        if token.type == "fence" and token.map:
            block = Block(f"{os.path.relpath(page)}:{token.map[0] + 1}", token.content)
            for comment in comments:
                block.mark(comment)
            language = token.info.strip()
            if language == "sh" or "file" in block.texts:
                yield block
            elif comments or language in ("bash", "shell"):
                raise InputError(f"{block.where}: only a block in `sh` is run")
        elif stray := next(filter(_MARKER.fullmatch, comments), None):
            raise InputError(f"{page}: <!-- {stray} --> has no block below it")
        comments = []
