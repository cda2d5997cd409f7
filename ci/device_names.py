# SPDX-License-Identifier: BSD-2-Clause
"""Check that no source outside the packs knows a device, so that a user's pack lacks nothing."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

CHECKED = ("host-harness/capio", "guest")
# The slicer's own tests need some device. Those that a command runs, for any pack, are checked.
TESTS = "guest/tests/*"
RUN_FOR_ANY_PACK = "guest/tests/fuzz/*"
NOT_SOURCE = ("*.md", "*.pyc")
# Where the default device is chosen, or is the subject.
OF_THE_DEFAULT = (
    "host-harness/capio/manifest/loader.py",
    "host-harness/capio/testing/template/*",  # the project that `capio new` writes
    "guest/linux/config",  # Linux's own driver, for `linux_card`
)
DEFAULT = "e1000e"
# A lesson has the student write a driver for QEMU's teaching device.
LAB, TAUGHT = "host-harness/capio/teaching/lab/*", "edu"
# The manifests that `capio demo`, the lessons and the controls are documented to use.
RELEASED = re.compile(rf"{DEFAULT}-(page|paper)\b")


def problems(root: Path) -> Iterator[str]:
    devices = sorted(path.parent.name for path in root.glob("devices/*/device.toml"))
    named = re.compile(rf"(?<![a-z])({'|'.join(map(re.escape, devices))})(?![a-z])", re.IGNORECASE)
    for path in sorted(path for top in CHECKED for path in (root / top).rglob("*")):
        name = path.relative_to(root).as_posix()
        is_test = fnmatch(name, TESTS) and not fnmatch(name, RUN_FOR_ANY_PACK)
        if not path.is_file() or is_test or any(fnmatch(name, glob) for glob in NOT_SOURCE):
            continue
        allowed = {DEFAULT} if any(fnmatch(name, glob) for glob in OF_THE_DEFAULT) else set()
        allowed |= {TAUGHT} if fnmatch(name, LAB) else set()
        for number, line in enumerate([name, *path.read_text(errors="replace").splitlines()]):
            # The words of a name in CamelCase count too.
            words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", RELEASED.sub("", line))
            for device in sorted({found.lower() for found in named.findall(words)} - allowed):
                yield f"{name}:{number} names {device}: that belongs in devices/{device}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path.cwd())) or None)
