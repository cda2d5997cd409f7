# SPDX-License-Identifier: BSD-2-Clause
"""The store of guest/apps/kv, with two clients that cache grants. The host chooses the values."""

import random
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from signal import SIGSTOP

from capio.machine import Machine, ProgramError
from capio.manifest import DEFAULT, Access, Manifest
from capio.results import Outcome, Verdict
from capio.scenarios.holders import Holder, StepError
from capio.scenarios.model import Scenario
from capio.trace import Blocked, Grant

# Each is copied by a loop of its own, and all lie on one page.
_SIZES = {"changed": 4, "deleted": 19, "kept": 100}


@dataclass(frozen=True, kw_only=True)
class KeyValue(Scenario):
    """Reads must be right, need no server while cached, and fault just where a value changed."""

    name: str = "sharing/key-value"
    summary: str = "read a store's values through cached grants, which a change revokes"
    device: str | None = None
    manifest: str = DEFAULT

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Try it and judge it."""
        try:
            _Store(machine).exercise()
        except (StepError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        return Verdict(
            Outcome.OK, "clients read with the server stopped, and asked again only when revoked"
        )


class _Store:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._chance = random.Random(1)
        self._values: dict[str, str] = {}
        self._server = Holder.start(machine, "the server", "kv", "serve")

    def exercise(self) -> None:
        self._set(_SIZES)
        clients = [
            Holder.start(self._machine, f"client {number}", "kv", "watch", *_SIZES)
            for number in (1, 2)
        ]
        for client in clients:
            self._read(client)
        first = [self._grants(client) for client in clients]
        with self._server_stopped():
            for client in clients:
                self._read(client)

        self._set({"changed": 40})
        self._machine.run("kv", "delete", "deleted").check()
        del self._values["deleted"]
        for client, old in zip(clients, first, strict=True):
            self._read(client, stale=(old["changed"], old["deleted"]))
            if self._grants(client)["kept"] != old["kept"]:
                raise StepError(f"{client.name} lost its grant for a value that did not change")

    def _set(self, sizes: dict[str, int]) -> None:
        for key, size in sizes.items():
            self._values[key] = "".join(self._chance.choices(string.ascii_letters, k=size))
        words = (word for key in sizes for word in (key, self._values[key]))
        self._machine.run("kv", "set", *words).check()

    @contextmanager
    def _server_stopped(self) -> Iterator[None]:
        self._server.process.kill(SIGSTOP)
        self._server.process.wait_stopped()
        yield
        self._server.process.resume()

    def _read(self, client: Holder, stale: Iterable[Grant] = ()) -> None:
        said, events = client.prod(lines=len(_SIZES))
        due = [
            f"{key}={self._values[key]}" if key in self._values else f"{key}: there is no such key"
            for key in _SIZES
        ]
        if said != due:
            raise StepError(f"{client.name} read {said}, not {due}")
        faults = Counter((e.fault, e.vaddr) for e in events if isinstance(e, Blocked))
        expected = Counter(("unmapped", grant.vaddr) for grant in stale)
        if dict(faults) != dict(expected):
            raise StepError(f"{client.name} met the faults {list(faults)}, not {list(expected)}")

    def _grants(self, client: Holder) -> dict[str, Grant]:
        """By key. Each must cover exactly its value, as the host finds that in RAM."""
        held = [grant for grant in self._machine.grants() if grant.pid == client.process.pid]
        shown = [self._machine.read_physical(grant.paddr, grant.size) for grant in held]
        keys = {value.encode(): key for key, value in self._values.items()}
        if sorted(shown) != sorted(keys) or any(grant.access is not Access.RO for grant in held):
            raise StepError(f"{client.name} does not hold one read-only grant for each value")
        return {keys[value]: grant for value, grant in zip(shown, held, strict=True)}
