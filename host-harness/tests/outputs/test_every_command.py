# SPDX-License-Identifier: BSD-2-Clause
"""No command changes a file that capio did not write."""

import ast
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

import capio
from capio import outputs
from capio.cli import app
from capio.machine import Machine

ATTACK = "attack/ctrl-to-ims"
REPORTS = "report.html junit.xml unfinished.txt"
LOGS = "console.log emulator.log layout.json raw.log trace.jsonl wire.pcap namespace1.img"
# A command, a folder below its --out, and names that it needs there.
NEEDS = [
    (f"run {ATTACK}", ".", f"results.json {REPORTS} attack"),
    (f"run {ATTACK}", ATTACK, f"{LOGS} manifest.toml replay.sh"),
    (f"controls {ATTACK}", ATTACK, "wire.pcap replay.sh"),
    ("demo", ".", REPORTS),
    ("demo", "e1000e-page", f"results.json {ATTACK}/console.log"),
    ("audit", ".", "audit.json audit-logs audit-logs/driver/wire.pcap"),
    ("stress", ".", "results.json cycles/console.log fuzz/manifest.toml"),
    ("soak", ".", "unfinished.txt lwip/trace.jsonl"),
    ("shell -c true", ".", LOGS),
    ("serve echo --port 0", ".", "console.log layout.json"),
    ("eval --only counts", ".", "evaluation.json evaluation.md memcached.png"),
    ("eval --only counts", ".", "evaluation-samples.csv.gz"),
    ("bench boot", ".", "bench.json logs logs/boot/plain/console.log"),
]
CASES = [
    (f"{command} --out .", str(Path(folder, name)))
    for command, folder, names in NEEDS
    for name in names.split()
] + [("bundle notes.txt", "notes.txt"), ("new .", "policy.toml")]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("content", ["", "mine\n"])
@pytest.mark.parametrize(("command", "name"), CASES)
def test_it_is_refused_by_name_before_any_work(tmp_path, monkeypatch, command, name, content):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CAPIO_QEMU", raising=False)
    monkeypatch.setenv("CAPIO_CACHE", "/dev/null/no-build-can-start")
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content)
    before = sorted(tmp_path.rglob("*")), files(tmp_path)

    refusal = CliRunner().invoke(app, command.split()).exception

    assert (refusal.exit_status, name in str(refusal)) == (2, True), refusal
    assert (sorted(tmp_path.rglob("*")), files(tmp_path)) == before


def test_a_machine_replaces_only_an_earlier_machines_logs(artifacts, tmp_path):
    for _ in range(2):
        with Machine(artifacts, tmp_path):
            pass
    with (tmp_path / "console.log").open("a") as log:
        log.write("This is where it went wrong.\n")
    before = files(tmp_path)
    with pytest.raises(outputs.ForeignFileError, match=r"console\.log has changed"):
        Machine(artifacts, tmp_path).__enter__()
    assert files(tmp_path) == before


def test_a_killed_run_can_be_downloaded_replayed_and_run_over(artifacts, tmp_path):
    run = [sys.executable, "-m", "capio", "run", "attack/sweep", ATTACK, "--jobs", "1", "--out"]
    with subprocess.Popen([*run, tmp_path / "killed"], stdout=subprocess.DEVNULL) as killed:
        while not (tmp_path / "killed/attack/sweep/layout.json").exists():
            assert killed.poll() is None
            time.sleep(0.01)
        killed.kill()
    copy = shutil.copytree(
        tmp_path / "killed",
        tmp_path / "copy",
        ignore=shutil.ignore_patterns(".*"),
        copy_function=shutil.copyfile,
    )
    run.remove("attack/sweep")
    assert subprocess.run([*run, copy]).returncode == 0
    assert not (copy / "attack/sweep").exists()

    # Another machine has its own capio, and nothing where this one's is.
    script = (copy / ATTACK / "replay.sh").read_text()
    assert sys.executable not in script
    (copy / ATTACK / "replay.sh").write_text(script.replace(sysconfig.get_path("scripts"), "/gone"))
    (copy / ATTACK / "replay.sh").chmod(0o644)
    (tmp_path / "capio").symlink_to(Path(sysconfig.get_path("scripts"), "capio"))
    replay = ["sh", copy / ATTACK / "replay.sh", tmp_path / "again"]
    environment = os.environ | {"PATH": f"{tmp_path}:{os.defpath}"}
    assert subprocess.run(replay, env=environment, cwd="/").returncode == 0
    assert (tmp_path / "again" / ATTACK / "trace.jsonl").exists()


PACKAGE = Path(capio.__file__).parent
CHANGERS = {
    *("write_text", "write_bytes", "unlink", "rmtree", "rename", "symlink_to", "hardlink_to"),
    *("copyfile", "copytree", "copy2", "removedirs", "draft", "drafting"),
}
FUNCTIONS = {"os.remove", "os.replace", "os.truncate", "shutil.copy", "shutil.move"}
# What may change files by itself, and why that is safe.
EXEMPT = {
    "outputs/": "is the one place",
    "build/": "keeps to components of the cache, which `Component.lock` vouches for",
    "evaluation/journal.py": "removes its own steps, from a folder named by their digest",
    "evaluation/ycsb.py": "builds in the cache, and has its log within `outputs.filling`",
    "explore/worker.py": "writes in a new temporary folder",
    "isa/executor.py": "writes in a new temporary folder",
    "machine/console.py": "writes within `folder.taken`",
    "machine/disks.py": "writes within `folder.taken`",
    "machine/recorder.py": "writes within `folder.taken`",
    "machine/instance.py": "writes within `folder.taken`",
    "machine/machine.py": "writes within `folder.taken`",
    "machine/startup.py": "writes within `folder.taken`",
    "machine/session.py": "writes to a file in memory",
    "memo.py": "writes to the cache",
    "machine/saved.py": "prunes its own snapshots from the cache",
    "manifest/headers.py": "writes in a new temporary folder",
    "scenarios/nvme.py": "fills the images of a running machine",
    "teaching/lab/compiling.py": "writes in a new folder with a random name",
    "debugger/in_gdb/attach.py": "writes to /dev/null",
    "trace/file.py": "writes within `folder.taken`",
    "trace/live.py": "writes within `folder.taken`",
}


def changes(source):
    """The calls in some Python that write over or delete a file."""
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call):
            function = ast.unparse(call.func)
            name = function.rpartition(".")[2]
            words = list(map(ast.unparse, [*call.args, *(one.value for one in call.keywords)]))
            modes = [word.strip("'") for word in words if set(word) <= set("'rwaxbt+")]
            opens = name == "open" and (
                any(set(mode) & set("wa+") for mode in modes)
                or any("O_WRONLY" in word and "devnull" not in words[0] for word in words)
            )
            renames = name == "replace" and "." in function and len(call.args) == 1 == len(words)
            if name in CHANGERS or function in FUNCTIONS or opens or renames:
                yield f"{call.lineno}: {function}"


def test_only_the_one_module_writes_over_or_deletes_files():
    sources = {str(path.relative_to(PACKAGE)): path for path in PACKAGE.rglob("*.py")}
    bypasses = [
        f"{name}:{change}"
        for name, path in sources.items()
        if not name.startswith(tuple(EXEMPT))
        for change in changes(path.read_text())
    ]
    assert bypasses == [], "use capio.outputs"


def test_a_bypass_would_be_found():
    bad = "p.write_text(t)", "p.open('wb')", "open(p, mode='a')", "p.replace(q)", "os.remove(p)"
    good = "p.open('rb')", "text.replace('a', 'b')", "items.remove(p)", "replace(run, name=n)"
    assert [line for line in bad + good if list(changes(line))] == list(bad)
