# SPDX-License-Identifier: BSD-2-Clause
"""A full-system emulation testbed for CHERI-sliced device access."""

__version__: str


def __getattr__(name: str) -> str:
    """Reading the version takes longer than all else that `capio cc` does, so it waits."""
    if name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib.metadata import version

    return version("capio")
