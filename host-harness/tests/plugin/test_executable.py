# SPDX-License-Identifier: BSD-2-Clause
"""A file that the guest cannot run as it was meant to is refused by name."""

import subprocess
from pathlib import Path

import pytest

from capio.build import compiler
from capio.build.executable import as_command, check_program
from capio.errors import InputError


def built(folder, *flags):
    command = [compiler.find(), *flags, "-xc", "-", "-o", folder / "out"]
    subprocess.run(command, input=b"int main(void) { return 0; }", check=True)
    return (folder / "out").read_bytes()


@pytest.mark.parametrize("check", [check_program, as_command])
@pytest.mark.parametrize(
    ("flag", "problem"),
    [("-pie", "dynamically linked"), ("-c", "an object file"), ("-shared", "a library")],
)
def test_what_needs_a_linker_is_refused(tmp_path, check, flag, problem):
    with pytest.raises(InputError, match=f"mine is {problem}"):
        check(Path("mine"), built(tmp_path, flag))


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_passes_only_whole(tmp_path, flag):
    data = built(tmp_path, flag)
    check_program(Path("mine"), data)
    assert as_command(Path("mine"), data) == data
    for length in 4, 63, 100, 50_000:
        with pytest.raises(InputError, match="mine is cut short"):
            check_program(Path("mine"), data[:length])


def test_a_module_is_for_loading(tmp_path):
    data = built(tmp_path, "-c")
    assert as_command(Path("mine.ko"), data) == data


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("a.exe", b"MZ\x90\0", "a.exe is a program for Windows"),
        ("a.cpp", b"int main() {}", r"a.cpp is C\+\+ source"),
        ("a", b"#!/bin/bash\n", "a needs /bin/bash, which the guest lacks"),
        ("a", b"#! /usr/bin/env python3\n", "a needs /usr/bin/env"),
    ],
)
def test_other_systems_and_languages_are_refused(name, data, problem):
    with pytest.raises(InputError, match=problem):
        as_command(Path(name), data)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a", b"\xef\xbb\xbf#!/bin/sh\r\nls\r\n", b"#!/bin/sh\nls\n"),
        ("a.sh", b"ls\r\n", b"ls\n"),
        ("a", b"#!/bin/lua\nx = '\r\n'", b"#!/bin/lua\nx = '\r\n'"),
        ("a.csv", b"\xef\xbb\xbf1,2\r\n", b"\xef\xbb\xbf1,2\r\n"),
    ],
)
def test_only_a_scripts_line_ends_are_changed(name, data, expected):
    assert as_command(Path(name), data, ["/bin/lua"]) == expected
