# SPDX-License-Identifier: BSD-2-Clause
"""Which drivers fill in <capio/net.h>, and what to say of one that lacks a part."""

import re
from pathlib import Path

REQUIRED = tuple(
    f"capio_nic_{name}" for name in ("open", "close", "mac", "pending", "receive", "send")
)
HANDLER = "capio_nic_install_handler"

_NAME_OR_TEXT = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|\b(capio_nic_\w+)', re.DOTALL)
_UNDEFINED = re.compile(r"undefined (?:reference to .|symbol: )(capio_nic_\w+)")


def functions_in(pack: Path) -> set[str]:
    """The functions of the interface that the code in a pack's driver/ names."""
    sources = (path.read_text(errors="replace") for path in pack.glob("driver/[!.]*.[cS]"))
    return {name for text in sources for name in _NAME_OR_TEXT.findall(text) if name}


def has_driver(pack: Path) -> bool:
    """Whether a pack's driver sets out to fill the interface in."""
    return not functions_in(pack).isdisjoint(REQUIRED)


def explained(output: str) -> str:
    """A failed link's messages, with the cause last if the driver lacks a function."""
    undefined = set(_UNDEFINED.findall(output))
    if not (missing := [f"{name}()" for name in REQUIRED if name in undefined]):
        return output
    return (
        f"{output}\nThe network driver does not define {', '.join(missing)}. "
        f"<capio/net.h> needs all of {', '.join(REQUIRED)}"
    )
