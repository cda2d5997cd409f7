# SPDX-License-Identifier: BSD-2-Clause
"""One component's folder in the cache.

    lock            held by whoever may write to work/, and by every process that it starts
    build.log       the output of the latest build
    work/           kept from one build to the next, so that rebuilds are incremental
    products/KEY/   appears by one rename, and never changes after it

Readers take no part in that lock. Each holds a shared lock on the product that it uses, until it
exits, and that keeps the product from being pruned under it.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from capio.build.files import empty_folder
from capio.outputs import ForeignFileError

KEPT_PRODUCTS = 6
VERSIONS_FILE = "versions.json"

Versions = dict[str, str]

_leases: dict[Path, int] = {}


@dataclass(frozen=True)
class Product:
    path: Path
    versions: Versions

    @property
    def identity(self) -> tuple[str, Versions]:
        """What the key of anything that is built from this product must include."""
        return self.path.name, self.versions


class Component:
    def __init__(self, cache: Path, name: str) -> None:
        self.name = name
        self._folder = cache / name
        self._products = self._folder / "products"
        self.work = self._folder / "work"
        self.log = self._folder / "build.log"

    def find(self, key: str) -> Product | None:
        path = self._products / key
        try:
            _lease(path)
            versions = json.loads((path / VERSIONS_FILE).read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        with suppress(OSError):  # a read-only cache is still good to read
            os.utime(path)
        return Product(path, versions)

    @contextmanager
    def lock(self, wait: Callable[[], None]) -> Iterator[int]:
        """Take the lock, calling `wait` whenever it is busy, and give its file descriptor.

        The lock is never released by name, only by closing that descriptor. So it lasts for as
        long as any process that inherited it, such as the orphaned compiler of a killed build.
        """
        self.refuse_foreign_files()
        self.work.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("a") as file:
            while not _try_lock(file.fileno()):
                wait()
            yield file.fileno()

    def publish(self, key: str, make: Callable[[Path], Versions]) -> Product:
        """Have `make` fill a folder, and turn that into a product. The caller holds the lock."""
        draft = empty_folder(self._folder / "draft")
        try:
            versions = make(draft)
        except Exception:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        (draft / VERSIONS_FILE).write_text(json.dumps(versions))
        for file in draft.rglob("*"):
            if file.is_file() and not file.is_symlink():
                file.chmod(file.stat().st_mode & 0o555)
        path = self._products / key
        self._products.mkdir(exist_ok=True)
        if path.exists():  # damaged from outside, or find() would have returned it
            self._discard(path)
        draft.rename(path)
        _lease(path)
        os.utime(path)
        self._prune()
        return Product(path, versions)

    def by_last_use(self) -> list[Path]:
        """List the products' folders, the least recently used first."""
        used = {}
        for record in self._products.glob(f"*/{VERSIONS_FILE}"):
            with suppress(FileNotFoundError):  # just pruned
                if not record.parent.is_symlink():
                    used[record.parent] = record.parent.stat().st_mtime_ns
        return sorted(used, key=used.__getitem__)

    def refuse_foreign_files(self) -> None:
        """CAPIO_CACHE may name a folder whose `linux` or `qemu` is someone's own."""
        if not self._folder.is_dir():
            return
        # The lock is looked for last, since another build may be making the folder now.
        found = [path for path in sorted(self._folder.iterdir()) if not self._is_harmless(path)]
        lock = self._folder / "lock"
        if found and not (lock.is_file() and lock.stat().st_size == 0):
            raise ForeignFileError(found[0], "is not of capio's cache (see CAPIO_CACHE)")

    def _is_harmless(self, path: Path) -> bool:
        """A CI server may restore just the products."""
        if path == self._products:
            return path.is_dir() and all((one / VERSIONS_FILE).exists() for one in path.iterdir())
        return path == self.work and path.is_dir() and not any(path.iterdir())

    def evict(self, product: Path) -> bool:
        """Delete a product, unless it or the component is in use. Returns whether it has gone."""
        with suppress(_BusyError, OSError), self.lock(_refuse_to_wait):
            return self._discard_unused(product)
        return False

    def clean(self) -> bool:
        """The same for work/. The next build then starts from the sources."""
        with suppress(_BusyError, OSError), self.lock(_refuse_to_wait):
            self._discard(self.work)
            return True
        return False

    def _prune(self) -> None:
        for path in self.by_last_use()[:-KEPT_PRODUCTS]:
            self._discard_unused(path)

    def _discard_unused(self, product: Path) -> bool:
        descriptor = os.open(product, os.O_RDONLY)
        try:
            if is_unused := _try_lock(descriptor):
                self._discard(product)
        finally:
            os.close(descriptor)
        return is_unused

    def _discard(self, path: Path) -> None:
        trash = empty_folder(self._folder / "trash")
        path.rename(trash / path.name)  # so that half a product is never found
        shutil.rmtree(trash)


class _BusyError(Exception):
    pass


def _refuse_to_wait() -> None:
    raise _BusyError


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _lease(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    earlier = _leases.pop(path, None)
    _leases[path] = descriptor
    if earlier is not None:
        os.close(earlier)
