# SPDX-License-Identifier: BSD-2-Clause
"""`capio cc -mabi=purecap`, and how a toolchain is found."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from capio import manifest, paths, quick_cc, scenarios
from capio.build import prerequisites
from capio.build import toolchain as toolchains
from capio.build.executable import abi_of
from capio.cli import app
from capio.errors import InputError, TestbedError

OVERFLOW = Path(__file__).with_name("programs") / "overflow.c"
CC = [sys.executable, "-m", "capio", "cc", "-mabi=purecap"]


def imports(folder, *arguments):
    """The modules that one `capio cc` imports."""
    command = [CC[0], "-Ximporttime", *CC[1:], *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_it_serves_as_makes_cc(artifacts, tmp_path):
    artifacts.sdk(abi="purecap")  # or its progress would be in the output
    shutil.copy(OVERFLOW, tmp_path)
    (tmp_path / "Makefile").write_text("CFLAGS = -march=morello -MD\noverflow: overflow.o\n")
    done = subprocess.run(["make", f"CC={' '.join(CC)}"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert abi_of((tmp_path / "overflow").read_bytes()) == "purecap"
    assert "stdio.h" in (tmp_path / "overflow.d").read_text()
    assert subprocess.run([*CC, "-v"], capture_output=True).returncode == 0
    assert subprocess.run([*CC, "absent.c"], capture_output=True).returncode == 1


def test_the_flag_in_cflags_alone_does_not_link_a_hybrid_program(artifacts, toolchain, tmp_path):
    shutil.copy(OVERFLOW, tmp_path)
    (tmp_path / "Makefile").write_text("overflow: overflow.o\n")
    flags = "CFLAGS=-mabi=purecap -Werror -D_GNU_SOURCE"
    command = ["make", f"CC={' '.join(CC[:-1])}", flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "__link_this_object_with_mabi_purecap" in done.stderr
    assert (tmp_path / "overflow.o").exists()
    assert not (tmp_path / "overflow").exists()


def test_only_the_first_call_imports_the_harness(artifacts, toolchain, tmp_path, monkeypatch):
    """With a cache of its own for what is remembered, since other tests compile meanwhile."""
    (cache := tmp_path / "cache").mkdir()
    for folder in paths.cache_dir().iterdir():
        if folder.name != quick_cc.COMPONENT:
            (cache / folder.name).symlink_to(folder)
    (devices := tmp_path / "devices").mkdir()
    monkeypatch.setenv("CAPIO_CACHE", str(cache))
    monkeypatch.setenv("CAPIO_DEVICES", str(devices))
    heavy = {"typer", "capio.build", "importlib.metadata"}

    assert heavy <= imports(tmp_path, "-c", OVERFLOW)
    assert not heavy & imports(tmp_path, "overflow.o")
    first = (tmp_path / "a.out").read_bytes()

    shutil.rmtree(cache / quick_cc.COMPONENT / "products")
    assert heavy <= imports(tmp_path, "overflow.o")
    assert (tmp_path / "a.out").read_bytes() == first

    (devices / "notes.txt").touch()
    assert heavy <= imports(tmp_path, "overflow.o")


@pytest.mark.parametrize("folder", ["TOOLCHAIN", "GUEST", "DEVICES"])
def test_an_edit_to_a_source_changes_the_stamp(tmp_path, monkeypatch, folder):
    monkeypatch.setattr(paths, folder, tmp_path)
    (source := tmp_path / "deep/a.c").parent.mkdir()
    source.write_text("one")
    before = quick_cc.stamp()
    assert quick_cc.stamp() == before
    source.write_text("other")
    assert quick_cc.stamp() != before


def test_morello_without_the_abi_is_explained():
    with pytest.raises(InputError, match="-march=morello needs -mabi=purecap"):
        CliRunner().invoke(app, ["cc", "-march=morello", "a.c"], catch_exceptions=False)


@pytest.fixture
def empty_cache(artifacts, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPIO_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CAPIO_TOOLCHAIN", raising=False)
    return tmp_path / "cache"


def test_a_scenario_never_waits_for_the_first_build(artifacts, empty_cache, tmp_path):
    [attack] = scenarios.select(["purecap/ctrl-to-ims"])
    verdict = scenarios.run(attack, manifest.load(attack.manifest), artifacts, tmp_path).verdict
    assert (verdict.outcome, "capio build --toolchain" in verdict.reason) == ("skipped", True)
    assert not empty_cache.exists()


def test_a_named_prefix_is_used_and_checked(toolchain, empty_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPIO_TOOLCHAIN", os.path.relpath(toolchain.prefix))
    assert toolchains.ensure().compiler.samefile(toolchain.compiler)
    assert toolchains.absence() is None
    monkeypatch.setenv("CAPIO_TOOLCHAIN", str(tmp_path))
    with pytest.raises(InputError, match=r"CAPIO_TOOLCHAIN names .* no bin/morello-cc"):
        toolchains.ensure()


def test_missing_packages_are_named_and_stop_only_who_asks(empty_cache, tmp_path, monkeypatch):
    (table := tmp_path / "table").write_text("llvm-for-test toolchain /no/such/file\n")
    monkeypatch.setattr(prerequisites, "TABLE", table)
    with pytest.raises(TestbedError, match="apt-get install llvm-for-test"):
        toolchains.ensure()

    def doctor(*options):
        return CliRunner().invoke(app, ["doctor", *options], catch_exceptions=False).output

    assert (doctor("--packages"), doctor("--packages", "--toolchain")) == ("\n", "llvm-for-test\n")
    assert "note     toolchain  lacking" in doctor()
    assert "missing  toolchain  lacking" in doctor("--toolchain")
