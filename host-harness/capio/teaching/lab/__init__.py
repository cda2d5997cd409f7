# SPDX-License-Identifier: BSD-2-Clause
"""The lessons in C, and the lab that is made of them: its programs, its handout and its marking."""
