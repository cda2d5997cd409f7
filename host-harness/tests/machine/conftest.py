# SPDX-License-Identifier: BSD-2-Clause

import dataclasses
import shlex
from pathlib import Path

import pytest

from capio import manifest
from capio.build import compiler
from capio.machine import Config, Machine


@pytest.fixture(scope="session")
def with_subject(artifacts, tmp_path_factory):
    """A guest with a card, and with subject.c as `subject`."""
    program = tmp_path_factory.mktemp("subject") / "subject"
    compiler.compile_program(artifacts.sdk(), ["subject.c"], Path(__file__).parent, program)
    return Config(manifest=manifest.load("e1000e"), files={"/bin/subject": program})


@pytest.fixture
def new_machine(artifacts, snapshots, with_subject, tmp_path):
    """Makes such a guest, for the test itself to enter and leave."""

    def make(**changes):
        return Machine(artifacts, tmp_path, dataclasses.replace(with_subject, **changes), snapshots)

    return make


@pytest.fixture(scope="session")
def stock(artifacts, tmp_path_factory):
    """The emulator with its access log hidden, so that the harness uses QEMU's stock logs."""
    wrapper = tmp_path_factory.mktemp("stock") / "qemu"
    qemu = shlex.quote(str(artifacts.qemu))
    wrapper.write_text(f'#!/bin/sh\n[ "$*" = "-object help" ] || exec {qemu} "$@"\n')
    wrapper.chmod(0o755)
    return dataclasses.replace(artifacts, qemu=wrapper)
