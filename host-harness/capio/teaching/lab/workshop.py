# SPDX-License-Identifier: BSD-2-Clause
"""The compilers and the guests of one sitting, with a folder for what they leave."""

import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from capio.build import Artifacts
from capio.build.executable import Abi
from capio.build.sdk import Sdk
from capio.manifest import Manifest
from capio.teaching.lab.compiling import Compiler, Program
from capio.teaching.lab.running import Arguments, Runner


class Workshop:
    """It compiles for the ABIs of `sdks`. Its files go with `stack`."""

    def __init__(
        self, artifacts: Artifacts, sdks: Mapping[Abi, Sdk], stack: ExitStack, *, confined: bool
    ) -> None:
        self._artifacts = artifacts
        self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        self.compile = Compiler(sdks, self._scratch, confined=confined).compile

    def runner(
        self, manifest: Manifest | None, programs: Iterable[Program], inputs: Iterable[Arguments]
    ) -> Runner:
        """A guest for those of the programs that have compiled."""
        logs = Path(tempfile.mkdtemp(dir=self._scratch))
        built = [program for program in programs if not program.problem]
        return Runner(self._artifacts, logs, manifest, built, inputs)
