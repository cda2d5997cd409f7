# SPDX-License-Identifier: BSD-2-Clause
"""A pack's code is built against the cached guest, and joins it at boot."""

import json
import shutil
import subprocess

import pytest

from capio import manifest, paths
from capio.build import compiler, pack
from capio.errors import InputError

HELLO = """#include <capio/devices/nvme.h>
#include <stdio.h>
int main(void) { printf("%s %d\\n", NVME_DEVICE_NAME, NUMBER); }
"""


def add_program(project, text):
    (project / "devices/nvme/apps/hello").mkdir(exist_ok=True)
    (project / "devices/nvme/apps/hello/main.c").write_text(text)


@pytest.mark.parametrize("name", manifest.device_names())
def test_ours_build_with_no_warning(artifacts, name):
    built = artifacts.pack(paths.DEVICES / name).folder
    assert [path.read_text() for path in built.glob(pack.WARNINGS_FILE)] in ([], [""])


def test_an_edit_reaches_the_next_guest_and_rebuilds_only_the_pack(artifacts, boot, project):
    statuses = []
    for number in "1", "2":
        add_program(project, HELLO.replace("NUMBER", number))
        artifacts.pack(project / "devices/nvme", statuses.append)
        assert boot(project / "policy.toml").run("hello").check().stdout == f"nvme {number}\n"
    assert {status.component for status in statuses} <= {"pack-nvme"}
    assert boot("nvme").run("hello").status == 127


@pytest.mark.parametrize("file", ["stub/stub.c", "driver/nvme.c", "attacks/commands.c"])
def test_a_compile_error_is_bad_input_with_its_file_and_line(artifacts, project, file):
    path = project / "devices/nvme" / file
    path.write_text(f"\n#error not yet\n{path.read_text()}")
    with pytest.raises(InputError, match=f"(?m)^{file}:2:2: error: #error not yet"):
        artifacts.pack(project / "devices/nvme")


def test_a_warning_is_shown_and_stops_nothing(artifacts, project, tmp_path):
    add_program(project, f"/* {tmp_path} */ int main(void) {{ int idle; }}")
    with pytest.warns(compiler.CompilerWarning, match="apps/hello/main.c:1.*unused variable"):
        assert (artifacts.pack(project / "devices/nvme").programs / "bin/hello").is_file()


def test_a_name_that_make_would_misread_is_refused(artifacts, project):
    (project / "devices/nvme/driver/copy of $(x).c").touch()
    with pytest.raises(InputError, match=r"make cannot build 'driver/copy of \$\(x\).c'"):
        artifacts.pack(project / "devices/nvme")


def test_cc_takes_the_pack_of_a_manifest(capio, project, tmp_path):
    (project / "devices/nvme/include/mine.h").write_text("#define MINE 0\n")
    (tmp_path / "a.c").write_text("#include <mine.h>\nint main(void) { return MINE; }\n")
    assert "mine.h: No such file" in capio("cc", "a.c").stderr
    assert capio("cc", "--manifest", project / "policy.toml", "a.c").returncode == 0


def test_results_keep_the_users_map_and_replay_with_their_pack(capio, project, tmp_path):
    device = project / "devices/nvme/device.toml"
    device.write_text(device.read_text().replace("\nVS = ", "\nOWN_VERSION = "))
    policy = project / "policy.toml"
    assert capio("run", "inspect/slices", "--manifest", policy, "--out", "out").returncode == 0
    logs = tmp_path / "out/inspect/slices"

    def replay():
        command = ["sh", logs / "replay.sh", tmp_path / "again"]
        return subprocess.run(command, capture_output=True, text=True)

    def digest(folder):
        return json.loads((tmp_path / folder / "results.json").read_text())["manifest"]["digest"]

    assert replay().returncode == 0
    assert digest("again") == digest("out")
    add_program(project, HELLO.replace("NUMBER", "1"))
    assert replay().returncode == 0
    assert digest("again") != digest("out")

    shutil.rmtree(project)
    assert "CAPIO_DEVICES: name the folder that holds nvme" in replay().stderr
    assert capio("trace", logs, "--register", "OWN_VERSION").returncode == 0
    assert capio("report", "out").returncode == 0
    assert "OWN_VERSION" in (tmp_path / "out/report.html").read_text()
    assert capio("report", "out").returncode == 0
    assert "OWN_VERSION" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("apps/nvme-copy/main.c", "apps/nvme-copy/copy.c", "a pack's program is apps/NAME/main.c"),
        ("stub", "stubs", r"stubs/stub\.c: it holds a stub, but only stub/\*\.c"),
    ],
)
def test_misplaced_code_is_refused_and_not_left_out(boot, project, old, new, complaint):
    (project / "devices/nvme" / old).rename(project / "devices/nvme" / new)
    with pytest.raises(InputError, match=complaint):
        boot(project / "policy.toml")


@pytest.mark.parametrize("header", ["../../../../common.h", "/usr/include/common.h"])
def test_a_header_that_the_cache_cannot_watch_is_refused(artifacts, project, header):
    add_program(project, f'\n#include "{header}"\n')
    with pytest.raises(InputError, match=f"apps/hello/main.c:2: {header} is outside"):
        artifacts.pack(project / "devices/nvme")


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ('dev_err(&to_capio_pci(owner->device)->dev->dev, "no\\n"); return -EIO;', ".0: no"),
        ("*(volatile int *)16 = 0;", "NULL pointer dereference"),
        ("*(volatile int *)16 = 0;", "pc : claim+"),
    ],
)
def test_a_stub_that_fails_is_quoted(capio, project, code, shown):
    stub = project / "devices/nvme/stub/stub.c"
    start = "static int claim(struct capio_owner *owner)\n{\n"
    stub.write_text(stub.read_text().replace(start, start + code))
    done = capio("run", "inspect/slices", "--manifest", project / "policy.toml")
    assert (done.returncode, shown in done.stdout) == (3, True), done.stdout
