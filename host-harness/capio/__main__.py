# SPDX-License-Identifier: BSD-2-Clause
"""The `capio` command, and `python -m capio`."""

import gc
import sys

_OBJECTS_BEFORE_COLLECTING = 100_000


def main() -> None:
    if sys.argv[1:2] == ["cc"]:
        from capio import quick_cc

        quick_cc.attempt(sys.argv[2:])
    # Importing makes many objects and little garbage. Collecting it took a fifth of the start-up.
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    from capio import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # or Python would go through them all once more on its way out


if __name__ == "__main__":
    main()
