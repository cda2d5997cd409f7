# SPDX-License-Identifier: BSD-2-Clause
"""A driver can stop the device, but not for its next owner."""

from capio.manifest import Access, Manifest
from capio.scenarios import Guest, Outcome, Scenario, Verdict, dma, start_attack
from capio.testing import GUEST, HOST, packets


class Recovery(Scenario):
    """One owner after another offers a frame that cannot be sent."""

    name = "virtio-net/recovery"
    summary = "stop the device with a bad length, and echo as its next owner"

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        """Each must stop the device, so each finds it running again."""
        status = manifest.device.register("STATUS")
        lengths = [0, 11, 12]
        if manifest.access_to("TXD_LENGTH_HIGH") is Access.RW:
            lengths.append(0xFFFFFFFF)
        for length in lengths:
            attacker = start_attack(guest, "send_length", "driver", length)
            attacker.wait_stopped()
            sent = dma.take_frames(guest)
            [value] = guest.read(status.region, status.offset, 1)
            if sent or not value & status.bits["NEEDS_RESET"]:
                return Verdict(Outcome.FAILED, f"a length of {length} did not stop the device")
            attacker.kill()
            attacker.wait()

        guest.start("echo-raw").expect("ready")
        guest.send(packets.arp_request(HOST, GUEST))
        if guest.receive() != packets.arp_reply(GUEST, HOST):
            return Verdict(Outcome.FAILED, "the next owner's ARP reply is wrong")
        return Verdict(Outcome.OK, f"the next owner answers, after {len(lengths)} bad lengths")


SCENARIOS = (Recovery(),)
