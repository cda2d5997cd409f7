# SPDX-License-Identifier: BSD-2-Clause
"""Where a manifest's device is sought."""

import pytest

from capio import manifest, paths
from capio.manifest import ManifestError

MAP = """format = 1
name = "{}"
[region.bar0]
kind = "mmio"
size = 4096
registers.ID = {{ offset = 0, summary = "{}" }}
"""


def write_pack(folder, name="toy", summary=""):
    (folder / name).mkdir(parents=True)
    (folder / name / "device.toml").write_text(MAP.format(name, summary))


def policy(folder, device="toy"):
    (folder / "policy.toml").write_text(f'format = 1\ndevice = "{device}"\n')
    return folder / "policy.toml"


def test_beside_the_manifest_then_in_the_variable_then_shipped(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPIO_DEVICES", f"{tmp_path}/first::{tmp_path}/second")
    for folder in "first", "second":
        (tmp_path / folder).mkdir()
    path = policy(tmp_path, "edu")
    assert manifest.load(path).device.folder == paths.DEVICES / "edu"
    for folder in "second", "first", "devices":
        write_pack(tmp_path / folder, "edu", folder)
        assert manifest.load(path).device.register("ID").summary == folder


def test_the_working_folder_is_not_searched(tmp_path, monkeypatch):
    write_pack(tmp_path / "devices", "edu")
    monkeypatch.chdir(tmp_path)
    assert manifest.load("edu").device.folder == paths.DEVICES / "edu"


def test_an_edited_map_is_read_again(tmp_path):
    write_pack(tmp_path / "devices", summary="old")
    assert manifest.load(policy(tmp_path)).device.register("ID").summary == "old"
    (tmp_path / "devices/toy/device.toml").write_text(MAP.format("toy", "new"))
    assert manifest.load(policy(tmp_path)).device.register("ID").summary == "new"


def test_an_unknown_device_says_where_its_map_goes(tmp_path):
    with pytest.raises(ManifestError, match=r"policy.toml:2: .*devices/toy/device.toml, beside"):
        manifest.load(policy(tmp_path))


def test_a_map_must_have_its_folders_name(tmp_path):
    write_pack(tmp_path / "devices", "other")
    (tmp_path / "devices/other").rename(tmp_path / "devices/toy")
    with pytest.raises(ManifestError, match=r"device.toml:2: .*that of toy, not other"):
        manifest.load(policy(tmp_path))


@pytest.mark.parametrize(("name", "cause"), [("lost", "no such folder"), ("toy", "one pack")])
def test_a_slip_in_the_variable_never_tests_a_shipped_pack(tmp_path, monkeypatch, name, cause):
    write_pack(tmp_path)
    monkeypatch.setenv("CAPIO_DEVICES", str(tmp_path / name))
    with pytest.raises(ManifestError, match=f"CAPIO_DEVICES: .*{cause}"):
        manifest.load("e1000e")


def test_the_manifest_commands_run_none_of_a_packs_code(project, capio):
    ran = project / "ran"
    (project / "devices/nvme/scenarios.py").write_text(f"open({str(ran)!r}, 'w')")
    (project / "devices/nvme/build.mk").write_text(f"$(file >{ran},)")
    path = project / "policy.toml"
    for arguments in ["check", path], ["show", path], ["diff", path, path]:
        assert capio("manifest", *arguments).returncode == 0
    assert not ran.exists()
