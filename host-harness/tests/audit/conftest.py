# SPDX-License-Identifier: BSD-2-Clause
"""Builds guest/tests/audit."""

import subprocess

import pytest

from capio import manifest, paths


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    out = tmp_path_factory.mktemp("guest")
    manifest.write_headers(out)
    program = out / "rootfs" / "bin" / "audit-hide"
    subprocess.run(
        ["make", "-sj2", "-C", paths.GUEST, f"O={out}", f"GEN={out}", program], check=True
    )
    return {"/bin/audit-hide": program}
