# SPDX-License-Identifier: BSD-2-Clause
"""Ways to share a device: each module has its scenarios and its attacks."""
