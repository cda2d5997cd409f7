# SPDX-License-Identifier: BSD-2-Clause
"""Counts for real guests, and the targets that rest on them."""

import functools
import json
from contextlib import suppress
from types import SimpleNamespace

import pytest

from capio import errors, paths, services
from capio.evaluation import compare, counts, result, safety
from capio.evaluation.counts import Counts
from capio.machine import Machine, MachineError
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.scenarios.echo_trace import EchoError
from capio.services import Stack

ours = pytest.mark.access_log


@pytest.fixture(scope="module")
def measured(artifacts, tmp_path_factory):
    @functools.cache
    def measured(stack):
        return counts.measure(artifacts, tmp_path_factory.mktemp(stack), stack, 64)

    return measured


@ours
@pytest.mark.parametrize("stack", Stack)
def test_counts_repeat_in_another_guest(artifacts, tmp_path, measured, stack):
    first, again = measured(stack), counts.measure(artifacts, tmp_path, stack, 64)
    assert again.instructions == pytest.approx(first.instructions, rel=counts.TOLERANCE)
    assert again.system_calls == first.system_calls
    assert again.interrupts == first.interrupts
    assert again.mmio == first.mmio


@ours
@pytest.mark.parametrize("stack", [Stack.RAW, Stack.LWIP])
def test_a_packet_costs_our_stacks_two_tail_writes_and_no_kernel(measured, stack):
    cost = measured(stack)
    assert (cost.system_calls, cost.interrupts, cost.mmio) == (0, 0, 2)


@ours
@pytest.mark.parametrize("stack", Stack)
def test_no_count_has_grown_since_it_was_published(artifacts, measured, stack):
    """Renew them with `capio eval --out results`."""
    path = paths.ROOT / "results" / result.FILE
    # None of these stacks has an interrupt handler.
    ours = {item for item in artifacts.versions.items() if item[0] != "handler-compiler"}
    if not json.loads(path.read_text())["versions"].items() >= ours:
        pytest.skip("the published counts are for another compiler or other sources")
    name = f"{stack}/64"
    published = {name: result.read_baseline(path).counts[name]}
    assert compare.regressions(published, {name: measured(stack)}) == []


@ours
def test_the_kernel_takes_ten_times_the_instructions(measured):
    kernel = measured(Stack.KERNEL)
    assert kernel.system_calls == 2
    assert kernel.interrupts >= 1
    assert kernel.instructions >= 10 * measured(Stack.RAW).instructions


@ours
def test_slices_cost_at_most_five_percent(artifacts, tmp_path):
    cost = safety.measure(artifacts, tmp_path, quick=True)
    for payload in (64, 1472):
        assert 0 < cost.extra_instructions(payload) <= 0.05
    assert cost.slices.counts[1472].instructions > cost.slices.counts[64].instructions
    assert len(cost.slices.packets_a_second) == len(cost.pointers.packets_a_second) > 4
    low, median, high = cost.rate_ratio()
    assert 0 < low <= median <= high


@ours
def test_a_memcached_get_on_lwip_needs_no_kernel(artifacts, tmp_path):
    def request(command):
        header = b"\0\0\0\0\0\1\0\0"
        return packets.udp(HOST, GUEST.at(services.PORTS["memcached"]), header + command)

    with Machine(
        artifacts, tmp_path, services.configure(artifacts, Stack.LWIP, "memcached", offered=True)
    ) as machine:
        services.start(machine, Stack.LWIP, "memcached")
        machine.exchange(request(b"set k 0 0 5\r\nhello\r\n"), 30)
        cost = counts.count(
            machine, request(b"get k\r\n"), lambda reply: None if b"hello" in reply else "a miss"
        )
    assert (cost.system_calls, cost.interrupts, cost.mmio) == (0, 0, 2)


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
