# SPDX-License-Identifier: BSD-2-Clause
"""A stock gdb on one program of a guest: a server before the emulator's stub, and gdb's Python."""
