# SPDX-License-Identifier: BSD-2-Clause


def test_the_device_computes_and_then_forgets(boot, abi):
    guest = boot("edu", abi=abi)
    assert guest.run("edu-factorial").check().stdout == "3628800\n"
    assert ("FACTORIAL", "write") in {(e.register, e.access) for e in guest.trace()}
    assert int.from_bytes(guest.read("bar0", 0x08, 4), "little") in (0, 1)
