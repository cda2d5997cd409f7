# SPDX-License-Identifier: BSD-2-Clause
"""Counts for real guests, and the targets that rest on them."""

import dataclasses
import functools
from contextlib import suppress
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from capio import errors, paths
from capio.build import toolchain
from capio.evaluation import compare, counts, requests, result, safety, targets
from capio.evaluation.counts import Counts
from capio.evaluation.model import Server
from capio.evaluation.subject import Subject
from capio.machine import MachineError
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.scenarios.echo_trace import EchoError
from capio.services import Stack

ours = pytest.mark.access_log

EF_AARCH64_CHERI_PURECAP = 0x10000
SERVERS = [server for server in Server if server is not Server.TWIN]
SERVICES = [(server, "echo") for server in SERVERS]
SERVICES += [(server, "memcached") for server in SERVERS if server.stack != Stack.RAW]


@pytest.fixture(scope="module")
def measured(artifacts, tmp_path_factory):
    """The counts of a server's requests to one service, named as in a result."""

    @functools.cache
    def measured(server, service="echo"):
        if server.abi == "purecap" and (
            lack := artifacts.lack_of_purecap(Subject().manifest.device)
        ):
            pytest.skip(lack)
        wanted = requests.counted(service, server.stack != Stack.RAW)
        found = counts.survey(artifacts, tmp_path_factory.mktemp(server), server, wanted)
        return {f"{server}/{name}": cost for name, cost in found.items()}

    return measured


@ours
@pytest.mark.parametrize("stack", Stack)
def test_counts_repeat_in_a_guest_that_counts_nothing_else(artifacts, tmp_path, measured, stack):
    first = measured(Server.of(stack))[f"{stack}/64"]
    again = counts.measure(artifacts, tmp_path, stack, 64)
    assert again.instructions == pytest.approx(first.instructions, rel=counts.TOLERANCE)
    assert replace(again, instructions=first.instructions) == first


@ours
@pytest.mark.parametrize(("server", "service"), SERVICES)
def test_only_the_kernels_servers_need_the_kernel(measured, server, service):
    for cost in measured(server, service).values():
        if server is Server.KERNEL:
            assert cost.system_calls == {"echo": 2, "memcached": 3}[service]
            assert cost.interrupts >= 1
        else:
            assert (cost.system_calls, cost.interrupts, cost.mmio) == (0, 0, 2)


@ours
@pytest.mark.parametrize(("server", "service"), [s for s in SERVICES if s[0] is not Server.PLAIN])
def test_no_count_has_grown_since_it_was_published(artifacts, measured, server, service):
    """Renew them with `capio eval --out results`."""
    published, now = (
        result.read_baseline(paths.ROOT / "results" / result.FILE),
        measured(server, service),
    )
    versions = artifacts.versions | (toolchain.ensure().versions if server.abi == "purecap" else {})
    # None of these stacks has an interrupt handler.
    if not published.versions.items() >= {
        i for i in versions.items() if i[0] != "handler-compiler"
    }:
        pytest.skip("the published counts are for another compiler or other sources")
    if not (before := {name: cost for name, cost in published.counts.items() if name in now}):
        pytest.skip("none of these counts is published")
    assert compare.regressions(before, now) == []


@ours
@pytest.mark.parametrize("abi", ["hybrid", "purecap"])
def test_the_exact_targets_hold(measured, abi):
    chosen = [(server, service) for server, service in SERVICES if server.abi in ("hybrid", abi)]
    counted = {name: cost for one in chosen for name, cost in measured(*one).items()}
    variants = {
        server: {name.partition("/")[2]: cost for name, cost in measured(server).items()}
        for server, _ in chosen
        if server.stack == Stack.RAW
    }
    rates = [safety.Rates(dict.fromkeys(variants, 1), 0)]
    found = targets.assess({}, {}, counted, safety.summarise(variants, rates))
    exact = [t for t in found if t.noise_floor and ("purecap" in t.name) == (abi == "purecap")]
    assert len(exact) == {"hybrid": 4, "purecap": 6}[abi]
    missed = [one.name for one in exact if one.verdict != "holds"]
    assert missed == ["slices against plain pointers"] * (abi == "hybrid")


@ours
def test_a_hybrid_echo_pays_little_for_loading_its_slots(measured):
    """gcc keeps no capability in a register, so that cost misses the target. It must not grow."""
    pairs = zip(measured(Server.RAW).values(), measured(Server.PLAIN).values(), strict=True)
    assert max(sliced.instructions - plain.instructions for sliced, plain in pairs) <= 80


@ours
@pytest.mark.usefixtures("_capio_purecap")
def test_each_variant_is_a_program_of_its_own(artifacts, tmp_path):
    """Their counts would not tell: those of two compilers can be equal."""
    seen = set()
    for server in (variants := [one for one in SERVERS if one.stack != Stack.KERNEL]):
        with Subject().serving(artifacts, tmp_path / server, server, "echo") as (machine, process):
            running = machine.run("which", process.command.split()[0]).check().stdout.strip()
            seen.add(machine.run("md5sum", running, root=True).check().stdout.split()[0])
            flags = machine.run("od", "-An", "-tx4", "-j48", "-N4", running, root=True).check()
            assert bool(int(flags.stdout, 16) & EF_AARCH64_CHERI_PURECAP) == (
                server.abi == "purecap"
            )
    assert len(seen) == len(variants)


@ours
@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_a_get_that_misses_is_not_counted(artifacts, tmp_path, transport):
    get, _ = requests.memcached(16, transport)
    with pytest.raises(EchoError, match="a reply is wrong while counting: it has"):
        counts.survey(artifacts, tmp_path, Server.LWIP, [dataclasses.replace(get, after=None)])


def test_one_guest_counts_one_service(tmp_path):
    wanted = [requests.echo(1), *requests.memcached(1, "udp")]
    with pytest.raises(errors.InputError, match="one service"):
        counts.survey(None, tmp_path, Server.LWIP, wanted)


@ours
def test_tcp_costs_the_same_before_lwips_first_tick(artifacts, tmp_path, measured):
    with (
        Subject().serving(artifacts, tmp_path, Server.LWIP, "echo") as (machine, _),
        counts.counting(machine),
        requests.client(machine, requests.echo(64, "tcp"), machine.receive) as exchange,
    ):
        early = counts.typical([counts._sample(machine, exchange) for _ in range(150)][70:])
    later = measured(Server.LWIP)["lwip/tcp-64"]
    assert early.instructions == pytest.approx(later.instructions, abs=12)


@ours
def test_a_wrong_reply_is_not_counted(boot):
    machine = boot()
    machine.start("echo-raw").expect("ready")

    def check(reply):
        with suppress(MachineError):
            return machine.qmp("query-counters") and "not what was hoped for"

    with pytest.raises(EchoError, match="not what was hoped for"):
        counts.count(machine, packets.udp(HOST, GUEST, b"x"), check)
    machine.run("sleep", "0.01").check()  # the clock runs again


def test_plain_pointers_need_whole_pages(artifacts, boot):
    program = "/bin/echo-plain"
    result = boot(files={program: artifacts.extra(program)}).run(program)
    assert 'mapping = "pages"' in str(result)


def test_a_cycle_of_costs_gives_their_mean():
    samples = [Counts(instructions, 2, 1, 5) for instructions in [1000, 1100] * 12]
    assert counts.typical(samples) == Counts(1050, 2, 1, 5)


def test_a_few_disturbed_requests_do_not_count():
    usual = Counts(1000, 2, 1, 5)
    assert counts.typical(([Counts(9000, 2, 2, 5)] + [usual] * 5) * 4) == usual


def test_a_system_call_in_some_requests_counts_and_a_stray_one_does_not():
    usual, calling = Counts(1000, 0, 0, 2), Counts(1300, 1, 0, 2)
    assert counts.typical(([calling] + [usual] * 15) * 6).system_calls == 1
    assert counts.typical([calling] * 2 + [usual] * 94) == usual


@pytest.mark.parametrize(
    "samples",
    [[Counts(1000 + 20 * n, 2, 1, 5) for n in range(9)], [Counts(1000, 2, n, 5) for n in range(9)]],
)
def test_counts_that_do_not_repeat_are_an_error(samples):
    with pytest.raises(errors.TestbedError, match="do not repeat"):
        counts.typical(samples)


def test_an_emulator_without_counters_is_named():
    stock = SimpleNamespace(
        qmp=lambda command: [{"name": "cont"}], emulator=SimpleNamespace(path="/opt/qemu")
    )
    with pytest.raises(errors.InputError, match="/opt/qemu has no counters"):
        counts.count_echo(stock, 64)


@pytest.mark.parametrize("payload", [0, 1473])
def test_a_payload_must_fit_a_frame(tmp_path, payload):
    with pytest.raises(errors.InputError, match="1 to 1472 bytes"):
        counts.measure(None, tmp_path, Stack.RAW, payload)


@ours
def test_a_guest_that_waits_for_time_gets_it(artifacts, tmp_path, monkeypatch):
    """Such long pauses wake the driver's watchdog, which spins on the clock as it reads the PHY."""
    monkeypatch.setattr(counts, "_PAUSE_NS", 1_000_000_000)
    monkeypatch.setattr(counts, "_WARM_UP", 0)
    monkeypatch.setattr(counts, "_SAMPLES", 6)
    monkeypatch.setattr(counts, "typical", len)
    assert counts.measure(artifacts, tmp_path, Stack.KERNEL, 64) == 6
