# SPDX-License-Identifier: BSD-2-Clause
"""A pack whose driver has only what <capio/net.h> requires gets every server."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from capio import manifest, paths, scenarios, services
from capio.build import compiler, net
from capio.errors import InputError
from capio.results import Outcome
from capio.scenarios.echo import RawEcho
from capio.scenarios.echo_stacks import STACK_ECHOES
from capio.scenarios.irq_echo import InterruptEcho
from capio.services import Stack

MINIMAL = Path(__file__).with_name("minimal.c")
ON_LWIP = '#include <capio/lwip.h>\nint main(void) { lwip_port_open("", ""); lwip_port_poll(); }\n'


def pack_with(folder, driver):
    """The e1000e's stub, and its map without the word that the doorbells are tails."""
    ours, pack = paths.DEVICES / "e1000e", folder / "devices/e1000e"
    for part in "stub", "include":
        shutil.copytree(ours / part, pack / part)
    text = re.sub(r"(?m)^tail = .*\n", "", (ours / "device.toml").read_text())
    (pack / "device.toml").write_text(text)
    (pack / "driver").mkdir()
    (pack / "driver/driver.c").write_text(driver)
    (folder / "mine.toml").write_text(manifest.load("e1000e").text)
    return manifest.load(folder / "mine.toml")


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return pack_with(tmp_path_factory.mktemp("minimal"), MINIMAL.read_text())


def functions(program):
    listing = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    return {name: kind for kind, name in re.findall(r" ([TtW]) (\w+)", listing)}


def test_laps_are_counted_from_the_dma_where_no_doorbell_is_a_tail(policy, artifacts, tmp_path):
    verdict = scenarios.run(RawEcho(count=650), policy, artifacts, tmp_path).verdict
    assert verdict.outcome is Outcome.OK, verdict.reason
    assert verdict.evidence.wraps == {"rx-ring": 10, "tx-ring": 10}


def test_lwip_runs_on_it(policy, artifacts, tmp_path):
    [tcp] = [echo for echo in STACK_ECHOES if echo.name == "echo/lwip-tcp"]
    verdict = scenarios.run(tcp, policy, artifacts, tmp_path).verdict
    assert verdict.outcome is Outcome.OK, verdict.reason


def test_memcached_runs_on_it_and_counts_its_frames(policy, artifacts, boot):
    files = services.configure(artifacts, Stack.LWIP, "memcached", policy).files
    assert "e1000e_attach" not in functions(files["/bin/memcached-lwip"])
    result = services.start(boot(policy, files=files), Stack.LWIP, "memcached").terminate()
    assert re.search(r"received=[1-9]\d* sent=[1-9]", result.stdout + result.stderr)


def test_without_a_handler_it_cannot_sleep(policy, boot):
    assert "add capio_nic_install_handler()" in InterruptEcho().skip_reason(policy)
    assert "has no interrupt handler" in boot(policy).run("echo-raw", "--interrupts").stderr


def test_a_missing_function_is_named(artifacts, tmp_path):
    policy = pack_with(tmp_path, "#define LACKS_PENDING\n" + MINIMAL.read_text())
    with pytest.raises(InputError, match=r"does not define capio_nic_pending\(\)\."):
        artifacts.image(policy.device)


def test_a_pack_with_no_driver_is_told_what_to_add(artifacts, tmp_path):
    policy = pack_with(tmp_path, '/* capio_nic_open */ char *later = "capio_nic_send";\n')
    assert not net.has_driver(policy.device.folder)
    assert "add one to e1000e/driver/" in RawEcho().skip_reason(policy)
    with pytest.raises(InputError, match=r"fills in <capio/net\.h>"):
        services.configure(artifacts, Stack.LWIP, "echo", policy)


def test_a_program_gets_one_driver_whole(policy, artifacts, tmp_path):
    def linked(sdk, *sources):
        compiler.compile_program(sdk, ["main.c", *sources], tmp_path, tmp_path / "main")
        return functions(tmp_path / "main")

    (tmp_path / "main.c").write_text(ON_LWIP)
    shipped = artifacts.sdk()
    assert linked(shipped)["capio_nic_take"] == "T"
    for found in (
        linked(artifacts.sdk(policy.device)),
        linked(shipped, str(MINIMAL)),
    ):
        assert found["capio_nic_take"] == "W"
        assert "e1000e_take" not in found
    # It may still call the shipped driver by that driver's own names.
    both = linked(shipped, str(MINIMAL), "-Wl,-u,e1000e_open")
    assert (both["capio_nic_take"], both["e1000e_open"]) == ("W", "T")

    with pytest.raises(InputError, match=r"does not define capio_nic_pending\(\)\."):
        linked(shipped, str(MINIMAL), "-DLACKS_PENDING")
    with pytest.raises(InputError, match="does not define capio_nic_open"):
        linked(artifacts.sdk(manifest.load("edu").device))
