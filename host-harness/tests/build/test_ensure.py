# SPDX-License-Identifier: BSD-2-Clause
"""What a build makes, and what a change to each input makes it do again."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from capio import build, manifest
from capio.errors import InputError, TestbedError

EVERYTHING = ["board.txt", "configure", "cpu.txt", "fault.txt", "init.txt", "sched.txt"]


def test_a_cold_build_makes_everything_and_records_exact_versions(sandbox, read_cpio):
    sandbox.add_patch("qemu/patches/0001-a.patch", "cpu.txt", "cpu", "morello cpu")
    sandbox.write("guest/linux/overlay/fault.txt", "overlaid\n")
    sandbox.add_patch("guest/linux/patches/0002-b.patch", "fault.txt", "first", "second")
    sandbox.add_patch("guest/linux/patches/0001-a.patch", "fault.txt", "overlaid", "first")

    built = sandbox.ensure()

    assert b"\n--small\n--fast\nmorello cpu\nboard\n" in built.qemu.read_bytes()
    assert built.kernel.read_text() == "second\n6.12.10-1\nmorello\n"
    assert read_cpio(built.base.initramfs.read_bytes(), "init") == b"init\n"
    assert (built.base.programs / "init").read_text() == "init\n"
    assert "aarch64-linux-gnu-gcc" in built.versions.pop("guest-compiler")
    assert "clang" in built.versions.pop("handler-compiler")
    assert built.versions == {
        "qemu": "1:10.0.3-1",
        "linux": "6.12.10-1",
        "busybox": "1.37.0-1",
        "lwip": "2.2.1-1",
        "libevent": "2.1.12-1",
        "memcached": "1.6.38-1",
    }
    assert not any(path.stat().st_mode & 0o222 for path in (built.qemu, built.base.initramfs))
    assert not (sandbox.cache / "linux/work/src/tools/perf").exists()

    counts = {(s.component, s.completed, s.total) for s in sandbox.statuses}
    assert {("qemu", 3, 3), ("linux", 2, None)} <= counts


def test_large_files_lie_beside_the_initramfs(sandbox, read_cpio, tmp_path):
    (toy := tmp_path / "toy").mkdir()
    (toy / "device.toml").write_text('format = 1\nname = "toy"\nregion = {}\n')
    built = sandbox.ensure()

    assert built.extra("/bin/memcached").read_text() == "lwip\nlibevent\nmemcached\n"
    assert built.extra("/lib/modules/e1000e.ko").read_text() == "fault\n"
    for name in ("bin/memcached", "lib/modules/e1000e.ko"):
        assert read_cpio(built.base.initramfs.read_bytes(), name) == b""
    with pytest.raises(TestbedError, match="no extra file /init"):
        built.extra("/init", manifest.load_pack(toy))


def test_a_failure_of_the_kernel_is_not_hidden_by_the_builds_that_it_stops(sandbox):
    sandbox.close_gate("cpu.txt")
    sandbox.close_gate("autotools")
    sandbox.write("guest/linux/overlay/fault.txt", "fault.c:1: error: no\n")
    with pytest.raises(TestbedError, match="linux: compiling failed"):
        sandbox.ensure()


def test_a_second_clone_builds_and_downloads_nothing(sandbox):
    first = sandbox.ensure()
    assert sandbox.compiled() == EVERYTHING
    sandbox.requests.clear()
    clone = shutil.copytree(sandbox.checkout, sandbox.root / "two", copy_function=shutil.copy)

    assert sandbox.ensure(clone) == first
    assert (sandbox.statuses, sandbox.requests, sandbox.compiled()) == ([], [], [])


def test_docs_tests_and_backups_are_not_inputs(sandbox):
    first = sandbox.ensure()
    for name in (
        "guest/README.md",
        "guest/tests/core/a.c",
        "guest/init.txt~",
        "guest/.init.txt.swp",
    ):
        sandbox.write(name, "new")
    sandbox.write("qemu/.clang-format", "new")
    sandbox.write("qemu/overlay/NOTES.md", "new")

    assert sandbox.ensure() == first


def test_each_change_recompiles_only_what_it_touches(sandbox):
    original = sandbox.ensure()
    sandbox.compiled()

    sandbox.add_patch("qemu/patches/0001-a.patch", "cpu.txt", "cpu", "morello cpu")
    assert sandbox.ensure().kernel == original.kernel
    assert sandbox.compiled() == ["cpu.txt"]

    sandbox.add_patch("qemu/patches/0002-b.patch", "board.txt", "board", "virt")
    sandbox.ensure()
    assert sandbox.compiled() == ["board.txt"]

    (sandbox.checkout / "qemu/patches/0001-a.patch").unlink()
    assert b"\ncpu\nvirt\n" in sandbox.ensure().qemu.read_bytes()
    assert sandbox.compiled() == ["cpu.txt"]

    sandbox.write("qemu/configure.args", "--tiny\n")
    assert b"\n--tiny\ncpu\n" in sandbox.ensure().qemu.read_bytes()
    assert sandbox.compiled() == ["configure"]

    sandbox.write("guest/init.txt", "new init\n")
    assert (sandbox.ensure().base.programs / "init").read_text() == "new init\n"
    assert sandbox.compiled() == ["init.txt"]

    sandbox.write("guest/include/capio/morello.h", "new header\n")
    assert sandbox.ensure().kernel.read_text().endswith("new header\n")


def test_qemu_is_configured_again_when_its_meson_has_gone(sandbox):
    sandbox.ensure()
    sandbox.compiled()
    (sandbox.cache / "qemu/work/obj/pyvenv/bin/meson").unlink()
    sandbox.write("qemu/overlay/cpu.txt", "new\n")

    sandbox.ensure()

    assert sandbox.compiled() == ["configure", "cpu.txt"]


def test_another_compiler_rebuilds_what_it_compiles(sandbox):
    first = sandbox.ensure()
    sandbox.compiled()
    sandbox.wrap("aarch64-linux-gnu-gcc", "echo gcc 99")

    second = sandbox.ensure()

    assert (second.qemu, second.versions["guest-compiler"]) == (first.qemu, "gcc 99")
    assert sandbox.compiled() == ["fault.txt", "init.txt", "sched.txt"]
    assert "memcached" in {status.component for status in sandbox.statuses}


def test_another_clang_rebuilds_the_guest_alone(sandbox):
    sandbox.ensure()
    sandbox.compiled()
    sandbox.wrap("clang", "echo clang 99")

    assert sandbox.ensure().versions["handler-compiler"] == "clang 99"
    assert sandbox.compiled() == ["init.txt"]


def test_modules_match_their_kernel_when_checkouts_alternate(sandbox, read_cpio):
    other = shutil.copytree(sandbox.checkout, sandbox.root / "two")
    sandbox.add_patch("guest/linux/patches/0001-a.patch", "fault.txt", "fault", "patched")
    sandbox.ensure()
    sandbox.ensure(other)  # which leaves the kernel's work tree unpatched
    sandbox.compiled()

    sandbox.write("guest/init.txt", "new init\n")
    built = sandbox.ensure()

    assert built.kernel.read_text().startswith("patched\n")
    assert read_cpio(built.base.initramfs.read_bytes(), "lib/modules/stub.ko") == b"patched\n"
    assert sandbox.compiled() == ["init.txt"]


def test_the_image_is_reproducible_and_has_a_shell(sandbox, monkeypatch):
    image = sandbox.ensure().base.initramfs.read_bytes()
    monkeypatch.setenv("CAPIO_CACHE", str(sandbox.root / "elsewhere"))
    umask = os.umask(0o077)
    try:
        assert sandbox.ensure().base.initramfs.read_bytes() == image
    finally:
        os.umask(umask)

    listing = subprocess.run(["cpio", "-tv"], input=image, capture_output=True).stdout.decode()
    links = [line.split()[-3] for line in listing.splitlines() if line.endswith("-> busybox")]
    assert links == ["bin/[", "bin/[[", "bin/ash", "bin/cat", "bin/sh", "bin/zcat"]
    assert "dev/console" in listing


def test_the_users_emulator_is_used_as_it_is(sandbox):
    shutil.rmtree(sandbox.checkout / "qemu")

    built = sandbox.ensure(qemu=Path("/their/qemu"))

    assert built.qemu == Path("/their/qemu")
    assert "qemu" not in built.versions
    assert not any("qemu" in request for request in sandbox.requests)


def test_the_callers_make_flags_do_not_reach_the_build(sandbox, monkeypatch):
    monkeypatch.setenv("MAKEFLAGS", "--dry-run")
    assert sandbox.ensure().kernel.read_text().startswith("fault\n")


def test_a_failure_shows_the_end_of_the_log_as_text_and_can_be_mended(sandbox):
    sandbox.write("qemu/overlay/cpu.txt", "cpu.c:1: error: \x1b[2Jno such register\n")
    with pytest.raises(TestbedError) as failure:
        sandbox.ensure()

    first, *tail, last = str(failure.value).splitlines()
    assert first == "qemu: compiling failed: ninja exited with status 1"
    assert any(line.endswith("no such register") for line in tail)
    assert "\x1b" not in str(failure.value)
    assert "no such register" in Path(last.split()[-1]).read_text()

    sandbox.write("qemu/overlay/cpu.txt", "mended\n")
    assert b"mended" in sandbox.ensure().qemu.read_bytes()


def test_a_kernel_option_that_does_not_stick_is_named(sandbox):
    sandbox.write("guest/linux/config", "CONFIG_PCI=y\nCONFIG_UNKNOWN=y\n")
    with pytest.raises(TestbedError, match=r":\n    CONFIG_UNKNOWN is n, not y$"):
        sandbox.ensure()


def test_a_cache_that_make_cannot_use_is_refused(sandbox, monkeypatch):
    monkeypatch.setenv("CAPIO_CACHE", str(sandbox.root / "my cache"))
    with pytest.raises(InputError, match="has ' ' in it: set CAPIO_CACHE"):
        sandbox.ensure()


def test_a_cache_that_cannot_be_made_is_named(sandbox):
    sandbox.cache.write_text("a file")
    with pytest.raises(TestbedError, match=f"cannot build in {sandbox.cache}.*Not a directory"):
        sandbox.ensure()


def test_looking_in_the_cache_builds_nothing(sandbox):
    built = sandbox.ensure()
    assert build.cached() == built
    sandbox.compiled()
    sandbox.write("guest/init.txt", "changed\n")
    assert (build.cached(), sandbox.compiled()) == (None, [])


def test_configure_gets_a_python_whose_path_it_cannot_split(sandbox, monkeypatch):
    sandbox.wrap("a user's python", 'echo "python $1"')
    monkeypatch.setattr("sys.executable", str(sandbox.root / "bin/a user's python"))
    sandbox.ensure()
    given = re.search(r"--python=(\S+)", (sandbox.cache / "qemu/build.log").read_text())[1]
    assert subprocess.check_output([given, "-B"]) == b"python -B\n"
