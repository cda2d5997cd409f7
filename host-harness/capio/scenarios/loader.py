# SPDX-License-Identifier: BSD-2-Clause
"""Runs the Python files of a pack, or of guest/attacks, and gathers what they declare."""

from __future__ import annotations

import importlib
import itertools
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from capio.errors import CapioError, InputError, host_failure
from capio.manifest import Manifest, load_device, load_pack
from capio.manifest.packs import MAP_FILE
from capio.manifest.reading import printable, unknown
from capio.scenarios.kinds import Kind, Prefer

if TYPE_CHECKING:
    from capio.scenarios.attack import Attack

Alternatives: TypeAlias = Callable[["Attack", Manifest], Iterable[tuple["Attack", Sequence[str]]]]

_FILES = "scenarios.py", "scenarios/*.py", "attacks/*.py"
_lock = threading.RLock()


class DeclarationError(InputError):
    """Something is wrong in a pack's Python."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(printable(f"{path}:{line or 1}: {cause}"))

    @classmethod
    def at(cls, module: ModuleType, words: Sequence[str], cause: str) -> DeclarationError:
        """At the last of the words, each of which is sought from the one before it on."""
        path, found = Path(str(module.__file__)), 0
        text = path.read_text(errors="replace")
        for word in words:
            if match := re.compile(rf"(?<![\w/-]){re.escape(word)}(?![\w/-])").search(text, found):
                found = match.start()
        return cls(path, text.count("\n", 0, found) + 1, cause)


@dataclass(frozen=True)
class PackCode:
    """A pack's modules, and its settings, each of which any one of them may hold."""

    modules: Sequence[ModuleType]
    targets: Mapping[Kind | str, Prefer]
    """TARGETS: by kind of target, or by the name of one attack."""
    alternatives: Alternatives | None
    """See `Attack.variants`."""

    def holder(self, setting: str) -> ModuleType | None:
        """The module that defines a setting."""
        return _holder(self.modules, setting)


def load(folder: Path) -> PackCode:
    """A process runs a pack's code once. Raises DeclarationError."""
    with _lock:
        return _load(folder)


def import_from(pack: Path | str, name: str) -> ModuleType:
    """Import a module of a pack, such as "attacks.dma". The pack is a folder, or a name."""
    folder = load_device(pack).folder if isinstance(pack, str) else pack
    with _lock:
        return importlib.import_module(f"{_package(folder.resolve())}.{name}")


@cache
def _load(folder: Path) -> PackCode:
    files = [path for pattern in _FILES for path in sorted(folder.glob(pattern))]
    modules = [_run(folder, path) for path in files if not path.name.startswith((".", "test_"))]
    settings: dict[str, Any] = {
        name: getattr(module, name)
        for name in ("TARGETS", "alternatives")
        if (module := _holder(modules, name))
    }
    if module := _holder(modules, "TARGETS"):
        _check_targets(module, folder)
    return PackCode(modules, settings.get("TARGETS", {}), settings.get("alternatives"))


@cache
def _package(folder: Path) -> str:
    """Each folder is a package of its own, so its files import one another by relative names."""
    stem = "capio_pack_" + re.sub(r"\W", "_", folder.name)
    name = next(name for n in itertools.count() if (name := f"{stem}_{n}") not in sys.modules)
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[name] = module_from_spec(spec)
    return name


def _run(folder: Path, path: Path) -> ModuleType:
    name = ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
    if "." in path.stem:
        raise DeclarationError(
            path, None, "Python cannot import a file with a second dot in its name"
        )
    with blaming(folder):
        return import_from(folder, name)


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """Make an unforeseen error bad input, at the pack's innermost line that it came through."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, CapioError) or host_failure(error):
            raise
        places = [(at.filename, at.lineno) for at in traceback.extract_tb(error.__traceback__)]
        cause = str(error)
        if isinstance(error, SyntaxError):
            places, cause = [*places, (error.filename or "", error.lineno)], error.msg
        for file, line in reversed(places):
            if Path(file).is_relative_to(folder.resolve()):
                cause = f"{type(error).__name__}: {cause}"
                raise DeclarationError(Path(file), line, cause) from error
        raise


def _holder(modules: Sequence[ModuleType], setting: str) -> ModuleType | None:
    holders = [module for module in modules if hasattr(module, setting)]
    for other in holders[1:]:
        if getattr(other, setting) is not getattr(holders[0], setting):
            cause = f"{setting} is set in {holders[0].__file__} too"
            raise DeclarationError.at(other, [setting], cause)
    return holders[0] if holders else None


def _check_targets(module: ModuleType, folder: Path) -> None:
    targets = module.TARGETS
    if not isinstance(targets, dict) or not all(
        isinstance(key, Kind | str) and isinstance(one, Prefer) for key, one in targets.items()
    ):
        cause = "TARGETS must be a dict from a Kind, or an attack's name, to a Prefer"
        raise DeclarationError.at(module, ["TARGETS"], cause)
    for choice in targets.values():
        check_registers(module, [], folder, [choice.register], choice.start)


def check_registers(
    module: ModuleType, near: Sequence[str], folder: Path, *groups: Sequence[str]
) -> None:
    """Refuse a name that is not in the pack's map."""
    known = load_pack(folder).registers
    for group in groups:
        if isinstance(group, str):
            cause = f"give a tuple of registers, such as ({group!r},)"
            raise DeclarationError.at(module, [*near, group], cause)
        for name in map(str, group):
            if name.upper() not in known:
                cause = f"{unknown('register', name, known)} (see {MAP_FILE})"
                raise DeclarationError.at(module, [*near, name], cause)
