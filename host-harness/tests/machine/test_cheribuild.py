# SPDX-License-Identifier: BSD-2-Clause
"""`--qemu cheribuild` finds the emulator where cheribuild's settings put it."""

import json
from pathlib import Path

import pytest

from capio import machine
from capio.errors import InputError

SHIPPED = Path(__file__).parents[3] / "cheribuild-config" / "cheribuild.json"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def install(tools):
    return write(tools / "sdk/bin/qemu-system-morello")


@pytest.mark.parametrize(
    ("settings", "tools"),
    [
        (None, "cheri/output"),
        ("", "cheri/output"),
        (SHIPPED.read_text(), "cheri/output"),
        ('{"source-root": "~/src"}', "src/output"),
        ('{"source-root": "~/src", "output-root": "$HOME/out"}', "out"),
        ('{"output-root": "~/out", "tools-root": "~/tools"}', "tools"),
        ('{"output-root": "beside"}', ".config/beside"),
        ('\ufeff{\r\n  // a comment\r\n  # another\r\n  "output-root": "~/a b"\r\n}', "a b"),
    ],
)
def test_settings(home, settings, tools):
    if settings is not None:
        write(home / ".config/cheribuild.json", settings)
    install(home / "cheri/output")
    expected = install(home / tools)
    assert machine.locate("cheribuild") == expected


def test_an_included_file_gives_defaults_relative_to_itself(home):
    write(home / "common/base.json", '{"source-root": "src"}')
    include = {"#include": "../common/base.json"}
    expected = install(home / "common/src/output")
    write(home / ".config/cheribuild.json", json.dumps(include))
    assert machine.locate("cheribuild").resolve() == expected

    write(home / ".config/cheribuild.json", json.dumps(include | {"source-root": "~"}))
    expected = install(home / "output")
    assert machine.locate("cheribuild") == expected


def test_settings_beside_the_script_come_first(home, monkeypatch):
    write(home / "xdg/cheribuild.json", '{"output-root": "~/by-xdg"}')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setenv("CAPIO_QEMU", "cheribuild")
    by_xdg, by_script = install(home / "by-xdg"), install(home / "by-script")
    assert machine.from_environment() == by_xdg

    (home / "bin").mkdir()
    (home / "bin/cheribuild.py").symlink_to(write(home / "checkout/cheribuild.py"))
    write(home / "checkout/cheribuild.json", '{"output-root": "~/by-script"}')
    assert machine.from_environment() == by_script


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("{}", r"no emulator at .*/cheri/output/sdk/bin/qemu-system-morello \(its default place\)"),
        ('{"output-root": "/none"}', r"at /none/sdk/.* \(from output-root in .*cheribuild.json\)"),
        ('// fine\n{"output-root": }', r"cheribuild.json: Expecting value: line 2"),
        ("[]", "must hold a JSON object"),
        ('{"output-root": 7}', "output-root must be a string, not 7"),
        ('{"#include": "cheribuild.json"}', "includes itself"),
        ('{"#include": "gone.json"}', "gone.json: No such file"),
    ],
)
def test_errors_name_the_cause(home, settings, message):
    write(home / ".config/cheribuild.json", settings)
    with pytest.raises(InputError, match=message):
        machine.locate("cheribuild")


def test_a_file_of_that_name_can_still_be_meant():
    assert machine.locate("./cheribuild") == Path("cheribuild")


def test_the_shipped_settings_leave_the_emulator_alone():
    assert "qemu" not in SHIPPED.read_text().lower()
