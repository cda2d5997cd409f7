# SPDX-License-Identifier: BSD-2-Clause
"""Every attack is stopped, and succeeds in its control."""

import ast
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from capio import manifest, paths, scenarios
from capio.scenarios import Outcome, Property, find_attacks, tables
from capio.testing.judge import REFUSAL_STATUS

ATTACKS = find_attacks()
MUTANTS = tomllib.loads((paths.ROOT / "ci/mutants.toml").read_text()).values()

each_attack = pytest.mark.parametrize("attack", ATTACKS, ids=lambda attack: attack.name)


@pytest.fixture
def both_ways(artifacts, tmp_path, snapshots):
    """An attack's verdicts under the default manifest and under its control, run side by side."""

    def run(attack):
        with ThreadPoolExecutor() as pool:
            control = pool.submit(
                scenarios.run_control, attack, artifacts, tmp_path / "control", snapshots
            )
            defended = scenarios.run(
                attack, manifest.load(attack.manifest), artifacts, tmp_path / "run", (), snapshots
            )
        return defended.verdict, control.result().verdict

    return run


@each_attack
def test_it_is_stopped_and_its_control_is_breached(attack, both_ways, emulator, request):
    if attack.abi == "purecap":
        request.getfixturevalue("toolchain")
    defended, control = both_ways(attack)
    if attack.needs_access_log and not emulator.has_access_log:
        assert defended.outcome is control.outcome is Outcome.SKIPPED
        pytest.skip(defended.reason)
    assert defended.outcome.passed, defended.reason
    assert control.outcome is Outcome.BREACHED, control.reason
    if control.plain_store:
        named = any(attack.name in mutant.get("breaches", ()) for mutant in MUTANTS)
        assert named, "its own code succeeds in no control, and in no mutant of ci/mutants.toml"


def test_names_are_distinct_and_every_property_is_tested():
    assert len({attack.name for attack in ATTACKS}) == len(ATTACKS)
    assert {attack.protects for attack in ATTACKS} == set(Property)


def test_the_guest_has_no_attack_that_is_never_run():
    source = "".join(
        path.read_text()
        for path in [*paths.GUEST.glob("attacks/*.c"), *paths.DEVICES.glob("*/attacks/*.c")]
    )
    defined = re.findall(r"^(?:C64_ATTACK|ATTACK|FORGERY|OVERWRITE)\((\w+)", source, re.MULTILINE)
    declared = {attack.function for attack in ATTACKS if getattr(attack, "function", "")}
    declared |= {one.victims_function for one in scenarios.select(["attack/last-owners-packets"])}
    assert set(defined) - {"function"} == declared


def test_the_refusal_status_is_the_guests():
    header = (paths.GUEST / "include/capio/test.h").read_text()
    assert f"#define CAPIO_REFUSAL_STATUS {REFUSAL_STATUS}\n" in header


def test_the_manual_has_the_current_table():
    """Renew it with `capio list --markdown`."""
    assert tables.markdown() in (paths.ROOT / "docs/reference/attacks.md").read_text()


def test_shipped_declarations_import_only_what_a_users_may():
    public = ["scenarios", "machine", "manifest", "trace", "testing", "audit", "services", "errors"]
    files = [*paths.DEVICES.glob("*/attacks/*.py"), *paths.GUEST.glob("attacks/*.py")]
    files += [*paths.DEVICES.glob("*/scenarios.py"), *paths.DEVICES.glob("*/scenarios/*.py")]
    imports = [
        (node.module, alias.name)
        for path in files
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("capio")
        for alias in node.names
    ]
    assert imports
    for module, name in imports:
        assert (name if module == "capio" else module.removeprefix("capio.")) in public
        assert module != "capio.scenarios" or name in scenarios.__all__
