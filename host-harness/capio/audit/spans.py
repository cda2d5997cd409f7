# SPDX-License-Identifier: BSD-2-Clause
"""Sets of bytes, kept as ranges."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

Span = tuple[int, int]
"""A first byte, and the one just past the last."""


class Spans:
    """The union of some spans."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self.edges: list[int] = []
        """Starts and ends in turn, rising."""
        for start, end in sorted(span for span in spans if span[0] < span[1]):
            if self.edges and start <= self.edges[-1]:
                self.edges[-1] = max(self.edges[-1], end)
            else:
                self.edges += start, end

    def __iter__(self) -> Iterator[Span]:
        return zip(self.edges[::2], self.edges[1::2], strict=True)

    def __contains__(self, byte: int) -> bool:
        return bisect_right(self.edges, byte) % 2 == 1

    def __and__(self, other: "Spans") -> "Spans":
        return Spans((max(a, c), min(b, d)) for a, b in self for c, d in other)

    def __repr__(self) -> str:
        return ", ".join(f"[{start:#x}, {end:#x})" for start, end in self)

    def gaps(self, end: int) -> "Spans":
        """The bytes below `end` that it lacks."""
        edges = [0, *(edge for edge in self.edges if edge < end), end]
        return Spans(zip(edges[::2], edges[1::2], strict=False))

    @property
    def size(self) -> int:
        """The number of bytes."""
        return sum(end - start for start, end in self)
