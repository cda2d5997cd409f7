# SPDX-License-Identifier: BSD-2-Clause

import json

import pytest
from typer.testing import CliRunner

from capio.cli import app


@pytest.fixture(scope="session")
def results():
    """Writes a results folder. An entry is "name outcome", or a dictionary."""

    def write(folder, *entries, **keys):
        scenarios = [
            dict(zip(("name", "outcome"), entry.split(), strict=True))
            if isinstance(entry, str)
            else entry
            for entry in entries
        ]
        document = {"format": 1, "manifest": {"name": "e1000e"}, "scenarios": scenarios} | keys
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.json").write_text(json.dumps(document))
        return folder

    return write


@pytest.fixture(scope="session")
def capio():
    """Runs the command in this process. Returns its exit status, and its output or its error."""

    def run(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)))
        if done.exception and not isinstance(done.exception, SystemExit):
            if not hasattr(done.exception, "exit_status"):
                raise done.exception
            return done.exception.exit_status, str(done.exception)
        return done.exit_code, done.output

    return run
