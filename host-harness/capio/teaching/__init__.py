# SPDX-License-Identifier: BSD-2-Clause
"""A guest at a person's fingertips: the shell, its debugger, and the lessons."""
