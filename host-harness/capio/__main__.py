# SPDX-License-Identifier: BSD-2-Clause
"""The `capio` command, and `python -m capio`."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["cc"]:
        from capio import quick_cc

        quick_cc.attempt(sys.argv[2:])
    from capio import cli

    cli.main()


if __name__ == "__main__":
    main()
