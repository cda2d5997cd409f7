# SPDX-License-Identifier: BSD-2-Clause
"""A scenario as a user writes one, with a program of its own."""

import pytest

from capio import errors, manifest, scenarios
from capio.scenarios import Outcome, Scenario, Verdict

SOURCE = """\
#include <capio/capio.h>
#include <capio/test.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct capio *card = capio_open("e1000e", "driver");
	const struct capio_slice *status = capio_slice(card, "STATUS");

	if (argc > 1 && !strcmp(argv[1], "early"))
		capio_write32(status, 0, 1);
	capio_ready();
	if (argc > 1)
		capio_write32(status, 0, 2);
	return !capio_read32(status, 0);
}
"""


@pytest.fixture
def run(artifacts, snapshots, tmp_path):
    """Runs a scenario whose body is given the guest and the program."""
    source = tmp_path / "mine.c"
    source.write_text(SOURCE)

    def run(body, program=source):
        class Mine(Scenario):
            name = "mine/read"
            summary = "read the status"
            programs = (program,)

            def run(self, guest, policy):
                return Verdict(Outcome.OK, str(body(guest, program)))

        policy = manifest.load("e1000e")
        return scenarios.run(Mine(), policy, artifacts, tmp_path / "logs", (), snapshots).verdict

    return run


def test_a_c_file_or_an_executable_is_started_as_in_a_test(run, testbed, tmp_path):
    def reads(guest, program):
        driver = guest.launch(program)
        driver.wait()
        return len(driver.trace.reached("STATUS"))

    assert run(reads) == Verdict(Outcome.OK, "1")
    assert run(reads, testbed.compile(tmp_path / "mine.c")) == Verdict(Outcome.OK, "1")
    assert not [path for path in (tmp_path / "logs").iterdir() if path.is_dir()]


def unnoticed(guest, program):
    driver = guest.launch(program, "late")
    guest.wait_for(lambda: driver.result, "its end", 60)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (lambda guest, program: guest.launch(program, "early"), 11),
        (lambda guest, program: guest.launch(program, "late").wait(), 14),
        (unnoticed, 14),
    ],
)
def test_a_crash_is_a_wrong_result_with_its_fault_and_line(run, body, line):
    verdict = run(body)
    assert verdict.outcome is Outcome.FAILED
    assert "permission fault" in verdict.reason
    assert f"mine.c:{line}\n" in verdict.reason


def test_a_mistake_in_the_scenario_is_no_finding(run, tmp_path):
    def mistaken(guest, program):
        raise AssertionError("a slip")

    with pytest.raises(AssertionError, match="a slip"):
        run(mistaken)
    with pytest.raises(errors.InputError, match="add it to the scenario's `programs`"):
        run(lambda guest, program: guest.launch(tmp_path / "other.c"))
