# SPDX-License-Identifier: BSD-2-Clause
"""Runs every `sh` block of the manual, as a reader would. docs/building.md has the markers."""
