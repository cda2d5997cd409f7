# SPDX-License-Identifier: BSD-2-Clause
"""What `capio explore` keeps, repeats and refuses."""

import json
import shutil

import pytest

from capio import manifest
from capio.explore import corpus
from capio.explore.steps import Call, Fill, Frames, Read, Write
from capio.explore.surface import Surface

CORPUS = "explore/driver/corpus.json"


def test_a_seed_repeats_its_search_with_any_jobs(explore, tmp_path):
    def search(out, *options):
        _, evidence = explore("e1000e", *options, out=out)
        return evidence["accesses"], evidence["blocks"], (tmp_path / out / CORPUS).read_bytes()

    first = search("a", "--seed=5", "--jobs=1")
    assert first == search("b", "--seed=5", "--jobs=2")
    assert first != search("c", "--seed=6", "--jobs=2")


def test_it_resumes_from_its_corpus(explore):
    _, first = explore("e1000e", steps=4000)
    _, again = explore("e1000e", steps=1)
    _, anew = explore("e1000e", steps=1, out="other")
    assert again["blocks"] >= first["blocks"] > anew["blocks"] > 0
    _, unrelated = explore("edu", steps=50)
    assert (unrelated["sequences"] < 60, unrelated["accesses"] > 0) == (True, True)


def test_an_exploit_becomes_a_test_that_fails_until_the_hole_is_closed(
    explore, card, capio, tmp_path
):
    _, evidence = explore(card("RDBAL"), steps=300)
    [finding] = evidence["findings"]
    lines = (tmp_path / "policy.toml").read_text().splitlines()
    [blamed] = (grant for grant in finding["grants"] if grant["to_blame"])
    assert lines[blamed["line"]] == 'name = "RDBAL"'
    assert f"{finding['folder']}.c" in (tmp_path / "out/report.html").read_text()

    assert len(explore("policy.toml", steps=1)[1]["findings"]) == 1  # whatever the budget

    shutil.copytree(tmp_path / "out/explore/driver" / finding["folder"], tmp_path / "tests")
    done = capio("pytest", "tests")
    assert (done.returncode, "a DMA read of 16 bytes went to" in done.stdout) == (1, True), done
    card()
    assert capio("pytest", "tests").returncode == 0

    done, evidence = explore("policy.toml", steps=300)
    assert (done.returncode, evidence["findings"]) == (0, [])
    assert not (tmp_path / "out/explore/driver" / finding["folder"]).exists()


def test_the_hazards_of_the_map_change_nothing(explore, gadget, tmp_path):
    def search(out):
        _, evidence = explore("policy.toml", "--role=left", steps=300, out=out)
        return [(one["steps"], one["advice"]) for one in evidence["findings"]], evidence["accesses"]

    gadget("MIRROR")
    bare, path = search("a"), tmp_path / "devices/gadget/device.toml"
    path.write_text(path.read_text().replace('MODE" }', 'MODE", hazards = ["reset"] }'))
    assert search("b") == bare
    assert len(bare[0]) == 1


def test_a_role_with_no_register_is_an_error(capio, tmp_path):
    table = '[[slice]]\nname = "TX_BUFFER"\naccess = "rw"\n'
    (tmp_path / "policy.toml").write_text(f'format = 1\ndevice = "e1000e"\n{table}')
    done = capio("explore", "--manifest=policy.toml", "--steps=200")
    assert (done.returncode, "no access reached the device" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--role=drivr"], "unknown role 'drivr'"),
        (["--manifest=empty.toml"], "grants no slice"),
        (["--seconds=0"], "--seconds"),
        (["--out=damaged"], "is damaged, or is not a corpus"),
    ],
)
def test_bad_input_is_refused(capio, tmp_path, options, complaint):
    (tmp_path / "empty.toml").write_text('format = 1\ndevice = "e1000e"\n')
    corpus.outputs.write(tmp_path / "damaged" / CORPUS, '{"format": 1, "sequences": 7}')
    done = capio("explore", *options)
    assert (done.returncode, complaint in done.stderr) == (2, True), done
    assert json.loads((tmp_path / "damaged" / CORPUS).read_text())["sequences"] == 7


def test_a_corpus_loses_the_steps_that_are_not_granted(tmp_path):
    granted = Write("bar0", 0x3818, 4, 1), Fill("tx-buffers", 0, b"x", 64, 2048), Frames(b"x")
    others = (
        Write("bar0", 0x2800, 4, 1),  # RDBAL
        Write("bar0", 0x8, 4, 1),  # STATUS is read-only
        Write("bar0", 0x3818, 8, 1),
        Write("bar0", 0x3818, 4, 1, count=2, stride=4),
        Write("tx-ring", 8, 2, 1, base="nowhere"),
        Fill("tx-buffers", 2047, b"xx"),
        Fill("tx-buffers", 0, b"x", 65, 2048),
        Read("bar0", 0xC0, 4),
        Call(1, 0, "tx1-buffers", 0),
    )
    corpus.save(tmp_path, corpus.Saved(device="e1000e", sequences=(others + granted,)))
    surface = Surface(manifest.load("e1000e"), "driver")
    assert corpus.load(tmp_path, surface).sequences == (granted,)
