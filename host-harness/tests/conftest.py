# SPDX-License-Identifier: BSD-2-Clause

import os
from pathlib import Path
from typing import get_args

import pytest

from capio import machine
from capio.build.executable import Abi
from capio.errors import InputError


def pytest_configure(config):
    # `pytest_plugins` is refused in this folder when pytest is given the checkout's root.
    config.pluginmanager.import_plugin("capio.plugin")

    # Settle what CAPIO_QEMU and CAPIO_TOOLCHAIN mean now: tests change the folder and the home.
    try:
        if qemu := machine.from_environment():
            os.environ["CAPIO_QEMU"] = str(qemu.absolute())
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    if prefix := os.environ.get("CAPIO_TOOLCHAIN"):
        os.environ["CAPIO_TOOLCHAIN"] = str(Path(prefix).expanduser().absolute())


@pytest.fixture(scope="module", params=get_args(Abi))
def abi(request):
    """In place of the plugin's, which would skip where this builds the toolchain."""
    if request.param == "purecap":
        request.getfixturevalue("_capio_purecap")
    return request.param


@pytest.fixture(scope="session")
def snapshots(_capio_snapshots):
    """The plugin's own, for tests that boot without it."""
    return _capio_snapshots
