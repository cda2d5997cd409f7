# SPDX-License-Identifier: BSD-2-Clause
"""Compartments in a guest. tests/scenarios runs the attacks on them."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from capio import audit, manifest, paths, scenarios
from capio.bench.sharing import compartments as benchmark
from capio.build import compiler
from capio.errors import InputError
from capio.machine import Config, DeadlineError, Machine
from capio.network import packets
from capio.scenarios import Outcome, echo, import_from

compartment_echo = import_from("e1000e", "scenarios.compartment_echo")

POLICY = manifest.load("e1000e")
AS_APPLICATION = ["-nostdlib", "-static-pie", "-Tapplication.ld"]
SOURCES = paths.GUEST / "tests/compartments"
PROGRAMS = {
    "/bin/compartment-test": ["../check.c", *sorted(path.name for path in SOURCES.glob("*.[cS]"))],
    "/lib/compartments/subject": [*AS_APPLICATION, "applications/subject.c"],
    "/lib/compartments/registers": [*AS_APPLICATION, "applications/registers.S"],
}
CASES = [
    name
    for source in sorted(SOURCES.glob("*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]
READS_TOO_FAR = """
#include <capio/application.h>
uint64_t capio_main(uint64_t argument, const struct morello_cap *loans)
{
    return morello_load8(loans, morello_length(loans) + argument);
}
"""


def build_application(artifacts, folder, source):
    (folder / "app.c").write_text(source)
    arguments = [*AS_APPLICATION, "app.c"]
    assert not compiler.compile_program(artifacts.sdk(), arguments, folder, folder / "app")
    return folder / "app"


@pytest.fixture(scope="module")
def guest(artifacts, tmp_path_factory):
    out = tmp_path_factory.mktemp("guest")
    files = {name: out / Path(name).name for name in PROGRAMS}
    for name, arguments in PROGRAMS.items():
        compiler.compile_program(artifacts.sdk(), ["-Werror", *arguments], SOURCES, files[name])
    files["/bin/bench"] = artifacts.extra("/bin/bench")
    files["/bin/reads-too-far"] = build_application(artifacts, out, READS_TOO_FAR)
    with Machine(artifacts, out / "machine", Config(manifest=POLICY, files=files)) as machine:
        yield machine


@pytest.fixture
def with_tags(emulator):
    if not emulator.has_access_log:
        pytest.skip("the audit needs our emulator")


@pytest.mark.parametrize("case", CASES)
def test_case(guest, case):
    guest.run("compartment-test", case, traced=False).check()
    assert "WARNING" not in guest.console


def test_the_echo(guest, emulator):
    verdict = compartment_echo.CompartmentEcho(count=300).run(guest, POLICY)
    assert verdict.outcome is Outcome.OK, verdict.reason
    assert ("no system call" in verdict.reason) == emulator.has_access_log


def test_the_audit_scenario(guest, with_tags):
    verdict = compartment_echo.CompartmentReach().run(guest, POLICY)
    assert verdict.outcome is Outcome.OK, verdict.reason


def test_the_driver_outlives_a_users_application_and_says_why(guest):
    driver = guest.start("echo-compartment", "/bin/reads-too-far")
    driver.expect("ready")
    guest.send(packets.arp_request(echo.HOST, echo.GUEST))
    result = driver.wait()
    assert result.status == 1
    assert re.search(r"reads-too-far was evicted at 0x1\w{3} by a bounds fault", result.stderr)


def test_an_application_with_a_constructor_does_not_link(artifacts, tmp_path):
    source = READS_TOO_FAR + "volatile int n; __attribute__((constructor)) void f(void) { n++; }"
    with pytest.raises(InputError, match="can have no constructor"):
        build_application(artifacts, tmp_path, source)


def test_the_audit_finds_what_a_careless_driver_lets_slip(guest, with_tags):
    driver = guest.start("compartment-test", "spin_with_a_slice_in_reach")
    driver.expect("spinning")
    found = audit.inspect_compartment(guest, driver)
    driver.kill()
    driver.wait()
    assert not found.passed
    assert {(x.place, x.size, x.route.count("load")) for x in found.excess} == {
        ("memory", 16, 1),
        ("bar0", 4, 2),
    }
    assert [x.start for x in found.excess if x.place == "bar0"] == [0x3818]


def test_the_audit_does_not_pass_a_process_with_no_compartment(guest, with_tags):
    driver = guest.start("capio-hold", "e1000e", "driver")
    driver.expect("ready")
    with pytest.raises(DeadlineError, match="no thread of it was seen in a compartment"):
        audit.inspect_compartment(guest, driver, timeout=0.1)
    driver.kill()
    driver.wait()


def test_a_theft_that_meets_another_fault_fails(boot):
    [attack] = scenarios.select(["attack/compartment-entry"])
    verdict = replace(attack, fault="bounds").run(boot(), POLICY)
    assert verdict.outcome is Outcome.FAILED
    assert "si_code 12" in verdict.reason


def test_the_ways_of_the_benchmark_agree(guest):
    smallest, *_, largest = benchmark.benchmarks(quick=True)
    checksums = [
        {variant.measure(guest).result for variant in case.variants.values()}
        for case in (smallest, largest)
    ]
    assert [len(found) for found in checksums] == [1, 1]
    assert checksums[0] != checksums[1]
