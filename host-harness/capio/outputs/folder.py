# SPDX-License-Identifier: BSD-2-Clause
"""Every change that capio makes to a folder of results or logs."""

import fcntl
import os
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from capio.errors import InputError, TestbedError, host_failure
from capio.outputs.atomic import draft
from capio.outputs.ledger import LEDGER_FILE, ForeignFileError, Ledger, fingerprint
from capio.outputs.signatures import is_bundle

# `lock` keeps other processes away from a ledger, and this keeps other threads away.
_ledgers = threading.RLock()


@contextmanager
def lock(folder: Path) -> Iterator[None]:
    """Make a folder for results, and keep other runs out of it."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.access(folder, os.W_OK):
                raise InputError(f"cannot put results in {folder}: it is not writable")
        except BlockingIOError:
            raise InputError(f"another run is writing its results to {folder}") from None
        except OSError as error:
            kind = TestbedError if host_failure(error) else InputError
            raise kind(f"cannot put results in {folder}: {error}") from error
        yield


def check(*paths: Path) -> None:
    """Raise ForeignFileError unless each path is free, or holds a file as capio left it."""
    for folder, names in _by_folder(paths).items():
        with _failing("read", folder):
            _checked(folder, names)


def check_bundle(path: Path) -> None:
    """Like `check`, for a bundle, which its content identifies without a ledger."""
    with _failing("read", path):
        plain = path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)
        if os.path.lexists(path) and not (plain and is_bundle(path)):
            raise ForeignFileError(path, "is not a capio bundle")


def is_ours(path: Path) -> bool:
    """Whether there is a file at `path`, and it is as capio left it."""
    try:
        check(path)
    except ForeignFileError:
        return False
    return os.path.lexists(path)


def listed(folder: Path) -> set[str]:
    """The files that a folder's list says capio wrote there, whether or not they are there now."""
    with suppress(ForeignFileError):
        if (folder / LEDGER_FILE).exists():
            return set(Ledger(folder).files)
    return set()


def write(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    """Write a file, which appears whole or not at all."""
    with _failing("write", path):
        check(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft(path, mode) as (stream, name):
            stream.write(content.encode(errors="replace") if isinstance(content, str) else content)
            stream.close()
            with _ledgers:
                # Listed first, and beside the old content, so that a kill strands neither.
                ledger = Ledger(path.parent)
                present = [path] if path.exists() else []
                ledger.files[path.name] = sorted({*map(fingerprint, [*present, name])})
                ledger.save()
                name.replace(path)


def remove(*paths: Path) -> None:
    """Remove those of these files that exist, or none if one is not capio's."""
    check(*paths)
    for folder, names in _by_folder(paths).items():
        with _failing("remove files from", folder), _ledgers:
            if folder.is_dir():
                _remove(Ledger(folder), folder, names)


def sweep(folder: Path, names: Collection[str] | None = None) -> None:
    """Remove capio's files from a folder, or those among `names`, and leave all others.

    If that empties the folder, it goes too.
    """
    with _failing("remove files from", folder), _ledgers, suppress(ForeignFileError):
        if not folder.is_dir():
            return
        ledger = Ledger(folder)
        listed = [path for path in folder.iterdir() if names is None or path.name in names]
        ours = [path.name for path in listed if path.name != LEDGER_FILE]
        ours = [name for name in ours if not ledger.objection(folder / name)]
        gone = [name for name in ledger.files if not os.path.lexists(folder / name)]
        if ours or gone:
            _remove(ledger, folder, [*ours, *gone])
            with suppress(OSError):  # not empty, or a link
                folder.rmdir()


@contextmanager
def filling(folder: Path, names: Collection[str]) -> Iterator[None]:
    """Free these names for the block to write as it likes, or to have another program write."""
    with _failing("write in", folder), _ledgers:
        ledger = _checked(folder, names)
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            (folder / name).unlink(missing_ok=True)
            ledger.files[name] = []
        ledger.save()
    try:
        yield
    finally:
        # Should this fail, the files stay listed as unfinished, as after a kill.
        with suppress(OSError, ForeignFileError), _ledgers:
            ledger = Ledger(folder)
            for name in names:
                ledger.files.pop(name, None)
                if (folder / name).is_file():
                    ledger.files[name] = [fingerprint(folder / name)]
            ledger.save()


def _checked(folder: Path, names: Iterable[str]) -> Ledger:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ForeignFileError(nearest, "is not a folder")
    ledger = Ledger(folder)
    for name in names:
        if objection := ledger.objection(folder / name):
            raise objection
    return ledger


def _remove(ledger: Ledger, folder: Path, names: Iterable[str]) -> None:
    before = dict(ledger.files)
    if before and not (folder / LEDGER_FILE).exists():
        ledger.save()  # or a kill could leave files whose witnesses are gone
    for name in names:
        (folder / name).unlink(missing_ok=True)
        ledger.files.pop(name, None)
    if ledger.files != before:
        ledger.save()


def _by_folder(paths: Iterable[Path]) -> dict[Path, list[str]]:
    folders: dict[Path, list[str]] = {}
    for path in paths:
        folders.setdefault(path.parent, []).append(path.name)
    return folders


@contextmanager
def _failing(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TestbedError(f"cannot {verb} {path}: {error.strerror}") from error
