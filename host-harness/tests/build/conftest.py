# SPDX-License-Identifier: BSD-2-Clause
"""A Debian in miniature: a signed archive on loopback, with tiny stand-ins for the sources.

apt, tar, patch, make and ninja are the real ones.
"""

import difflib
import functools
import hashlib
import http.server
import io
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from capio import build, paths
from capio.build import apt

UPSTREAM = Path(__file__).with_name("upstream")
PATIENCE = 60  # seconds: only a hang takes this long

BUSYBOX = b"junk[\0[[\0ash\0cat\0sh\0zcat\0after\0/var/log\0"
LINUX_VERSIONS = ["6.12.9-1", "6.12.10-1", "6.12.8-1", "6.120.1-1", "6.13.1-1"]
GUEST_MAKEFILE = """\
all: $(O)/init.o
\tmkdir -p $(O)/rootfs/lib/modules $(O)/sdk/lib
\tcp $< $(O)/sdk/lib/libcapio.a
\tinstall -m 755 $< $(O)/rootfs/init
\tcp $(KDIR)/Module.symvers $(O)/rootfs/lib/modules/stub.ko
\tmkdir -p $(O)/rootfs/bin
\techo bin/memcached >$(O)/extras.txt
\tcat $(LWIP)/name.txt $(MEMCACHED)/libevent.a >$(O)/rootfs/bin/memcached
\tar p $(MEMCACHED)/memcached.a >>$(O)/rootfs/bin/memcached
$(O)/init.o: init.txt
\tcompile $< $@
"""


def patch(name, old, new):
    lines = difflib.unified_diff([f"{old}\n"], [f"{new}\n"], f"a/{name}", f"b/{name}")
    return "Why this patch exists.\n\n" + "".join(lines)


def populate(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def tarball(top, files, folder=None):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz", preset=0) as tar:
        if folder:
            tar.add(folder, top)
        for name, text in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def checksums(root, names):
    contents = {name: (root / name).read_bytes() for name in names}
    return "".join(
        f" {hashlib.sha256(data).hexdigest()} {len(data)} {name}\n"
        for name, data in contents.items()
    )


def add_binary_package(root, name, version, files):
    """Put a .deb in the pool, and return its stanza of the index."""
    control = f"Package: {name}\nVersion: {version}\nArchitecture: arm64\nDescription: x\n"
    folder, deb = root / "staging" / version, f"pool/{name}_{version}.deb"
    populate(folder, {"DEBIAN/control": control, **files})
    subprocess.run(["dpkg-deb", "--nocheck", "-Znone", "-b", folder, root / deb], check=True)
    digest, size, _ = checksums(root, [deb]).split()
    return f"{control}Filename: {deb}\nSize: {size}\nSHA256: {digest}\n\n"


def add_qemu_source(root):
    upstream = {"cpu.txt": "cpu\n", "board.txt": "board\n", "blobs": "on\n", "pycotap": "on\n"}
    debian = {
        "patches/skip-unpack-edk2-blobs.patch": patch("blobs", "on", "off"),
        "patches/disable-pycotap.patch": patch("pycotap", "on", "off"),
    }
    files = {
        "qemu_10.0.3-1.dsc": b"Source: qemu\n",
        "qemu_10.0.3.orig.tar.xz": tarball("qemu-10.0.3", upstream, UPSTREAM / "qemu"),
        "qemu_10.0.3-1.debian.tar.xz": tarball("debian", debian),
    }
    populate(root / "pool", files)
    return (
        "Package: qemu\nBinary: qemu\nVersion: 1:10.0.3-1\nDirectory: pool\n"
        f"Checksums-Sha256:\n{checksums(root / 'pool', files)}\n"
    )


def add_upstream_source(root, name, version, folder=None):
    """The index also names Debian's own files, but the build must not need them."""
    top = f"{name}-{version}"
    files = {
        f"{name}_{version}.orig.tar.xz": tarball(top, {"src/name.txt": f"{name}\n"}, folder),
        f"{name}_{version}-1.dsc": b"unused",
        f"{name}_{version}-1.debian.tar.xz": b"unused",
    }
    populate(root / "pool", files)
    listed = checksums(root / "pool", files)
    for unused in list(files)[1:]:
        (root / "pool" / unused).unlink()
    return (
        f"Package: {name}\nBinary: {name}\nVersion: {version}-1\nDirectory: pool\n"
        f"Checksums-Sha256:\n{listed}\n"
    )


def sqop(*arguments, stdin=b""):
    return subprocess.run(["sqop", *arguments], input=stdin, capture_output=True, check=True).stdout


@pytest.fixture(scope="session")
def debian_archive(tmp_path_factory):
    root = tmp_path_factory.mktemp("debian")
    sources = add_qemu_source(root) + add_upstream_source(root, "lwip", "2.2.1")
    sources += add_upstream_source(root, "libevent", "2.1.12", UPSTREAM / "autotools")
    sources += add_upstream_source(root, "memcached", "1.6.38", UPSTREAM / "autotools")
    packages = add_binary_package(root, "busybox-static", "1.37.0-1", {"usr/bin/busybox": BUSYBOX})
    empty = ("arch/arm64/Makefile", "arch/arm64/include/a.h", "include/a.h", "tools/perf/a.c")
    for version in LINUX_VERSIONS:
        files = {"fault.txt": "fault\n", "sched.txt": f"{version}\n", **dict.fromkeys(empty, "")}
        source = tarball("linux-source-6.12", files, UPSTREAM / "linux")
        content = {"usr/src/linux-source-6.12.tar.xz": source}
        packages += add_binary_package(root, "linux-source-6.12", version, content)
    shutil.rmtree(root / "staging")

    suite = root / "dists/trixie"
    indexes = {"main/binary-arm64/Packages": packages, "main/source/Sources": sources}
    populate(suite, indexes)
    release = (
        "Codename: trixie\nDate: Sat, 01 Jan 2022 00:00:00 UTC\nArchitectures: arm64\n"
        f"Components: main\nSHA256:\n{checksums(suite, indexes)}"
    ).encode()
    for name in ("archive", "stranger"):
        key = sqop("generate-key", name)
        certificate = sqop("extract-cert", "--no-armor", stdin=key)
        populate(root, {f"{name}.key": key, f"{name}.gpg": certificate})
    signature = sqop("sign", root / "archive.key", stdin=release)
    populate(suite, {"Release": release, "Release.gpg": signature})
    return root


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        self.server.requests.append(self.path)


class Sandbox:
    """A checkout, a mirror and a cache, all of one test's own."""

    def __init__(self, root, monkeypatch, requests):
        self.root, self.requests, self._monkeypatch = root, requests, monkeypatch
        self.checkout, self.mirror, self.cache = root / "one", root / "mirror", root / "cache"
        self.statuses = []

    def write(self, name, text):
        populate(self.checkout, {name: text})

    def add_patch(self, name, file, old, new):
        self.write(name, patch(file, old, new))

    def ensure(self, checkout=None, **options):
        self._monkeypatch.setattr(paths, "GUEST", (checkout or self.checkout) / "guest")
        self._monkeypatch.setattr(paths, "QEMU_PATCHES", (checkout or self.checkout) / "qemu")
        self.statuses.clear()
        return build.ensure(progress=self.statuses.append, **options)

    def compiled(self):
        """Return what the stand-in compilers have worked on since the last call."""
        record = self.root / "compiled"
        names = record.read_text().split() if record.exists() else []
        record.unlink(missing_ok=True)
        return sorted(names)

    def wrap(self, tool, script):
        """Put a script in front of a tool. It finds the real one in $real."""
        populate(self.root, {f"bin/{tool}": f"#!/bin/sh\nreal={shutil.which(tool)}\n{script}\n"})
        (self.root / "bin" / tool).chmod(0o755)

    def close_gate(self, name, how=""):
        populate(self.root, {f"gates/{name}": how})

    def open_gate(self, name):
        (self.root / "gates" / name).unlink()

    def wait_at_gate(self, name):
        """Wait until a process is held at the gate, and return its pid."""
        reached = self.root / "gates" / f"{name}.reached"
        self.wait_until(reached.exists)
        return int(reached.read_text())

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"still waiting for {condition}"
            time.sleep(0.01)

    @contextmanager
    def background_build(self):
        """Build in a process of its own, which prints its progress and then its kernel's path."""
        code = (
            "import pathlib, signal, sys; from capio import build, paths\n"
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "paths.GUEST, paths.QEMU_PATCHES, build.apt.KEYRING = map(pathlib.Path, sys.argv[1:])\n"
            "with build.display() as progress: print(build.ensure(progress=progress).kernel)"
        )
        places = [self.checkout / "guest", self.checkout / "qemu", apt.KEYRING]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", code, *places], **pipes) as process:
            try:
                yield process
            finally:
                process.kill()


@pytest.fixture
def sandbox(tmp_path, monkeypatch, debian_archive):
    shutil.copytree(debian_archive, tmp_path / "mirror")
    handler = functools.partial(QuietHandler, directory=tmp_path / "mirror")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.requests = []
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    box = Sandbox(tmp_path, monkeypatch, server.requests)
    box.write("qemu/compile", "")
    box.write("qemu/configure.args", "# a comment\n--small  # another\n\n--fast\n")
    box.write("guest/Makefile", GUEST_MAKEFILE)
    box.write("guest/init.txt", "init\n")
    box.write("guest/include/capio/morello.h", "morello\n")
    box.write("guest/linux/config", "CONFIG_PCI=y\n")

    # apt gets none of this machine's settings, so it can reach nothing but the server above.
    (tmp_path / "etc/apt.conf.d").mkdir(parents=True)
    (tmp_path / "etc/sources.list.d").mkdir()
    (tmp_path / "lists").mkdir()
    settings = (
        f'Dir::Etc "{tmp_path}/etc"; Dir::State::lists "{tmp_path}/lists"; Dir::Cache "{tmp_path}";'
        'Dir::State::status "/dev/null"; Acquire::http::Proxy "DIRECT";\n'
    )
    mirror = f"deb http://127.0.0.1:{server.server_port}/ bookworm main\n"
    populate(tmp_path, {"apt.conf": settings, "etc/sources.list": mirror})
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setenv("CAPIO_CACHE", str(box.cache))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{UPSTREAM}:{os.environ['PATH']}")
    for name in ("CAPIO_MIRROR", "CAPIO_SECURITY_MIRROR", "FORCE_COLOR", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(apt, "KEYRING", box.mirror / "archive.gpg")
    yield box
    with suppress(FileNotFoundError):
        shutil.rmtree(tmp_path / "gates")
    server.shutdown()
    server.server_close()


@pytest.fixture
def read_cpio():
    """Read a member of an archive with GNU cpio."""

    def read(archive, name):
        command = ["cpio", "--extract", "--to-stdout", name]
        return subprocess.run(command, input=archive, capture_output=True, check=True).stdout

    return read
