# SPDX-License-Identifier: BSD-2-Clause
"""Choosing a mirror and a version, and refusing what is not Debian's."""

import pytest

from capio.build import apt, linux, mirrors
from capio.build.session import Session
from capio.errors import InputError, TestbedError


def fetch_linux(sandbox):
    return apt.Archive(Session(sandbox.cache, [], None)).fetch(linux.PACKAGE).versions["linux"]


def deb(sandbox, version):
    return sandbox.mirror / f"pool/linux-source-6.12_{version}.deb"


def test_a_version_that_answers_404_gives_way_to_the_next_of_its_series(sandbox):
    deb(sandbox, "6.12.10-1").unlink()
    assert fetch_linux(sandbox) == "6.12.9-1"


def test_the_version_first_downloaded_stays_in_use(sandbox):
    aside = deb(sandbox, "6.12.10-1").rename(sandbox.root / "aside")
    fetch_linux(sandbox)
    aside.rename(deb(sandbox, "6.12.10-1"))
    assert fetch_linux(sandbox) == "6.12.9-1"


def test_a_series_that_is_gone_names_every_version_tried(sandbox):
    for version in ("6.12.8-1", "6.12.9-1", "6.12.10-1"):
        deb(sandbox, version).unlink()
    with pytest.raises(TestbedError, match=r"lists 6.12.10-1, 6.12.9-1, 6.12.8-1 but has"):
        fetch_linux(sandbox)


def test_a_damaged_file_is_an_error_and_no_reason_to_take_an_older_one(sandbox):
    path = deb(sandbox, "6.12.10-1")
    whole = path.read_bytes()
    path.write_bytes(whole[::-1])
    with pytest.raises(TestbedError, match="Hash Sum mismatch"):
        fetch_linux(sandbox)

    path.write_bytes(whole)
    assert fetch_linux(sandbox) == "6.12.10-1"


def test_an_archive_signed_by_another_key_is_refused(sandbox, monkeypatch):
    monkeypatch.setattr(apt, "KEYRING", sandbox.mirror / "stranger.gpg")
    with pytest.raises(TestbedError, match="is not signed"):
        fetch_linux(sandbox)


def test_the_machines_apt_state_and_hooks_are_left_alone(sandbox):
    hook = f'APT::Update::Post-Invoke-Success {{ "touch {sandbox.root}/hooked"; }};\n'
    (sandbox.root / "etc/apt.conf.d/hook").write_text(hook)
    fetch_linux(sandbox)
    assert not (sandbox.root / "hooked").exists()
    assert not list((sandbox.root / "lists").iterdir())


def test_the_mirror_comes_from_the_machines_apt_settings(sandbox):
    (sandbox.root / "etc/sources.list").write_text(
        "deb cdrom:[Debian]/ bookworm main\n"
        "deb file:/vendor bookworm main\n"
        "deb file:/debian-backports bookworm-backports main\n"
    )
    (sandbox.root / "etc/sources.list.d/debian.sources").write_text(
        "Types: deb\nURIs: file:/debian-security\nSuites: bookworm-security\nComponents: main\n\n"
        "Types: deb\nURIs: file:/debian\nSuites: bookworm-updates bookworm\nComponents: main\n"
    )
    assert mirrors.choose() == ("file:/debian/", "file:/debian-security/")


def test_a_setting_takes_the_place_of_the_machines_mirror(sandbox, monkeypatch):
    monkeypatch.setenv("CAPIO_MIRROR", f"copy:{sandbox.mirror}")
    assert fetch_linux(sandbox) == "6.12.10-1"
    assert sandbox.requests == []


def test_a_machine_with_no_mirror_is_told_of_the_setting(sandbox):
    (sandbox.root / "etc/sources.list").write_text("")
    with pytest.raises(InputError, match="set CAPIO_MIRROR"):
        fetch_linux(sandbox)


@pytest.mark.parametrize("value", ["mirror", "[trusted=yes] file:/a", "file:/a sid main\n"])
def test_a_setting_that_is_no_url_is_refused(monkeypatch, value):
    monkeypatch.setenv("CAPIO_MIRROR", value)
    with pytest.raises(InputError, match="CAPIO_MIRROR must be the URL"):
        mirrors.choose()
