# SPDX-License-Identifier: BSD-2-Clause
"""A user's machine: a wheel and a real bundle, with no checkout, compiler, apt or cache."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from capio import paths
from capio.build import bundle, model, packing, prebuilt, prerequisites
from capio.machine import hardware

ON_THE_DRIVER = r"""
#include <capio/net.h>
#include <stdio.h>

int main(void)
{
	const uint8_t *mac = capio_nic_mac(capio_nic_open("driver"));

	printf("%zu %02x:%02x\n", sizeof(mac), mac[0], mac[1]);
}
"""


def install(source, home):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-index"]
    options = ["--no-deps", "--no-build-isolation", "--target", home / "site"]
    subprocess.run([*pip, *options, source], check=True)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a user's home")
    install(paths.ROOT, folder)
    return folder


@pytest.fixture(scope="module")
def packed(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(bundle.COMPRESSION, "preset", 0)
        bundle.write(packing.gather(), home / "my bundle")
    return home / "my bundle"


def capio(home, *arguments, **settings):
    bare = {"HOME": str(home), "PATH": str(home / "bin"), "PYTHONPATH": str(home / "site")}
    command = [sys.executable, "-m", "capio", *arguments]
    return subprocess.run(command, cwd=home, env=bare | settings, capture_output=True, text=True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_gives_the_same_sources_as_the_checkout(tmp_path):
    """A file that git ignores, or a lost mode, would make every bundle unfit."""
    origin = tmp_path / "origin"
    subprocess.run(["git", "init", "--quiet", "--bare", origin], check=True)
    git = ["git", f"--git-dir={origin}", "--work-tree=.", "-c", "commit.gpgSign=false"]
    git += ["-c", "user.name=test", "-c", "user.email=test@invalid"]
    for step in ["add", "."], ["commit", "--quiet", "--no-verify", "--message=all"]:
        subprocess.run([*git, *step], cwd=paths.ROOT, check=True)
    install(f"git+{origin.as_uri()}", tmp_path)

    assert f"from {tmp_path}/site/capio/data" in capio(tmp_path, "doctor").stdout
    assert capio(tmp_path, "bundle", "--key").stdout.strip() == prebuilt.key()


def test_the_doctor_names_what_a_bare_machine_lacks(home):
    (home / "file").touch()
    done = capio(home, "doctor", CAPIO_CACHE=str(home / "file"), CAPIO_QEMU=str(home / "file"))

    assert done.returncode == 3
    assert f"from {home}/site/capio/data" in done.stdout
    lacking = {line.split()[1] for line in done.stdout.splitlines() if line.startswith("missing")}
    assert lacking == {"cache", "tools", "emulator"}
    assert "sudo apt-get install gcc-aarch64-linux-gnu" in done.stdout
    assert {"gcc", "ninja-build"} < set(capio(home, "doctor", "--packages").stdout.split())


def test_a_wheel_and_a_bundle_are_all_that_a_run_needs(home, packed):
    installed = capio(home, "build", "--from", packed)
    assert installed.returncode == 0, installed.stderr
    examined = capio(home, "doctor")
    assert (examined.returncode, "from a bundle" in examined.stdout) == (0, True)

    ran = capio(home, "run", "attack/ctrl-to-ims", "purecap/ctrl-to-ims")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    results = json.loads((home / "capio-results/results.json").read_text())
    assert [entry["outcome"] for entry in results["scenarios"]] == ["blocked"] * 2
    assert "ctrl[0xD0 / 4] = 0x40;" in ran.stdout, "the demo's line of C needs no binutils"
    assert results["emulator"]["path"].startswith(f"{home}/.cache/capio/bundle/")
    assert {"bundle", "qemu", "linux"} < results["versions"].keys()

    # The loader lists its choices, in place of running the first program that it is given.
    script = prebuilt.LAUNCHER.data.decode().replace("exec", "LD_TRACE_LOADED_OBJECTS=1 exec", 1)
    loaded = subprocess.check_output(["sh", "-c", script, results["emulator"]["path"]], text=True)
    borrowed = [
        line.split()[0] for line in loaded.splitlines() if "=>" in line and str(home) not in line
    ]
    assert set(borrowed) == {"libc.so.6", "libm.so.6"}


def test_a_bundle_can_carry_the_toolchain(home, tmp_path, monkeypatch):
    """Running it takes LLVM's library and the cross binutils, but neither make nor apt."""
    monkeypatch.setitem(bundle.COMPRESSION, "preset", 0)
    bundle.write(contents := packing.gather(with_toolchain=True), tmp_path / "bundle")
    assert {"licences/musl/COPYRIGHT", "licences/liblld-19/copyright"} < contents.files.keys()
    assert contents.label.versions["musl"].encode() in contents.files["NOTICE"].data
    for tool in "aarch64-linux-gnu-ar", "aarch64-linux-gnu-addr2line", "sh", "setpriv", "env":
        (tmp_path / tool).symlink_to(shutil.which(tool))
    settings = {"CAPIO_CACHE": str(tmp_path / "cache"), "PATH": str(tmp_path)}

    assert capio(home, "build", "--from", tmp_path / "bundle", **settings).returncode == 0
    assert "morello-cc, from a bundle" in capio(home, "doctor", **settings).stdout
    (tmp_path / "own.c").write_text(ON_THE_DRIVER)
    built = capio(
        home, "cc", "-mabi=purecap", tmp_path / "own.c", "-o", tmp_path / "own", **settings
    )
    assert built.returncode == 0, built.stderr
    ran = capio(home, "shell", f"--file={tmp_path}/own", "-c", "own", **settings)
    assert (ran.returncode, "16 52:54" in ran.stdout) == (0, True), ran.stdout + ran.stderr


def test_a_machine_without_the_toolchains_packages_still_makes_a_bundle(monkeypatch):
    missing = prerequisites.missing
    lacking = {"llvm-19": "llvm-tblgen"}
    monkeypatch.setattr(
        prerequisites, "missing", lambda parts: lacking if "toolchain" in parts else missing(parts)
    )
    contents = packing.gather()
    assert not packing.has_purecap(contents)
    assert b"musl" not in contents.files["NOTICE"].data


def test_a_device_model_builds_against_a_bundle(packed, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPIO_CACHE", str(tmp_path / "cache"))
    qemu = prebuilt.install(packed).path / prebuilt.EMULATOR
    models = [model.obtain(qemu, paths.ROOT / "host-harness/tests/emulator/model")]
    assert hardware.describe(qemu, "copier", models).pci_id == "1234:c0b1"


def test_a_bundle_is_small_and_can_be_checked_without_capio(packed, tmp_path):
    assert packed.stat().st_size <= 25 * 10**6
    with tarfile.open(packed) as tar:
        tar.extractall(tmp_path)
    subprocess.run(["sha256sum", "--quiet", "--check", "SHA256SUMS"], cwd=tmp_path, check=True)

    label = json.loads((tmp_path / "bundle.json").read_text())
    notice = (tmp_path / "NOTICE").read_text()
    shipped = label["versions"] | label["libraries"]
    del shipped["guest-compiler"], shipped["handler-compiler"]
    assert {"qemu", "linux", "busybox", "memcached", "libfdt1"} < shipped.keys()
    for name, exact in shipped.items():
        texts = [path.read_text() for path in (tmp_path / "licences" / name).iterdir()]
        assert exact in notice
        assert "copyright" in "".join(texts).lower()


def test_the_locks_hold_every_dependency():
    def pins(name):
        lines = (paths.ROOT / "ci" / name).read_text().splitlines()
        found = (line.split()[0].split("==") for line in lines if "==" in line)
        return {canonicalize_name(package): version for package, version in found}

    project = tomllib.loads((paths.ROOT / "pyproject.toml").read_text())["project"]
    base, dev = pins("requirements.txt"), pins("requirements-dev.txt")
    assert base | dev == pins("constraints.txt"), "run `make lock`"
    wanted = [
        (project["dependencies"], base),
        (project["optional-dependencies"]["dev"], base | dev),
    ]
    for requirements, locked in wanted:
        for each in map(Requirement, requirements):
            assert locked[canonicalize_name(each.name)] in each.specifier


def test_a_bundle_serves_to_build_a_stub(home, packed, tmp_path):
    """The guest, the kernel and the emulator are not rebuilt."""
    settings = {"CAPIO_CACHE": str(tmp_path / "cache"), "PATH": os.environ["PATH"]}
    assert capio(home, "build", "--from", packed, **settings).returncode == 0
    shutil.copytree(paths.DEVICES / "nvme", tmp_path / "devices/nvme")
    with (tmp_path / "devices/nvme/stub/stub.c").open("a") as stub:
        stub.write('MODULE_AUTHOR("a user");\n')
    policy = shutil.copy(paths.MANIFESTS / "nvme.toml", tmp_path)

    done = capio(home, "run", "nvme/readwrite", "--manifest", policy, **settings)
    assert done.returncode == 0, done.stderr
    built = {path.parent.name for path in (tmp_path / "cache").glob("*/products")}
    assert built == {"bundle", "kernel-headers", "pack-nvme"}


def test_a_new_project_runs_as_hybrid_and_names_the_toolchain_that_it_lacks(home, packed, tmp_path):
    settings = {"CAPIO_CACHE": str(tmp_path / "cache"), "PATH": os.environ["PATH"]}
    assert capio(home, "build", "--from", packed, **settings).returncode == 0
    assert capio(home, "new", tmp_path / "new", **settings).returncode == 0

    done = capio(home, "pytest", tmp_path / "new", f"--basetemp={tmp_path / 'logs'}", **settings)
    assert (done.returncode, "3 passed, 3 skipped" in done.stdout) == (0, True), done.stdout
    assert re.search(
        "^capio: skipped 3: .* run `capio build --toolchain`$", done.stdout, re.MULTILINE
    )
    assert {path.parent.name for path in (tmp_path / "cache").glob("*/products")} == {"bundle"}


def test_the_example_passes_its_own_tests_outside_the_checkout(home, packed, toolchain, tmp_path):
    settings = {"CAPIO_CACHE": str(tmp_path / "cache"), "PATH": os.environ["PATH"]}
    settings["CAPIO_TOOLCHAIN"] = str(toolchain.prefix)
    assert capio(home, "build", "--from", packed, **settings).returncode == 0
    project = shutil.copytree(paths.ROOT / "examples/virtio-net", tmp_path / "my project")

    options = f"--basetemp={tmp_path / 'logs'}", f"--junitxml={tmp_path / 'junit.xml'}"
    done = capio(home, "pytest", project, *options, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    [suite] = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (int(suite.get("tests")) > 30, suite.get("skipped")) == (True, "0")
    built = {path.parent.name for path in (tmp_path / "cache").glob("*/products")}
    assert built == {"bundle", "kernel-headers", "pack-virtio-net", "purecap-pack-virtio-net"}


def test_an_empty_folder_gets_its_verdict_in_one_command_with_no_compiler(home, packed):
    assert capio(home, "build", "--from", packed).returncode == 0
    done = capio(home, "new", "card", "--device", "e1000", "--run")
    assert done.returncode == 0, done.stdout + done.stderr
    results = json.loads((home / "card/capio-results/results.json").read_text())
    held = [entry["name"] for entry in results["scenarios"] if entry["passed"]]
    assert sum(name.startswith("attack/") for name in held) >= 70
