# SPDX-License-Identifier: BSD-2-Clause
"""`capio build`."""

from capio.cli.options import QemuOption, artifacts_for, checked
from capio.text import PlainConsole


def build_all(qemu: QemuOption = None) -> None:
    """Build the emulator and the guest, unless they are cached."""
    artifacts, terminal = artifacts_for(checked(qemu)), PlainConsole()
    terminal.say(f"emulator   {artifacts.qemu}")
    terminal.say(f"kernel     {artifacts.kernel}")
    terminal.say(f"initramfs  {artifacts.initramfs}")
