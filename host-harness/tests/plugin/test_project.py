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
NEIGHBOURLY = """
import asyncio

import pytest

pytestmark = pytest.mark.usefixtures("shared_machine")

@pytest.fixture(params=["mine"])
def artifacts(request):
    return request.param

@pytest.fixture
def snapshots():
    return {"page": "golden"}

def test_fixtures(boot, testbed, artifacts, emulator, shared_machine):
    assert (artifacts, emulator.path.is_file()) == ("mine", True)
    assert shared_machine.run("true").status == 0

def test_event_loop(boot):
    async def body():
        loop, soon = asyncio.get_running_loop(), []
        loop.call_soon(soon.append, "ran")
        assert boot().run("echo", "hi").stdout == "hi\\n"
        assert (asyncio.get_running_loop(), soon) == (loop, [])
        await asyncio.sleep(0)
        assert soon

    policy = asyncio.get_event_loop_policy()
    asyncio.run(body())
    assert asyncio.get_event_loop_policy() is policy
"""
DYING = """
import os
import signal

import pytest
from capio.machine import Limits

def kill(guest):
    os.kill(guest.pid, signal.SIGKILL)
    os.waitid(os.P_PID, guest.pid, os.WEXITED | os.WNOWAIT)

def test_unnoticed(boot):
    kill(boot(log_level="none"))

def test_own_failure(boot):
    kill(boot())
    assert 1 == 2

@pytest.mark.xfail
def test_expected_to_fail_otherwise(boot):
    kill(guest := boot())
    guest.run("true")

@pytest.mark.xfail
def test_expected(boot):
    boot().run("false").check()

@pytest.mark.xfail
def test_limit(boot):
    boot(limits=Limits(output=1000)).run("yes")

@pytest.mark.xfail
def test_limit_of_testbed(testbed, tmp_path):
    (tmp_path / "a.c").write_text('#include <stdio.h>\\nint main(void) { for (;;) puts("y"); }')
    testbed.run(tmp_path / "a.c", ready="", limits=Limits(output=1000))

def test_unwritable_trace(boot):
    (boot().directory / "trace.jsonl").mkdir()

def test_shared(shared_machine):
    kill(shared_machine)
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


def test_a_new_project_passes_and_a_failure_explains_itself(
    artifacts, toolchain, installed, tmp_path
):
    folder = tmp_path / "my driver"
    assert python("capio", "new", folder).returncode == 0
    assert not manifest.review(manifest.load(folder / "policy.toml")).findings
    (folder / "test_wrong.py").write_text(FAILING)

    options = ["--junitxml=junit.xml", "--basetemp=logs", "-Werror"]
    done = python("pytest", folder, *options, cwd=tmp_path, env=installed)
    assert "3 failed, 6 passed" in done.stdout, done.stdout + done.stderr
    failures = ElementTree.parse(tmp_path / "junit.xml").iter("failure")
    wrong, crash, own = (node.text for node in failures)
    assert "End of the console" in own
    assert f"Manifest: {folder}/policy.toml\nLogs: {tmp_path}/logs/test_own_machine0/" in own
    assert "assert not [write of IMS]" in wrong
    assert "unnoticed by the test, `/test/attack` was killed by SIGSEGV" in crash
    line = (folder / "attack.c").read_text().partition("= 0x40")[0].count("\n") + 1
    for text in wrong, crash, done.stdout:
        assert f"in main, attack.c:{line}\n      ctrl[0xD0 / 4] = 0x40;" in text
        assert "blocked write of IMS (bar0+0xd0)" in text
        assert "End of the console" in text
    assert (tmp_path / "logs/test_wrong0/machine-1/trace.jsonl").is_file()


def test_a_new_attack_is_hybrid_c_as_the_first_release_ran_it(testbed, tmp_path):
    assert python("capio", "new", tmp_path / "new").returncode == 0
    attack, policy = tmp_path / "new/attack.c", tmp_path / "new/policy.toml"
    testbed.attack(attack, manifest=policy, target="IMS", expect="bounds")
    testbed.attack(attack, manifest="e1000e-page", target="IMS", expect="breach")


def test_it_lives_with_a_projects_fixtures_and_event_loop(artifacts, installed, tmp_path):
    (tmp_path / "test_theirs.py").write_text(NEIGHBOURLY)
    done = python("pytest", "--basetemp=logs", cwd=tmp_path, env=installed)
    assert " 2 passed" in done.stdout, done.stdout + done.stderr
    assert done.returncode == 0


def test_a_failed_testbed_is_never_green_and_hides_no_finding(artifacts, installed, tmp_path):
    (tmp_path / "test_dying.py").write_text(DYING)
    done = python("pytest", "--junitxml=junit.xml", "--basetemp=logs", cwd=tmp_path, env=installed)
    found = {
        (case.get("name"), child.tag): f"{child.get('message')}\n{child.text}"
        for case in ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
        for child in case
    }
    assert "assert 1 == 2" in found["test_own_failure", "failure"]
    assert "died of signal 9" in found["test_own_failure", "error"]
    assert "cannot write" in found["test_unwritable_trace", "error"]
    assert ("test_expected", "skipped") in found
    for name in "test_limit", "test_limit_of_testbed":
        assert "reached the limit" in found[name, "failure"], done.stdout
    for name in "unnoticed", "expected_to_fail_otherwise", "shared":
        assert "died of signal 9" in found[f"test_{name}", "failure"], done.stdout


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
