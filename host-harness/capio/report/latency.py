# SPDX-License-Identifier: BSD-2-Clause
"""Round trips of UDP echoes, from the times in a scenario's capture."""

import math
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from capio.network import host, packets
from capio.report.cases import Case

_FILE_HEADER = struct.Struct("=I20x")
_RECORD = struct.Struct("=IIII")
_MAGIC = 0xA1B2C3D4
_LONGEST_FRAME = 1 << 17
_UDP_HEADER_BYTES = 8
_BINS_A_DECADE = 24


@dataclass(frozen=True)
class Series:
    """One scenario's round trips, in rising microseconds."""

    case: Case
    times: list[int]

    def percentile(self, share: int) -> int:
        """By nearest rank."""
        return self.times[max(0, math.ceil(len(self.times) * share / 100) - 1)]


@dataclass(frozen=True)
class Plot:
    """Histograms over one logarithmic axis. Places and sizes are in percent."""

    series: list[Series]
    decades: range

    def place(self, microseconds: float) -> float:
        return round(100 * (math.log10(microseconds) - self.decades[0]) / self._width, 2)

    def bars(self, series: Series) -> Iterator[tuple[float, float, float]]:
        """Each one's left edge, width and height."""
        bins = Counter(int(math.log10(time) * _BINS_A_DECADE) for time in series.times)
        width, tallest = 100 / self._width / _BINS_A_DECADE, max(bins.values())
        for number, count in sorted(bins.items()):
            height = max(2, 100 * count / tallest)  # a single outlier stays visible
            yield self.place(10 ** (number / _BINS_A_DECADE)), round(width, 2), round(height, 1)

    @property
    def _width(self) -> int:
        return len(self.decades) - 1


def plot(cases: Iterable[Case]) -> Plot | None:
    """None if no echo left a capture."""
    found = [
        Series(case, times)
        for case in cases
        if "echo" in case.name
        and (path := case.file("wire.pcap"))
        and (times := sorted(round_trips(path)))
    ]
    if not found:
        return None
    least, most = min(s.times[0] for s in found), max(s.times[-1] for s in found)
    return Plot(found, range(int(math.log10(least)), int(math.log10(most)) + 2))


def round_trips(path: Path) -> Iterator[int]:
    """Microseconds from each datagram for the guest to the reply with the same payload."""
    waiting: dict[bytes, list[int]] = {}
    for time, frame in _frames(path):
        packet = packets.parse_ip(frame)
        if packet is None or packet.protocol != packets.UDP:
            continue
        payload = packet.body[_UDP_HEADER_BYTES:]
        if packet.target == host.GUEST.ip:
            waiting.setdefault(payload, []).append(time)
        elif sent := waiting.get(payload):
            yield max(1, time - sent.pop(0))
            if not sent:
                del waiting[payload]


def _frames(path: Path) -> Iterator[tuple[int, bytes]]:
    """As far as the capture is whole. Importing scapy's reader takes longer than all of this."""
    try:
        with path.open("rb") as stream:
            if _FILE_HEADER.unpack(stream.read(_FILE_HEADER.size)) != (_MAGIC,):
                return
            while True:
                seconds, microseconds, size, _ = _RECORD.unpack(stream.read(_RECORD.size))
                if size > _LONGEST_FRAME or len(frame := stream.read(size)) < size:
                    return
                yield seconds * 1_000_000 + microseconds, frame
    except (OSError, struct.error):
        return


def duration(microseconds: int) -> str:
    """To three figures, with its unit."""
    for unit, size in ("µs", 1), ("ms", 1_000):
        if microseconds < 999.5 * size:
            return f"{microseconds / size:.3g} {unit}"
    return f"{microseconds / 1e6:.3g} s"
