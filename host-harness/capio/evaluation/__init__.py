# SPDX-License-Identifier: BSD-2-Clause
"""The paper's evaluation, and the exact counts that go with it."""
