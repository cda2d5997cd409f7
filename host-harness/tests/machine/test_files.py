# SPDX-License-Identifier: BSD-2-Clause
"""A file that is put into a guest arrives whole, or is refused as bad input."""

import hashlib
import random
import re
from pathlib import Path

import pytest

from capio.errors import InputError
from capio.machine import Config, overlay
from capio.machine.limits import MIB


def test_too_much_is_refused_and_fits_the_memory_that_the_error_advises(boot):
    data = random.Random(1).randbytes(12 * MIB + 1)
    with pytest.raises(InputError, match="64 MiB has no room") as caught:
        boot(None, memory_mib=64, files={"/data/big": data})
    advised = int(re.search(r"memory_mib=(\d+)", str(caught.value))[1])
    guest = boot(None, memory_mib=advised, files={"/data/big": data}, log_level="none")
    assert guest.run("md5sum", "/data/big").stdout.split()[0] == hashlib.md5(data).hexdigest()


@pytest.mark.parametrize(
    "files",
    [{"/data/big": bytes(12 * MIB)}, {f"/data/{number}": b"" for number in range(8000)}],
    ids=["blocks", "inodes"],
)
def test_the_guest_notices_what_its_kernel_could_not_unpack(boot, monkeypatch, files):
    monkeypatch.setattr(overlay, "check", lambda *_: None)
    with pytest.raises(InputError, match="64 MiB has no room"):
        boot(None, memory_mib=64, files=files)


def test_the_guest_notices_a_file_that_its_kernel_skipped(boot, monkeypatch):
    monkeypatch.setattr(overlay, "check_places", lambda *_: None)
    with pytest.raises(InputError, match=r"could not unpack /bin$"):
        boot(None, files={"/bin": b"x"})


@pytest.mark.parametrize("mib", [1, 32])
def test_a_guest_too_small_for_its_image_is_refused(boot, mib):
    with pytest.raises(InputError, match="no room for its image: give it memory_mib="):
        boot(None, memory_mib=mib)


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("/bin", "it is a folder"),
        ("/tmp/", "it is a folder"),
        ("/bin/sh/x", "/bin/sh is not a folder"),
        ("/init/a/b", "/init is not a folder"),
        ("/dev/mine", "mounts its own /dev"),
        ("//proc/./x", "mounts its own /proc"),
        ("/sys", "mounts its own /sys"),
        ("/etc/capio", "init needs that path"),
        ("/etc/capio/added/x", "init needs that path"),
        ("/" + "n" * 256, "too long"),
    ],
)
def test_a_path_that_collides_with_the_image_is_refused(boot, name, problem):
    with pytest.raises(InputError, match=problem):
        boot(None, files={name: b"x"})


def test_a_source_past_the_limit_is_refused_unread(boot, tmp_path, monkeypatch):
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(overlay.LARGEST + 1)
    with pytest.raises(InputError, match="with /a, the guest's files pass the limit of 1 GiB"):
        boot(None, files={"/a": tmp_path / "sparse"})
    monkeypatch.setattr(overlay, "LARGEST", MIB)
    with pytest.raises(InputError, match="with /b, "):
        boot(None, files={"/a": b"x", "/b": Path("/dev/zero")})
    with pytest.raises(InputError, match="bytes or a Path, not a str"):
        overlay.read(Config(files={"/a": "text"}))


def test_a_file_replaces_the_images_and_a_snapshot_never_hides_a_change(boot, tmp_path):
    source = tmp_path / "source"
    for word in "old", "new":
        source.write_text(f"#!/bin/sh\necho {word}\n")
        guest = boot(None, files={"/bin/yes": source, "/a b/1\né": b""})
        assert guest.run("yes").stdout == f"{word}\n"
        assert guest.run("stat", "-c", "%s", "/a b/1\né").stdout == "0\n"
