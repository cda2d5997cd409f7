# SPDX-License-Identifier: BSD-2-Clause
"""Everything that can be said of one manifest, for one verdict."""
