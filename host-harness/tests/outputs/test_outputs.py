# SPDX-License-Identifier: BSD-2-Clause
"""Which files are capio's, and what may be done to them."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from capio import errors, machine, outputs
from capio.outputs import ForeignFileError, signatures

INTRUDERS = {
    "text": lambda path: path.write_text("mine"),
    "empty": lambda path: path.touch(),
    "folder": lambda path: path.mkdir(),
    "pipe": os.mkfifo,
    "dangling link": lambda path: path.symlink_to("nowhere"),
    "link to ours": lambda path: path.symlink_to("ours"),
}


def fill(path):
    with outputs.filling(path.parent, ["ours", path.name]):
        pass


CHANGES = {
    "check": outputs.check,
    "write": lambda path: outputs.write(path, "new"),
    "remove": lambda path: outputs.remove(path.with_name("ours"), path),
    "fill": fill,
}


def state(folder):
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in folder.rglob("*")}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("intruder", INTRUDERS)
@pytest.mark.parametrize("replaced", [False, True])
def test_what_capio_did_not_write_is_refused_and_nothing_changes(
    tmp_path, intruder, change, replaced
):
    outputs.write(tmp_path / "ours", "old")
    path = tmp_path / "console.log"
    if replaced:
        outputs.write(path, "old")
        path.unlink()
    INTRUDERS[intruder](path)
    before = state(tmp_path)
    with pytest.raises(ForeignFileError, match=f"^{path} ") as refusal:
        CHANGES[change](path)
    assert (refusal.value.exit_status, state(tmp_path)) == (2, before)
    outputs.sweep(tmp_path)
    assert {one.name for one in tmp_path.iterdir()} - {outputs.LEDGER_FILE} == {path.name}


@pytest.mark.parametrize("intruder", ["text", "dangling link"])
def test_a_file_in_place_of_a_folder_is_named(tmp_path, intruder):
    INTRUDERS[intruder](tmp_path / "attack")
    with pytest.raises(ForeignFileError, match="attack is not a folder"):
        outputs.check(tmp_path / "attack/one/console.log")


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 1}', '{"format": 1, "written_by_capio": 1}']
)
def test_the_ledgers_own_name_can_be_the_users(tmp_path, text):
    (tmp_path / outputs.LEDGER_FILE).write_text(text)
    with pytest.raises(ForeignFileError, match=outputs.LEDGER_FILE):
        outputs.write(tmp_path / "a", "")
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_a_copy_with_no_times_modes_or_hidden_files_is_still_ours(tmp_path):
    outputs.write(tmp_path / "a/notes", "ours", 0o444)
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(tmp_path / "a", tmp_path / "b", ignore=hidden, copy_function=shutil.copyfile)
    outputs.write(tmp_path / "b/notes", "again")
    outputs.sweep(tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_a_write_that_stops_before_its_rename_leaves_the_old_file_ours(tmp_path, monkeypatch):
    path, rename = tmp_path / "a", Path.replace
    outputs.write(path, "old")

    def fail(draft, to):
        if to == path:
            raise OSError(28, "No space left on device")
        rename(draft, to)

    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(errors.TestbedError, match="No space left"):
        outputs.write(path, "new")
    assert (path.read_text(), outputs.is_ours(path)) == ("old", True)
    assert {one.name for one in tmp_path.iterdir()} == {"a", outputs.LEDGER_FILE}


@pytest.mark.parametrize("name", machine.FILES)
def test_the_logs_of_a_killed_guest_are_ours_until_they_are_replaced(tmp_path, name):
    with outputs.filling(tmp_path / "live", machine.FILES):
        for started in ("console.log", "emulator.log", "raw.log", "wire.pcap", "namespace1.img"):
            (tmp_path / "live" / started).touch()
        killed = Path(shutil.copytree(tmp_path / "live", tmp_path / "killed"))
    outputs.check(*killed.glob("*.[lpi]*"))
    (killed / name).write_text("mine")
    assert not outputs.is_ours(killed / name)


def test_a_huge_file_in_place_of_ours_is_refused_without_being_read_whole(tmp_path, monkeypatch):
    path = tmp_path / "log"
    outputs.write(path, "ours")
    os.truncate(path, 1 << 36)
    monkeypatch.setattr(hashlib, "file_digest", lambda *_: pytest.fail("read whole"))
    assert len(signatures.ends(path)[1]) == 256 << 10
    assert not outputs.is_ours(path)
    path.unlink()


def test_threads_lose_none_of_each_others_entries(tmp_path):
    paths = [tmp_path / str(number) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda path: outputs.write(path, path.name), paths))
    assert all(map(outputs.is_ours, paths))


def test_the_users_new_files_are_all_made_or_none(tmp_path):
    (tmp_path / "b").write_text("mine")
    with pytest.raises(FileExistsError):
        outputs.create({tmp_path / "a": "new", tmp_path / "b": "new"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


NAMES = st.text(st.sampled_from("./_-+a\0\n é\udc80"), max_size=5) | st.text(max_size=400)


@settings(derandomize=True, database=None, deadline=None)
@given(NAMES, NAMES)
@example("..", ".")
@example("", outputs.LEDGER_FILE)
@example("a/b", "a_b")
@example("a" * 300, "a" * 301)
def test_any_name_gives_one_harmless_part_of_a_path_and_no_two_the_same(first, second):
    part = outputs.component(first)
    assert Path(part).parts == (part,)
    assert part[0] not in ".-"
    assert part.isprintable()
    assert len(part.encode()) < 255
    assert outputs.LEDGER_FILE not in (part, outputs.component(second))
    assert (part == outputs.component(second)) == (first == second)
    assert (outputs.component(part) == part) == (part == first)


def test_a_plain_name_stays():
    assert outputs.component("queue-1.tx_a") == "queue-1.tx_a"


@pytest.mark.parametrize("offset", [0, 1 << 21, (1 << 22) - 1])
def test_an_edit_anywhere_in_a_large_log_is_noticed(tmp_path, offset):
    path = tmp_path / "log"
    with outputs.filling(tmp_path, [path.name]):
        path.write_bytes(bytes(1 << 22))
    assert outputs.is_ours(path)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"!")
    with pytest.raises(outputs.ForeignFileError, match="has changed since"):
        outputs.remove(path)
