# SPDX-License-Identifier: BSD-2-Clause
"""`python -m capio`."""

from capio.cli import main

main()
