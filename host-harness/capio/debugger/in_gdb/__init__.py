# SPDX-License-Identifier: BSD-2-Clause
"""Runs inside gdb, whose Python has none of capio's dependencies."""
