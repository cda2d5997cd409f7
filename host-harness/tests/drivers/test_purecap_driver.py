# SPDX-License-Identifier: BSD-2-Clause
"""--abi, in every command that takes it, and packs that are only hybrid."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from capio import manifest, paths
from capio.build import compiler
from capio.errors import InputError

HERE = Path(__file__).parent
REFLECTOR, MINIMAL = HERE / "reflector.c", HERE / "minimal.c"
COMMANDS = {
    "run": ["run", "echo/raw", "echo/lwip-tcp"],
    "audit": ["audit"],
    "soak": ["soak", "--packets", "200"],
    "stress": ["stress", "--steps", "0", "--cycles", "4"],
}
# Hybrid code reads past `counts`, into padding, and is none the worse.
OVERREAD = """
char counts[3];
#define capio_nic_send(...) sound_send(__VA_ARGS__)
#include "minimal.c"
#undef capio_nic_send
size_t capio_nic_send(struct capio_nic *nic, const struct capio_frame *frames, size_t count)
{
    (void)((volatile char *)counts)[count + 2];
    return sound_send(nic, frames, count);
}
"""
HANDLER = """
#include <capio/interrupt.h>
CAPIO_EMBED_HANDLER(ack, "ack.o");
struct capio_handler *capio_nic_install_handler(struct capio_nic *nic)
{
    return capio_install_handler(capio_nic_capio(nic), &ack, "ICR", NULL);
}
"""


@pytest.fixture
def capio(artifacts, tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "capio", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    return run


def read(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_sound_driver_passes(capio, tmp_path, command):
    status, said = capio(*COMMANDS[command], "--driver", MINIMAL, "--abi=purecap", "--out=out")
    assert (status, "skipped" in said.lower()) == (0, False), said
    assert ", as pure-capability code." in said
    assert read(tmp_path / "out")["abi"] == "purecap"
    assert "--abi purecap" in next((tmp_path / "out").rglob("replay.sh")).read_text()


@pytest.mark.parametrize("command", ["audit", "soak", "stress"])
def test_the_packs_own_driver_passes(capio, tmp_path, command):
    status, said = capio(*COMMANDS[command], "--abi=purecap", "--out=out")
    assert (status, "The driver was pure-capability code." in said) == (0, True), said


def test_a_bug_that_hybrid_code_survives_is_a_fault_at_its_line(capio, tmp_path):
    shutil.copy(MINIMAL, tmp_path)
    (tmp_path / "mine.c").write_text(OVERREAD)
    assert capio("run", "echo/raw", "--driver=mine.c")[0] == 0
    status, said = capio("run", "echo/raw", "--driver=mine.c", "--abi=purecap")
    assert status == 1, said
    assert "bounds fault" in said
    assert "mine.c:8" in said


def test_an_embedded_handler_is_part_of_the_drivers_digest(capio, artifacts, tmp_path):
    (tmp_path / "mine.c").write_text(MINIMAL.read_text() + HANDLER)
    handler, digests = paths.DEVICES / "e1000e/driver/acknowledge.bpf.c", set()
    for flag in "-g0", "-g":
        command = compiler.handler_command(artifacts.sdk(), [str(handler), flag, "-o", "ack.o"])
        subprocess.run(command, cwd=tmp_path, check=True)
        status, said = capio("run", "echo/interrupt", "--driver=mine.c", "--abi=purecap")
        assert (status, "packets as by polling" in said) == (0, True), said
        digests.add(read(tmp_path / "capio-results")["driver"]["digest"])
    assert len(digests) == 2


def test_an_executable_says_its_own_abi(capio, artifacts, tmp_path):
    sdk = artifacts.sdk(abi="purecap")
    compiler.compile_program(sdk, [str(REFLECTOR)], HERE, tmp_path / "built")
    status, said = capio("run", "echo/raw", "--driver=built")
    assert (status, read(tmp_path / "capio-results")["abi"]) == (0, "purecap"), said
    status, said = capio("run", "echo/raw", "--driver=built", "--abi=hybrid")
    assert (status, "built is a purecap executable" in said) == (2, True), said


def test_the_option_is_not_ignored_where_it_means_nothing(capio):
    status, said = capio("run", "attack/*", "--abi=purecap")
    assert (status, "--abi is for a --driver" in said) == (2, True), said


def test_shards_of_two_abis_are_not_merged(capio):
    for shard, abi in (1, "hybrid"), (2, "purecap"):
        words = f"--shard={shard}/2", f"--abi={abi}", f"--out=out/{shard}"
        assert capio(*COMMANDS["soak"], *words)[0] == 0
    status, said = capio("report", "out")
    assert (status, "they differ in the ABI" in said) == (2, True), said


class TestAPackThatIsOnlyHybrid:
    @pytest.fixture
    def device(self, tmp_path):
        shutil.copytree(paths.DEVICES / "e1000e", pack := tmp_path / "devices/e1000e")
        shutil.copy(paths.MANIFESTS / "e1000e-paper.toml", tmp_path / "policy.toml")
        (pack / "driver/old.c").write_text('_Static_assert(sizeof(void *) == 8, "narrow");\n')
        return manifest.load(tmp_path / "policy.toml").device

    def test_its_scenarios_are_skipped_and_never_run_as_hybrid(self, capio, device):
        status, said = capio("run", "purecap/*", "--manifest=policy.toml")
        assert (status, "every scenario was skipped" in said) == (2, True), said
        assert "to compile as pure-capability code" in said

    @pytest.mark.parametrize("words", [["audit", "--abi=purecap"], ["build", "--toolchain"]])
    def test_asking_for_it_shows_the_compilers_error(self, capio, device, words):
        status, said = capio(*words, "--manifest=policy.toml")
        assert (status, "driver/old.c:1:16: error:" in said) == (2, True), said

    def test_programs_get_its_headers_and_a_reason_for_what_is_missing(
        self, artifacts, device, tmp_path
    ):
        sdk, program = artifacts.sdk(device, abi="purecap"), tmp_path / "main"
        text = "#include <capio/e1000e.h>\nint main(void) { return !%s; }\n"
        (source := tmp_path / "main.c").write_text(text % "E1000E_MAC_SIZE")
        compiler.compile_program(sdk, ["main.c"], tmp_path, program)
        source.write_text(text % 'e1000e_open("driver")')
        with pytest.raises(InputError, match=r"(?s)undefined symbol: e1000e_open.*old\.c:1:16"):
            compiler.compile_program(sdk, ["main.c"], tmp_path, program)
