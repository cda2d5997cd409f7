# SPDX-License-Identifier: BSD-2-Clause
"""Tests of an emulator's Morello, instruction by instruction and with no operating system."""
