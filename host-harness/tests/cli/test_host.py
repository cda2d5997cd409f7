# SPDX-License-Identifier: BSD-2-Clause
"""A host that cannot take the output, or is short of something, and numbers without end."""

import json
import os
import subprocess
import sys

import pytest

from capio import cli
from capio.errors import InputError

PRINTERS = "--help", "--version", "list", "run --help", "manifest show e1000e", "bundle --key"


@pytest.fixture
def shell(tmp_path):
    def run(line, **settings):
        script = f'capio() {{ "$0" -m capio "$@"; }}; {line}'
        command = ["sh", "-c", script, sys.executable]
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
        done = subprocess.run(command, cwd=tmp_path, text=True, timeout=300, **settings)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stderr + (done.stdout or "")

    return run


@pytest.mark.parametrize("command", PRINTERS)
@pytest.mark.parametrize(("to", "cause"), [(">/dev/full", "No space left"), (">&-", "closed")])
def test_output_that_is_lost_is_a_failure_of_the_host(shell, command, to, cause):
    status, said = shell(f"capio {command} {to}")
    assert (status, "cannot write the output" in said, cause in said) == (3, True, True)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("manifest diff e1000e e1000e-page >/dev/full", 1),
        ("manifest diff e1000e e1000e-page <&- >&- 2>&-", 1),
        ("manifest check absent.toml 2>/dev/full", 2),
        ("no-such-command 2>/dev/full", 2),
    ],
)
def test_a_finding_or_bad_input_keeps_its_status_unseen(shell, line, status):
    assert shell(f"capio {line}")[0] == status


@pytest.mark.parametrize("command", ["--help", "list"])
def test_a_reader_that_has_left_is_no_failure(shell, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert shell(f"capio {command}", stdout=pipe) == (0, "")


def test_a_breach_is_recorded_with_every_stream_closed(artifacts, shell, tmp_path):
    status, _ = shell("capio run attack/ctrl-to-ims --manifest e1000e-page --out . <&- >&- 2>&-")
    [entry] = json.loads((tmp_path / "results.json").read_text())["scenarios"]
    assert (status, entry["outcome"]) == (1, "breached")


@pytest.mark.parametrize("command", ["run attack/ctrl-to-ims", "audit", "shell -c true"])
@pytest.mark.parametrize(
    ("limit", "cause"), [("-n 16", "Too many open files"), ("-f 8", "File too large")]
)
def test_a_limit_of_the_host_is_named(artifacts, shell, command, limit, cause):
    status, said = shell(f"ulimit {limit}; capio {command} --out out")
    assert (status, cause in " ".join(said.split())) == (3, True), said


def test_a_shortage_is_never_bad_input_nor_a_lost_connection_a_breach(monkeypatch, capsys):
    def raising(error):
        def read(*arguments):
            raise error

        monkeypatch.setattr("capio.cli.bundle.prebuilt.key", read)
        monkeypatch.setattr(sys, "argv", ["capio", "bundle", "--key"])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # typer sets its own
        return cli._run()

    short = InputError("cannot read a file")
    assert raising(short) == 2
    short.__cause__ = OSError(24, "Too many open files")
    assert raising(short) == 3
    assert "ulimit -n" in capsys.readouterr().err
    assert (raising(EOFError()), raising(BrokenPipeError(32, "Broken pipe"))) == (3, 3)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run --jobs " + "9" * 5000, "the number after --jobs has 5,000 digits"),
        ("trace . --at=bar0+" + "9" * 5000, "the number after --at=bar0+ has 5,000 digits"),
        (f"stress --seed {2**64}", "--seed takes a number of at most 18,446,744,073,709,551,615"),
        ("bench --rounds " + "9" * 400, "--rounds takes a number of at most"),
        ("conformance . --timeout inf", "--timeout takes a number of at most"),
    ],
    ids=lambda text: text[:16],
)
def test_a_huge_number_is_bad_input(shell, tmp_path, line, words):
    status, said = shell(f"capio {line}")
    assert (status, words in said, len(said) < 200) == (2, True, True)
    assert list(tmp_path.iterdir()) == []
