# SPDX-License-Identifier: BSD-2-Clause
"""One request for products: find each in the cache, or build it, several at a time."""

import re
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path

from capio import paths
from capio.build import prerequisites, trimming
from capio.build.cache import Component, Product, Versions
from capio.build.job import POLL_SECONDS, CancelledError, Job
from capio.build.progress import Progress, Status
from capio.errors import InputError, TestbedError

Recipe = Callable[[Job, Path], Versions]
"""Fills the given folder with a product, and returns the versions of what went into it."""

_AFTER_DOWNLOADS = ("qemu", "linux", "lwip", "memcached", "guest")
"""Components whose folders are checked before the first download, and not minutes after it."""


class Session:
    def __init__(
        self, cache: Path, parts: Collection[str] | None, progress: Progress | None
    ) -> None:
        """`parts` says whose prerequisites must be there, should anything need building.

        With None, each recipe checks what it needs itself.
        """
        self.cache = cache
        self._parts = parts
        self._progress: Progress = progress or (lambda status: None)
        self._cancelled = threading.Event()

    def obtain(self, name: str, key: str, recipe: Recipe) -> Product:
        component = Component(self.cache, name)
        try:
            return component.find(key) or self._build(component, key, recipe)
        except OSError as error:
            raise TestbedError(f"{name}: cannot build in {self.cache}: {error}") from error

    def side_by_side(self, *tasks: Callable[[], Product]) -> list[Product]:
        """Run the tasks at once. The first failure, or Ctrl-C, stops the others."""
        with ThreadPoolExecutor(len(tasks)) as pool:
            try:
                futures = [pool.submit(task) for task in tasks]
                for future in as_completed(futures):
                    # A task that was stopped may end before the one whose failure stopped it.
                    with suppress(CancelledError):
                        future.result()
            except BaseException:
                self._cancelled.set()
                raise
        return [future.result() for future in futures]

    @contextmanager
    def lock(self, component: Component, status: Status) -> Iterator[int]:
        """Hold a component's lock, and report `status` for as long as someone else has it."""

        def wait_a_moment() -> None:
            self._progress(status)
            if self._cancelled.wait(POLL_SECONDS):
                raise CancelledError

        with component.lock(wait_a_moment) as descriptor:
            yield descriptor

    def _build(self, component: Component, key: str, recipe: Recipe) -> Product:
        if self._parts is not None:
            prerequisites.check(self._parts)
            check_path(self.cache)
        paths.cache_room()  # a bad limit shows before the build
        for later in _AFTER_DOWNLOADS:
            Component(self.cache, later).refuse_foreign_files()
        name = component.name
        with self.lock(component, Status(name, "waiting for another build", "waiting")) as lock:
            if product := component.find(key):
                self._progress(Status(name, "built by the other build", "done"))
                return product
            component.log.write_text("")
            job = Job(component, (lock,), self._progress, self._cancelled)
            try:
                product = component.publish(key, lambda folder: recipe(job, folder))
            except Exception as error:
                verb = "stopped" if isinstance(error, CancelledError) else "failed"
                self._progress(Status(name, f"{verb} while {job.current_step}", "failed"))
                raise
            trimming.trim(self.cache)
        self._progress(Status(name, "ready", "done"))
        return product


class NotCachedError(Exception):
    """A `Lookup` was asked for something that would have to be built."""


class Lookup(Session):
    """A session that only finds."""

    def _build(self, component: Component, key: str, recipe: Recipe) -> Product:
        raise NotCachedError


def check_path(cache: Path) -> None:
    if unusable := re.search(r"[^\w/.+@~-]", str(cache)):
        raise InputError(
            f"the cache is {str(cache)!r}, but Linux and QEMU cannot be built in a path "
            f"that has {unusable[0]!r} in it: set CAPIO_CACHE to another folder"
        )
