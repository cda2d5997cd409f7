# SPDX-License-Identifier: BSD-2-Clause
"""A manifest past its limits is refused before it has cost much."""

import resource
import subprocess
import sys

import pytest

from capio.manifest import ManifestError, loader

HEAD = 'format = 1\ndevice = "e1000e"\n'
RANGE = '[[slice]]\nname = "A{0}"\nregion = "bar0"\naccess = "ro"\nexcept = []\n'
LONG = ".".join("a" * 20_000)


@pytest.mark.parametrize(
    "line", [f"{LONG} = 1", f"[{LONG}]", f"[[{LONG}]]", "x = {" + " . ".join(['"a"'] * 9) + " = 1}"]
)
def test_a_key_of_many_parts_is_refused_in_little_memory(tmp_path, line):
    (tmp_path / "long.toml").write_text(HEAD + line)
    done = subprocess.run(
        [sys.executable, "-m", "capio", "manifest", "check", tmp_path / "long.toml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "long.toml:3: a key has more than the limit of 8 dotted parts" in done.stderr


@pytest.mark.parametrize(
    "reason", ['"{}"', "'{}'", '"\\" {}"', '"""\n" {}""""', "'''\n' {}'''", "'x' # it's {}"]
)
def test_dots_in_strings_and_comments_are_no_key(load, reason):
    text = f"{HEAD}[[accept]]\nhazard = 'reset'\nreason = {reason.format(LONG)}\n"
    assert len(load(text).accepted) == 1
    with pytest.raises(ManifestError, match="dotted parts"):
        load(f"{text}{LONG} = 1")


@pytest.mark.parametrize(
    ("table", "cause", "most"),
    [
        (RANGE + 'role = "r{0}"\n', "r32 makes 33 roles, more than the limit of 32", 33),
        (RANGE, "past the limit of 65,536 slices", 250),
        (RANGE.replace("bar0", "bar1"), "unknown region", 100),
    ],
)
def test_no_table_is_expanded_once_the_manifest_is_refused(load, monkeypatch, table, cause, most):
    calls, expand = [], loader.expand
    monkeypatch.setattr(loader, "expand", lambda *args: calls.append(1) or expand(*args))
    with pytest.raises(ManifestError, match=cause):
        load(HEAD + "".join(map(table.format, range(2000))))
    assert len(calls) <= most


@pytest.mark.parametrize("number", ["9" * 9000, f"'{'9' * 9000}'", "0x" + "f" * 9000])
def test_a_number_of_thousands_of_digits_is_named(load, number):
    with pytest.raises(ManifestError, match=r":4: .*(64 bits|not a whole number)") as refusal:
        load(f"{HEAD}[region.tx-ring]\nentries = {number}")
    assert len(str(refusal.value)) < 400


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("role.drivr.user = 5", "mean 'driver'"),
        ("role.driver.user = 0xffffffff", "no user"),
    ],
)
def test_a_roles_user_is_checked(load, keys, cause):
    tables = "\n[[slice]]\nname = 'TDT'\naccess = 'rw'"
    assert load(f"{HEAD}Role.Driver.user = '5'{tables}").users == {"driver": 5}
    with pytest.raises(ManifestError, match=cause):
        load(HEAD + keys + tables)
