# SPDX-License-Identifier: BSD-2-Clause
"""What a manifest says of an interrupt handler."""

from pathlib import Path

import pytest

from capio import manifest
from capio.manifest import Access, ManifestError, difference, drawing
from capio.manifest.loader import from_text

POLICY = manifest.load("e1000e-interrupt")


def load(*slices, device="e1000e"):
    tables = ", ".join(f"{{{keys}}}" for keys in slices)
    return from_text(f"format = 1\ndevice = '{device}'\nslice = [{tables}]", Path("mine.toml"))


def for_handler(name, access="ro"):
    return f"name = '{name}', access = 'kernel', handler = '{access}'"


def test_it_adds_icr_for_the_handler_and_nothing_for_any_process():
    default = manifest.load("e1000e")
    assert (POLICY.roles, POLICY.granted()) == (default.roles, default.granted())
    assert not manifest.review(POLICY).findings
    [change] = difference.compare(default, POLICY).changes
    assert change == difference.Change("driver/handler", "bar0", "ICR", 0, 1, 4)
    assert "Interrupt handler driver/handler" in drawing.lines(POLICY)


def test_a_role_called_handler_is_an_ordinary_one():
    policy = load("name = 'STATUS', access = 'ro', role = 'handler'")
    assert policy.access_at("bar0", 8, role="handler") is Access.RO
    assert not policy.for_handlers().slices


@pytest.mark.parametrize(
    ("slices", "cause"),
    [
        (["name = 'ICR', access = 'ro', handler = 'ro'"], 'set access = "kernel"'),
        ([for_handler("RXD_STATUS")], "rx-ring is memory"),
        ([for_handler("EITR") + ", count = 2"], "one capability for each slice"),
        (list(map(for_handler, ["ICR", "ICS", "IMS", "IMC", "ITR", "IAM"])), "IAM: .* at most 5"),
        ([for_handler("ICR"), "name = 'ICR', access = 'ro', role = 'spy'"], "overlaps"),
        ([for_handler("ICR", "yes")], "handler"),
    ],
)
def test_what_is_invalid(slices, cause):
    with pytest.raises(ManifestError, match=cause):
        load(*slices)


def test_a_device_without_an_interrupt_has_no_handler():
    with pytest.raises(ManifestError, match="the stub of edu offers no interrupt"):
        load(for_handler("IRQ_STATUS"), device="edu")


def test_a_hazard_is_no_safer_with_the_handler():
    review = manifest.review(load(for_handler("ICR", "rw"), for_handler("RDBAL", "rw")))
    [problem] = review.problems()
    assert "writing RDBAL can aim DMA at any memory; take it from the handler" in problem.text
