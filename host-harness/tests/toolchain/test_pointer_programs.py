# SPDX-License-Identifier: BSD-2-Clause
"""A sample of what ci/pointer_programs.py runs by the hundred."""

import runpy

from capio import paths

GENERATOR = runpy.run_path(str(paths.ROOT / "ci/pointer_programs.py"))
differences = runpy.run_path(str(paths.ROOT / "ci/csmith.py"))["differences"]


def test_random_programs_keep_their_tags_and_bounds(artifacts, toolchain, tmp_path):
    sources = GENERATOR["programs"](tmp_path, range(1, 9))
    assert not list(differences(artifacts, toolchain.compiler, sources, ["O0", "O2"]))


def test_a_program_notices_a_copy_that_drops_tags(artifacts, toolchain, tmp_path):
    [source] = GENERATOR["programs"](tmp_path, [1])
    faulty = "return box.s->p = cheri_tag_clear(box.s->p), box;"
    source.write_text(source.read_text().replace("return box;", faulty))
    [message] = differences(artifacts, toolchain.compiler, [source], ["O2"])
    assert "the tag is 0, not 0x1" in message
