# SPDX-License-Identifier: BSD-2-Clause
"""The guest boots as configured, and the host sees its device."""

import dataclasses

import pytest
from scapy.utils import RawPcapReader

from capio import manifest, trace
from capio.errors import InputError
from capio.machine import Config, Machine
from capio.machine.config import MANIFEST_PATH
from capio.network import packets
from capio.scenarios import echo

LINK_UP = 0x2
STATUS = 0x8


def test_the_configuration_reaches_the_guest(boot, tmp_path):
    script = tmp_path / "hello"
    script.write_text("#!/bin/sh\nnproc; cat /tmp/data /proc/cmdline\n")
    guest = boot(
        None, cpus=2, files={"/bin/hello": script, "/tmp/data": b"data\n"}, kernel_args=["a=b,c"]
    )
    cpus, data, cmdline = guest.run("hello").check().stdout.splitlines()
    assert (cpus, data, cmdline.split()[-1]) == ("2", "data", "a=b,c")
    assert guest.boot_seconds > 0


def test_root_can_change_neither_modules_nor_manifest(boot):
    guest = boot()
    switch = "/proc/sys/kernel/modules_disabled"
    assert guest.run("sh", "-c", f"echo 0 > {switch}; cat {switch}", root=True).stdout == "1\n"
    module = guest.run("insmod", "/lib/modules/capio-e1000e.ko", root=True)
    assert "not permitted" in module.stderr
    policy = guest.run("capio-admin", "load", MANIFEST_PATH, root=True)
    assert policy.status == 1
    assert "locked" in policy.stderr


def test_a_manifest_that_the_kernel_refuses_is_bad_input(boot):
    with pytest.raises(InputError, match=r"e1000e\.toml: in the guest's kernel: .*not a compiled"):
        boot(files={MANIFEST_PATH: b"not a manifest"})


def test_a_file_that_cannot_be_added_is_bad_input(boot, tmp_path):
    with pytest.raises(InputError, match="absent"):
        boot(files={"/tmp/x": tmp_path / "absent"})


def test_the_hosts_reads_stay_out_of_the_trace(boot):
    guest = boot()
    assert any(event.register == "IMC" for event in guest.trace())
    mark = guest.mark()
    assert guest.read("bar0", STATUS, 4)[0] & LINK_UP
    guest.qmp("set_link", name="net", up=False)
    assert not guest.read("bar0", STATUS, 4)[0] & LINK_UP
    assert guest.trace(since=mark) == []
    with pytest.raises(InputError, match="not within bar0"):
        guest.read("bar0", 0x20000, 4)


def test_awkward_paths_work_and_get_every_log(artifacts, tmp_path):
    directory = tmp_path.joinpath("a b,c=d,,'é' %d", *["long" * 50] * 6)
    directory.mkdir(parents=True)
    links = {name: directory / f"{name}, x" for name in ("qemu", "kernel")}
    for name, link in links.items():
        link.symlink_to(getattr(artifacts, name))
    config = Config(manifest=manifest.load("e1000e"))
    request = packets.arp_request(echo.HOST, echo.GUEST)

    with Machine(dataclasses.replace(artifacts, **links), directory, config) as guest:
        guest.start("echo-raw").expect("ready")
        assert guest.poll() is None
        guest.send(request)
        reply = guest.receive()
        seen = guest.trace()

    assert reply == packets.arp_reply(echo.GUEST, echo.HOST)
    with RawPcapReader(str(directory / "wire.pcap")) as capture:
        assert [frame for frame, _ in capture] == [request, reply]
    assert list(trace.read(directory / "trace.jsonl"))[: len(seen)] == seen
    assert "TX_BUFFER[0]" in {event.register for event in seen if isinstance(event, trace.Dma)}
    console = (directory / "console.log").read_text()
    assert "echo-raw" in console
    assert "\x1b" not in console
