# SPDX-License-Identifier: BSD-2-Clause
"""Finds an emulator that cheribuild has installed, by reading its settings. It runs nothing."""

import json
import os
import shutil
from pathlib import Path

from capio.errors import InputError

SETTINGS = "cheribuild.json"
# Each folder defaults to one within the next.
_ROOTS = (("tools-root", ""), ("output-root", ""), ("source-root", "output"))
_IN_TOOLS = "sdk/bin/qemu-system-morello"


def find_emulator() -> Path:
    """Raises InputError, saying where it looked and why there, if it is not installed."""
    settings = _settings_file()
    roots = _read_roots(settings, ()) if settings else {}
    tools, why = Path.home() / "cheri/output", "its default place"
    for key, inside in _ROOTS:
        if key in roots:
            tools, why = roots[key] / inside, f"from {key} in {settings}"
            break
    if not (tools / _IN_TOOLS).is_file():
        raise InputError(f"cheribuild has no emulator at {tools / _IN_TOOLS} ({why})")
    return tools / _IN_TOOLS


def _settings_file() -> Path | None:
    """As cheribuild does: beside its script, or else among the user's settings."""
    script = shutil.which("cheribuild.py") or shutil.which("cheribuild")
    folders = [Path(script).resolve().parent] if script else []
    folders.append(Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"))
    return next((folder / SETTINGS for folder in folders if (folder / SETTINGS).exists()), None)


def _read_roots(path: Path, including: tuple[Path, ...]) -> dict[str, Path]:
    """The folders that a file sets, itself or through "#include"."""
    if path.resolve() in including:
        raise InputError(f"{path} includes itself")
    settings = _parse(path)

    def as_path(key: str) -> Path:
        if not isinstance(value := settings[key], str):
            raise InputError(f"{path}: {key} must be a string, not {json.dumps(value)}")
        return path.parent / os.path.expanduser(os.path.expandvars(value))  # noqa: PTH111

    roots = {}
    if settings.get("#include"):
        roots = _read_roots(as_path("#include"), (*including, path.resolve()))
    return roots | {key: as_path(key) for key, _ in _ROOTS if settings.get(key) is not None}


def _parse(path: Path) -> dict[str, object]:
    """JSON, in which a whole line may be a comment."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        text = "\n".join("" if line.lstrip().startswith(("#", "//")) else line for line in lines)
        settings = json.loads(text) if text.strip() else {}
    except OSError as error:
        raise InputError(f"cannot read cheribuild's settings {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"cannot read cheribuild's settings {path}: {error}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold a JSON object")
    return settings
