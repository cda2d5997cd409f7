# SPDX-License-Identifier: BSD-2-Clause
"""Runs every `sh` block of the manual, as a reader would. See docs/internals/building.md."""
