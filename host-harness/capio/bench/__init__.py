# SPDX-License-Identifier: BSD-2-Clause
"""Benchmarks of the emulator. Every figure is the host's, and is judged only as a ratio."""
