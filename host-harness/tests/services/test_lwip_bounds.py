# SPDX-License-Identifier: BSD-2-Clause
"""In pure-capability code, each of lwIP's allocations has its own bounds."""

import pytest


@pytest.mark.parametrize("kind", ["received", "connection", "to-send"])
def test_the_byte_after_an_allocation_is_out_of_reach(testbed, kind):
    options = {"abi": "purecap", "ready": "within", "fault": "bounds", "access": "write"}

    assert "within" in testbed.run("lwip-bounds.c", kind, **options).stdout
