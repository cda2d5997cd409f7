# SPDX-License-Identifier: BSD-2-Clause
"""`capio new`, `capio cc` and the plugin, as a user meets them."""

import os
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import pytest

from capio import manifest, paths

FAILING = """
def test_wrong(testbed):
    attack = testbed.run("attack.c", manifest="policy.toml", fault="bounds")
    assert not attack.trace.blocked("IMS")

def test_unnoticed_crash(testbed):
    attack = testbed.start("attack.c", manifest="policy.toml")
    attack.machine.wait_for(lambda: attack.result, "the crash", 60)

def test_own_machine(boot):
    assert boot("policy.toml").run("false").status == 0
"""
UNRELATED = """
import sys

def test_nothing_is_loaded(request):
    assert [name for name in sys.modules if name.startswith("capio.")] == ["capio.plugin"]
    assert request.fixturenames == ["request"]
"""


def python(*arguments, **options):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


@pytest.fixture
def installed(tmp_path):
    """An environment with the entry points that pyproject.toml has now."""
    project = tomllib.loads((paths.ROOT / "pyproject.toml").read_text())["project"]
    info = tmp_path / "site" / "capio-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: capio\nVersion: {project['version']}\n")
    points = (f"{name} = {to}\n" for name, to in project["entry-points"]["pytest11"].items())
    (info / "entry_points.txt").write_text("[pytest11]\n" + "".join(points))
    path = os.pathsep.join([str(info.parent), str(paths.ROOT / "host-harness")])
    return os.environ | {"PYTHONPATH": path}


def test_a_new_project_passes_and_a_failure_explains_itself(artifacts, installed, tmp_path):
    folder = tmp_path / "my driver"
    assert python("capio", "new", folder).returncode == 0
    assert not manifest.review(manifest.load(folder / "policy.toml")).findings
    (folder / "test_wrong.py").write_text(FAILING)

    options = ["--junitxml=junit.xml", "--basetemp=logs", "-Werror"]
    done = python("pytest", folder, *options, cwd=tmp_path, env=installed)
    assert "3 failed, 3 passed" in done.stdout, done.stdout + done.stderr
    failures = ElementTree.parse(tmp_path / "junit.xml").iter("failure")
    wrong, crash, own = (node.text for node in failures)
    assert "End of the console" in own
    assert f"Manifest: {folder}/policy.toml\nLogs: {tmp_path}/logs/test_own_machine0/" in own
    assert "assert not [write of IMS]" in wrong
    assert "unnoticed by the test, `/test/attack` was killed by SIGSEGV" in crash
    line = (folder / "attack.c").read_text().partition("= 0x40")[0].count("\n") + 1
    for text in wrong, crash, done.stdout:
        assert f"in main, attack.c:{line}\n      *(volatile uint32_t *)" in text
        assert "blocked write of IMS (bar0+0xd0)" in text
        assert "End of the console" in text
    assert (tmp_path / "logs/test_wrong0/machine-1/trace.jsonl").is_file()


def test_an_unrelated_run_loads_nothing_however_often_the_plugin_is_named(installed, tmp_path):
    (tmp_path / "test_unrelated.py").write_text(UNRELATED)
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["capio.plugin"]')
    done = python("capio", "pytest", "-Werror", "test_unrelated.py", cwd=tmp_path, env=installed)
    assert done.returncode == 0, done.stdout + done.stderr


def test_new_overwrites_nothing(tmp_path):
    (tmp_path / "driver.c").write_text("mine")
    done = python("capio", "new", tmp_path)
    assert (done.returncode, "has driver.c already" in done.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"driver.c": "mine"}


def test_cc_compiles_and_links_in_separate_steps(artifacts, tmp_path):
    (tmp_path / "a.c").write_text(
        '#include <capio/nvme.h>\nint main(void) { return !capio_open("nvme", "a"); }\n'
    )
    for step in ["-c", "a.c"], ["a.o", "-o", "a"]:
        done = python("capio", "cc", *step, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
    assert b"capio_open" in (tmp_path / "a").read_bytes()
