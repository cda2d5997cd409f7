# SPDX-License-Identifier: BSD-2-Clause
"""Bundles as input. These are made up, with a script for an emulator."""

import io
import lzma
import random
import subprocess
import tarfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from capio import build, outputs, paths
from capio.build import bundle, prebuilt
from capio.build.inputs import File
from capio.errors import InputError, TestbedError


@pytest.fixture
def good(tmp_path, monkeypatch):
    """A bundle that fits a tiny checkout, on a machine with an empty cache and no tools."""
    for name in ("DEVICES", "GUEST", "QEMU_PATCHES"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.c").write_text(name)
        monkeypatch.setattr(paths, name, tmp_path / name)
    monkeypatch.setitem(bundle.COMPRESSION, "dict_size", 1 << 16)
    monkeypatch.setenv("CAPIO_CACHE", str(tmp_path / "odd: 'cache'"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    monkeypatch.chdir(tmp_path)
    sources = prebuilt.digests(prebuilt.sources())
    label = bundle.Label(1, "0.1", prebuilt.host(), sources, {"qemu": "10", "linux": "6"}, {})
    files = {
        prebuilt.EMULATOR: prebuilt.LAUNCHER,
        prebuilt.EXECUTABLE: File(b'#!/bin/sh\necho "emulator: $1"\n', executable=True),
        "guest/Image": File(b"kernel"),
        "guest/initramfs.cpio": File(b"initramfs"),
    }
    return bundle.Bundle(label, files)


def install(contents):
    bundle.write(contents, Path("given"))
    return prebuilt.install(Path("given"))


def tar(members, *extra):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, file in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(file.data), 0o755
            archive.addfile(member, io.BytesIO(file.data))
        for name, kind in extra:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, "../../outside"
            archive.addfile(member)
    return lzma.compress(packed.getvalue(), preset=0)


def relabelled(contents, **changes):
    return replace(contents, label=msgspec.structs.replace(contents.label, **changes))


def having(contents, name, data):
    return replace(contents, files=contents.files | {name: File(data, executable=True)})


def without(files, name):
    return {other: file for other, file in files.items() if other != name}


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_bundle_stands_in_for_the_build(good):
    assert prebuilt.find() is None
    install(good)
    built = build.ensure()

    assert (built.kernel.read_text(), built.base.initramfs.read_text()) == ("kernel", "initramfs")
    assert subprocess.check_output([built.qemu, "a b"]) == b"emulator: a b\n"
    assert built.versions.keys() == {"qemu", "linux", "bundle"}
    assert (build.cached(), build.ensure_emulator()) == (built, built.qemu)
    theirs = build.ensure(qemu=Path("theirs"))
    assert (theirs.qemu, theirs.kernel) == (Path("theirs"), built.kernel)
    assert "qemu" not in theirs.versions


@pytest.mark.parametrize("part", ["GUEST", "QEMU_PATCHES", "DEVICES"])
def test_a_bundle_is_never_used_once_a_source_has_changed(good, part):
    install(good)
    Path(part, "a.c").write_text("a defence is gone")

    assert prebuilt.find() is None
    with pytest.raises(InputError, match=f"differ in: {part.lower()[:4]}[a-z-]*\\. "):
        prebuilt.install(Path("given"))


def test_the_bundle_installed_last_is_used_and_a_damaged_one_is_mended(good):
    first = install(good).path
    install(having(good, "guest/Image", b"newer"))
    assert build.ensure().kernel.read_text() == "newer"

    inode = first.stat().st_ino
    assert install(good).path.stat().st_ino == inode
    assert build.ensure().kernel.read_text() == "kernel"

    (first / "guest/Image").unlink()
    with pytest.raises(TestbedError, match="'guest/Image' is missing"):
        prebuilt.contents(prebuilt.find())
    assert prebuilt.contents(install(good)) == good


BAD = {
    "it is empty": lambda good: b"",
    "not a .tar.xz": lambda good: b"<html>404</html>",
    "unzip it first": lambda good: b"PK\3\4",
    "tar: ": lambda good: lzma.compress(b"text", preset=0),
    "it has no bundle.json": lambda good: tar(good.files),
    "cut short": lambda good: tar(good.members())[:-1],
    "other data follow": lambda good: tar(good.members()) + b"more",
    "'guest/Image' does not match": lambda good: tar(good.members() | {"guest/Image": File(b"x")}),
    "'extra' is not in SHA256SUMS": lambda good: tar(good.members() | {"extra": File(b"")}),
    "'guest/Image' is missing": lambda good: tar(without(good.members(), "guest/Image")),
    "'guest/initramfs.cpio' is missing": lambda good: tar(
        replace(good, files=without(good.files, "guest/initramfs.cpio")).members()
    ),
    "'../../../out' is not a path": lambda good: tar(having(good, "../../../out", b"").members()),
    "'lib/../../x' is not a path": lambda good: tar(having(good, "lib/../../x", b"").members()),
    "is not a path within": lambda good: tar(having(good, f"{Path.cwd()}/out", b"").members()),
    "'soft' is not a plain file": lambda good: tar(good.members(), ("soft", tarfile.SYMTYPE)),
    "'hard' is not a plain file": lambda good: tar(good.members(), ("hard", tarfile.LNKTYPE)),
    "'pipe' is not a plain file": lambda good: tar(good.members(), ("pipe", tarfile.FIFOTYPE)),
    "'guest/Image' twice": lambda good: tar(good.members(), ("guest/Image", tarfile.REGTYPE)),
    "both a file and a folder": lambda good: tar(having(good, "guest", b"").members()),
    "has format 2": lambda good: tar(relabelled(good, format=2).members()),
    "Expected `object`": lambda good: tar(relabelled(good, sources=[]).members()),
    "other sources": lambda good: tar(relabelled(good, sources={}).members()),
    "is for Linux vax": lambda good: tar(relabelled(good, host="Linux vax").members()),
    "does not run here: no GLIBC_9": lambda good: tar(
        having(good, prebuilt.EXECUTABLE, b"#!/bin/sh\necho no GLIBC_9 >&2; exit 1").members()
    ),
}


@pytest.mark.parametrize("complaint", BAD)
def test_a_bad_bundle_is_named_and_changes_nothing(good, complaint, tmp_path):
    sound = install(good)
    Path("given").write_bytes(BAD[complaint](good))
    before = everything_in(tmp_path)

    with pytest.raises(InputError) as refusal:
        prebuilt.install(Path("given"))

    assert complaint in str(refusal.value)
    assert everything_in(tmp_path) == before
    assert prebuilt.find() == sound


def test_no_flipped_bit_or_cut_goes_unnoticed(good):
    bundle.write(good, Path("given"))
    whole, dice = Path("given").read_bytes(), random.Random(0)
    for at in range(len(whole)):
        flipped = bytes([whole[at] ^ 1 << dice.randrange(8)])
        for damaged in (whole[:at], whole[:at] + flipped + whole[at + 1 :]):
            Path("given").write_bytes(damaged)
            with pytest.raises(InputError):
                bundle.read(Path("given"))


def test_a_bundle_that_unpacks_without_end_is_refused(good, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="unpacks to over 1 MiB"):
        install(having(good, "zeros", bytes(2 << 20)))


def header(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf()


@pytest.mark.parametrize(
    ("start", "complaint"),
    [
        (b"", "over 200 times its size"),
        (header("zeros", 700 << 20), "over 512 MiB"),
        (header("zeros", 400 << 20), "over 200 times its size"),
        (header("name", 400 << 20, tarfile.GNUTYPE_LONGNAME), "a header of 419,430,400 bytes"),
    ],
    ids=["no tar", "past the limit", "within the limit", "in a header"],
)
def test_zeros_are_refused_while_they_stream(tmp_path, start, complaint):
    packer = lzma.LZMACompressor(preset=0)
    pieces = [start, *[bytes(1 << 20)] * 32]  # and no end, which it must never come to
    (tmp_path / "given").write_bytes(b"".join(map(packer.compress, pieces)) + packer.flush()[:-1])
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=complaint):
            bundle.read(tmp_path / "given")
        assert tracemalloc.get_traced_memory()[1] < 24 << 20
    finally:
        tracemalloc.stop()


def test_only_a_bundle_is_replaced_by_another(good):
    bundle.write(good, Path("any name"))
    outputs.check_bundle(Path("any name"))
    Path("theirs.tar.xz").write_bytes(tar(good.files))
    Path("link").symlink_to("any name")
    for name in ("theirs.tar.xz", "link", "GUEST"):
        with pytest.raises(outputs.ForeignFileError, match=f"^{name} is not a capio bundle"):
            outputs.check_bundle(Path(name))
