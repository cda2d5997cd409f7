# SPDX-License-Identifier: BSD-2-Clause
"""Knows capio's files by their content, where no ledger has their fingerprints.

That is so in the folders of capio 0.1.0, for a file that was copied out of its folder, and for the
logs of a guest that was killed.
"""

import html
import os
import re
import stat
import zlib
from contextlib import suppress
from pathlib import Path

_END_BYTES = 128 << 10
_FORMAT = rb'\{\s*"format": ?\d+,\s*'
_TRACE = _FORMAT + rb'"emulator": ?"qemu-system-morello '
_VERSIONS = rb'"versions": ?\{\s*"capio":'
_VERDICTS = rb'"manifest": ?\{\s*"name":[^[]*"scenarios": ?\[\s*\{\s*"name":[^}]*"outcome":'

# Content that only capio writes.
_PROOFS = {
    "results.json": _FORMAT + rb'(%s|.*%s.*"scenarios":).*\}\s*\Z' % (_VERDICTS, _VERSIONS),
    "audit.json": _FORMAT + rb'.*%s.*"roles":.*\}\s*\Z' % _VERSIONS,
    "evaluation.json": _FORMAT + rb'"command": ?"capio eval.*\}\s*\Z',
    "bench.json": _FORMAT + rb'"date": ?"[-\d]+",\s*"quick":.*"busy_cores":.*"works":.*\}\s*\Z',
    "evaluation.md": rb"# Evaluation\n\nWritten by `capio eval.*\n## Versions\n\n(- [^\n]*\n)*\Z",
    "report.html": rb".{0,1024} \xc2\xb7 capio</title>.*</html>\s*\Z",
    "junit.xml": rb'<\?xml[^>]*>\s*<testsuites name="capio".*(</testsuites>|/>)\s*\Z',
    "unfinished.txt": rb"it was (killed, or is still going|interrupted)\n\Z",
    "replay.sh": rb"#!/bin/sh\n# Runs this scenario again, [^\n]*\n(exec [^\n]* -P -m capio "
    rb"|PATH=[^\n]*\n((\[ -d|echo) [^\n]*\n)*exec capio )"
    rb'[^\n]* --out "\$\{1:-\$\(mktemp -d\)\}"\n\Z',
    "attach-gdb.py": rb'# SPDX[^\n]*\n"""Runs inside gdb, not in capio.*\nattach\([^\n]*\)\n\Z',
    "console.log": rb"Booting Linux on physical CPU [^\n]*\nLinux version \S+ \(capio@capio\)",
    "trace.jsonl": _TRACE,
    "raw.log": _TRACE,
}
# Content that capio writes under these names, as another program might.
_PLOT = rb"\x89PNG.{33}pHYs\0\0\x10\xeb\0\0\x10\xeb\x01.{8}IDAT"  # 110 dpi, and no metadata
_LIKENESSES = {
    "console.log": rb"(B[^\n]*(\n[^\n]*)?)?\Z",  # cut within its first two lines
    "emulator.log": rb"\Z|.*(?i:qemu)|\*\*\nERROR:",
    "raw.log": rb"\Z|Taking exception|Exception return|[\d@.:]*(memory_region_ops|\w+_[rt]x)_",
    "wire.pcap": rb"\Z|\xd4\xc3\xb2\xa1\x02\0\x04\0{11}\x01\0\x01\0\0\0",  # a snaplen of 65,536
    "layout.json": rb'\{"regions":\[(\]|\{"device":"[^"]*","name":"[^"]*","kind":)',
    "manifest.toml": rb"(?=.*\bformat\W*=)(?=.*\bdevice\W*=)",
    "map.toml": rb"(?=.*\bformat\W*=)(?=.*\bregion\b)",
    "echo-raw.png": _PLOT,
    "echo-lwip.png": _PLOT,
    "memcached.png": _PLOT,
}
_IMAGE = re.compile(r"(disk|namespace)\d\.img")
_IMAGE_BYTES = 16 << 20
_COPY_SECONDS = 5
"""How far apart a copy may leave the times of one folder's files."""
_SAMPLES = "evaluation-samples.csv.gz"


def ends(path: Path) -> tuple[int, bytes]:
    """A file's size, and its content without the middle if it is large."""
    with path.open("rb") as file:
        size, head = os.fstat(file.fileno()).st_size, file.read(_END_BYTES)
        file.seek(max(len(head), size - _END_BYTES))
        return size, head + file.read(_END_BYTES)


def is_proven(path: Path) -> bool:
    """Whether the content alone shows that capio wrote a plain file."""
    content = ends(path)[1]
    if path.name == _SAMPLES:
        with suppress(zlib.error):
            return zlib.decompressobj(31).decompress(content, 22) == b"part,delay_us,payload,"
    return _matches(_PROOFS.get(path.name), content)


def is_plausible(path: Path) -> bool | None:
    """Whether a plain file looks like capio's of its name, or None if those have no one look."""
    size, content = ends(path)
    if _IMAGE.fullmatch(path.name):
        return size in (0, _IMAGE_BYTES)
    if path.name in _LIKENESSES:
        return _matches(_LIKENESSES[path.name], content)
    return False if path.name in _PROOFS else None


def recognised(folder: Path) -> set[str]:
    """The names of capio's files in a folder. Those that are proven vouch for the plausible."""
    with os.scandir(folder) as entries:
        files = {e.name for e in entries if e.is_file(follow_symlinks=False) and _is_known(e.name)}
    readable = {name for name in files if os.access(folder / name, os.R_OK)}
    proven = {name for name in readable if is_proven(folder / name)}
    return proven | {name for name in readable - proven if _is_vouched_for(folder / name, proven)}


def _is_known(name: str) -> bool:
    return name in _PROOFS or name in _LIKENESSES or name == _SAMPLES or bool(_IMAGE.match(name))


def _is_vouched_for(path: Path, proven: set[str]) -> bool:
    if path.name == "unfinished.txt":  # any error's message, which the reports then quote
        if "junit.xml" not in proven:
            return False
        quoted = html.unescape(ends(path.with_name("junit.xml"))[1].decode(errors="replace"))
        first = ends(path)[1].decode(errors="replace").partition("\n")[0]
        return bool(first) and f"did not finish: {first}" in quoted
    if path.suffix == ".png":
        return "evaluation.md" in proven and bool(is_plausible(path))
    if path.name == "manifest.toml" and not _is_kept_manifest(path, proven):
        return False
    witnesses = {"replay.sh", "console.log", "raw.log"}
    return bool(proven & witnesses) and bool(is_plausible(path))


def _is_kept_manifest(path: Path, proven: set[str]) -> bool:
    """A run copies it before the guest boots, for its script or below its results."""
    others = (one.lstat().st_mtime for one in path.parent.iterdir() if one.name != path.name)
    if path.stat().st_mtime > max(others, default=0) + _COPY_SECONDS:
        return False
    if "replay.sh" in proven:
        return b"/manifest.toml" in ends(path.with_name("replay.sh"))[1]
    results = path.absolute().parent.parent / "results.json"
    if results.is_file():
        return f'"folder": "{path.parent.name}"'.encode() in ends(results)[1]
    return not path.stat().st_mode & stat.S_IWUSR


def is_bundle(path: Path) -> bool:
    """Whether a plain file, of any name, starts as those of `capio bundle` do."""
    import lzma

    with suppress(lzma.LZMAError):
        start = lzma.LZMADecompressor(memlimit=64 << 20).decompress(ends(path)[1], 1024)
        return _matches(rb"SHA256SUMS\0.{501}[0-9a-f]{64}  bundle\.json\n", start)
    return False


def _matches(pattern: bytes | None, content: bytes) -> bool:
    return pattern is not None and re.match(pattern, content, re.DOTALL) is not None
