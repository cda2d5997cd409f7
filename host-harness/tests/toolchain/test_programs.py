# SPDX-License-Identifier: BSD-2-Clause
"""Runs the programs of toolchain/tests, whose README has the convention."""

import re
import shlex
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest

from capio import paths
from capio.testing.batch import Batch, compile_all
from capio.testing.judge import si_code

TESTS = paths.TOOLCHAIN / "tests"
LEVELS = ("O0", "O2")
FLAGS = ("-g", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{TESTS}")


@dataclass(frozen=True)
class Case:
    source: Path
    level: str

    def __str__(self):
        return f"{self.source.parent.name}/{self.source.stem}-{self.level}"

    def comments(self, word):
        """The number of each line that has `// WORD: text`, with the text."""
        lines = enumerate(self.source.read_text().split("\n"), 1)
        return [(n, m[1]) for n, line in lines if (m := re.search(rf"// {word}: *(.*\S)", line))]

    def command(self, compiler):
        own = (word for _, text in self.comments("FLAGS") for word in shlex.split(text))
        folder = self.source.parent
        located = (folder / word if (folder / word).is_file() else word for word in own)
        return [compiler, f"-{self.level}", *FLAGS, self.source, *located]


CASES = [
    case
    for source in sorted(TESTS.glob("*/*.c"))
    for case in (Case(source, level) for level in LEVELS)
    if not case.comments("RUN")
]


@pytest.fixture(scope="module")
def run(request, artifacts, toolchain, tmp_path_factory):
    """Compiles just the cases that were selected, and runs one in the guest that has them all."""
    folder = tmp_path_factory.mktemp("programs")
    ours = (item for item in request.session.items if getattr(item, "obj", None) is test_program)
    cases = {folder / str(case): case for case in (item.callspec.params["case"] for item in ours)}
    errors = compile_all({path: case.command(toolchain.compiler) for path, case in cases.items()})
    with Batch(artifacts, folder, [path for path in cases if path not in errors], cpus=2) as batch:

        def run(case):
            if error := errors.get(folder / str(case)):
                pytest.fail(error, pytrace=False)
            return batch.run(folder / str(case))

        yield run


def disagreement(case, finished, logs_fetches):
    """How the end of a program differs from what its comments ask for, if it does."""
    result = finished.result
    match case.comments("FAULT"), case.comments("SIGNAL"):
        case [], []:
            return "expected exit status 0" if result.status != 0 else None
        case [], [(_, name)]:
            is_right = result.signal == signal.Signals[name] and not finished.timed_out
            return None if is_right else f"expected {name}"
        case [(line, kind)], []:
            if (result.signal, result.si_code) != (signal.SIGSEGV, si_code(kind)):
                return f"expected a {kind} fault"
            is_logged = finished.fault is not None and finished.fault.fault == kind
            if not is_logged and (logs_fetches or result.si_addr | 1 != result.pc | 1):
                return f"the emulator logged no {kind} fault"
            own = (frame.line for frame in finished.frames if frame.file == case.source)
            return None if next(own, None) == line else f"expected the fault on line {line}"
    return "a test has at most one FAULT or SIGNAL comment"


@pytest.mark.parametrize("case", CASES, ids=str)
def test_program(case, run, emulator):
    finished = run(case)
    if problem := disagreement(case, finished, emulator.has_access_log):
        pytest.fail(f"{case.source}: {problem}, but {finished}", pytrace=False)


WRONG = {
    "exit status 0": "int main(void) { return 3; }",
    "SIGABRT": "int main(void) {} // SIGNAL: SIGABRT",
    "a tag fault": "int main(void) { char a[1];\nOPAQUE(&a[0])[1] = 0; } // FAULT: tag",
    "on line 2": "int main(void) { char a[1]; // FAULT: bounds\nOPAQUE(&a[0])[1] = 0; }",
    "not true: 1 > 2": "int main(void) { CHECK(1 > 2); }",
    "0x1 against 0x2": "int main(void) { CHECK_EQUAL(1, 2); }",
    "no BOUNDS fault": "int main(void) { char a[1]; CHECK_FAULT(BOUNDS, OPAQUE(&a[0])[0] = 0); }",
}


def test_a_wrong_ending_is_no_pass(artifacts, toolchain, tmp_path):
    cases = {tmp_path / str(n): Case(tmp_path / f"{n}.c", "O0") for n in range(len(WRONG))}
    for case, text in zip(cases.values(), WRONG.values(), strict=True):
        case.source.write_text(f'#include "check.h"\n{text}\n')
    assert not compile_all({path: case.command(toolchain.compiler) for path, case in cases.items()})
    with Batch(artifacts, tmp_path, cases) as batch:
        for (path, case), words in zip(cases.items(), WRONG, strict=True):
            finished = batch.run(path)
            assert (problem := disagreement(case, finished, logs_fetches=True))
            assert words in f"{problem} {finished}"
