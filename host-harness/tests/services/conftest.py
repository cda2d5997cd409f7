# SPDX-License-Identifier: BSD-2-Clause

from contextlib import contextmanager

import pytest

from capio import services
from capio.machine import Machine


@pytest.fixture(scope="session")
def serving(artifacts, tmp_path_factory):
    """Boots a guest and starts a service in it. Gives the machine and the server."""

    @contextmanager
    def serve(stack, service="echo", abi="hybrid"):
        config = services.configure(artifacts, stack, service, offered=True, abi=abi)
        with Machine(artifacts, tmp_path_factory.mktemp(stack), config) as machine:
            yield machine, services.start(machine, stack, service)

    return serve
