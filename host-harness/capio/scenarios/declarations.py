# SPDX-License-Identifier: BSD-2-Clause
"""Checks the scenarios that a folder's Python files declare, and fills in their defaults."""

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from capio import paths
from capio.build.pack_layout import check_places
from capio.manifest import DEFAULT, shipped
from capio.manifest.reading import unknown
from capio.scenarios import loader
from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.loader import DeclarationError
from capio.scenarios.model import Scenario
from capio.scenarios.pointers import InspectPointers
from capio.scenarios.purecap_attack import PurecapAttack

# A name is also a folder of the results, and a word on a command line.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}/[a-z0-9][a-z0-9_-]{0,63}")
# ATTACK(name), or a macro that is built on it.
_DEFINITION = re.compile(r"^[A-Z][A-Z0-9_]*\(\s*(\w+)", re.MULTILINE)
_ATTACK = re.compile(r"^(?:ATTACK|FORGERY)\(\s*(\w+)\)\s*\{", re.MULTILINE)


class Declared(NamedTuple):
    scenario: Scenario
    module: ModuleType


@cache
def declared_in(folder: Path) -> list[Declared]:
    """`folder` is a pack's, or guest/, whose scenarios are for any device."""
    if folder != paths.GUEST:
        check_places(folder)
    code, found = loader.load(folder), []
    default = DEFAULT
    if holder := code.holder("DEFAULT_MANIFEST"):
        default = _locate(holder, folder, holder.DEFAULT_MANIFEST)
    for module in code.modules:
        for scenario in _listed(module):
            _check(scenario, module, folder)
            found.append(Declared(_completed(scenario, module, folder, default), module))
    _check_all_used(folder, code.modules)
    return found


def _check_all_used(folder: Path, modules: Sequence[ModuleType]) -> None:
    """An attack that is written but never run would be missed in a green result."""
    listed = [one for module in modules for one in _listed(module)]
    ids = set(map(id, listed))
    for module in modules:
        for name, value in vars(module).items():
            group = value if isinstance(value, tuple | list) else [value]
            lost = (one for one in group if isinstance(one, Scenario) and id(one) not in ids)
            if not name.startswith("_") and (one := next(lost, None)):
                cause = f"{name} has the scenario {one.name}, which no SCENARIOS lists"
                raise DeclarationError.at(module, [name], cause)
    python = "".join(Path(str(module.__file__)).read_text(errors="replace") for module in modules)
    python += " ".join(str(getattr(one, "function", "")) for one in listed)
    words = set(re.findall(r"\w+", python))
    for path in sorted(folder.glob("attacks/*.c")):
        text = path.read_text(errors="replace")
        for match in _ATTACK.finditer(text):
            if match[1] not in words:
                cause = f"no scenario names {match[1]}; declare it in {path.stem}.py"
                raise DeclarationError(path, text.count("\n", 0, match.start()) + 1, cause)


def _listed(module: ModuleType) -> Iterator[Scenario]:
    listed = getattr(module, "SCENARIOS", ())
    if not isinstance(listed, tuple | list):
        raise DeclarationError.at(module, ["SCENARIOS"], "SCENARIOS must be a tuple or a list")
    for one in listed:
        if not isinstance(one, Scenario):
            cause = f"SCENARIOS has {one!r}, which is not an instance of a Scenario"
            raise DeclarationError.at(module, ["SCENARIOS"], cause)
        if not all(isinstance(getattr(one, key, None), str) for key in ("name", "summary")):
            kind = type(one).__name__
            raise DeclarationError.at(module, [kind], f"{kind} needs a name and a summary")
        yield one


def _check(scenario: Scenario, module: ModuleType, folder: Path) -> None:
    name = scenario.name
    if not _NAME.fullmatch(name):
        cause = f"{name!r} cannot name a scenario: write GROUP/NAME, in a-z, 0-9, _ and -"
        raise DeclarationError.at(module, [name], cause)
    if isinstance(scenario, AttackScenario) and (function := getattr(scenario, "function", "")):
        known = _functions(folder) | _functions(paths.GUEST)
        if function not in known:
            cause = f"{name}: {unknown('C function', function, sorted(known))}"
            raise DeclarationError.at(module, [name, function], cause)
    if isinstance(scenario, PurecapAttack) and not scenario.source(folder):
        cause = f"{name}: there is no attacks/purecap/{scenario.program}.c"
        raise DeclarationError.at(module, [name, scenario.program], cause)
    if isinstance(scenario, InspectPointers) and scenario.registers:
        loader.check_registers(module, [name], folder, scenario.registers)
    if isinstance(scenario, Attack) and (scenario.register or scenario.also_needs):
        target = [scenario.register] * bool(scenario.register)
        loader.check_registers(module, [name], folder, target, scenario.start, scenario.also_needs)


@cache
def _functions(folder: Path) -> set[str]:
    sources = (path.read_text(errors="replace") for path in folder.glob("attacks/*.c"))
    return {name for text in sources for name in _DEFINITION.findall(text)}


def _completed(scenario: Scenario, module: ModuleType, folder: Path, default: str) -> Scenario:
    pack = None if folder == paths.GUEST else folder.name.lower()
    own = scenario.manifest != DEFAULT
    settings: dict[str, object] = {
        "device": scenario.device or pack,
        "manifest": _locate(module, folder, scenario.manifest) if own else default,
    }
    if isinstance(scenario, AttackScenario):
        settings["family"] = scenario.family or str(getattr(module, "FAMILY", pack or "Other"))
        if named := scenario.control.manifest:
            settings["control"] = replace(scenario.control, manifest=_locate(module, folder, named))
    completed = copy.copy(scenario)
    vars(completed).update(settings)  # it may be a frozen dataclass, or no dataclass at all
    return completed


def _locate(module: ModuleType, folder: Path, name: str) -> str:
    """A shipped manifest's name stays. A path starts at the pack's folder."""
    if name in shipped():
        return name
    if not (path := (folder / str(name)).resolve()).is_file():
        cause = f"there is no manifest {path}, nor a shipped one called {name}"
        raise DeclarationError.at(module, [str(name)], cause)
    return str(path)
