# SPDX-License-Identifier: BSD-2-Clause
"""What the ways of sharing a device cost."""
