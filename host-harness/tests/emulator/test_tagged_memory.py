# SPDX-License-Identifier: BSD-2-Clause
"""Tags against writers other than the CPU itself. Each program returns four granules' tags."""

import pytest


@pytest.fixture(params=[[], ["-object", "access-log,id=log,file=log"]], ids=["quiet", "logged"])
def logging(request):
    """Logged DMA takes a path of its own."""
    return request.param


def test_dma_by_copying(board, logging):
    assert board.run("edu", "-device", "edu,addr=1,dma_mask=0xffffffff", *logging) == 0b1001


def test_dma_by_mapping(board, logging):
    (board.folder / "disk").write_bytes(bytes(4096))
    disk = [
        "-drive",
        "if=none,id=d,format=raw,file=disk",
        "-device",
        "nvme,addr=1,drive=d,serial=1",
    ]
    assert board.run("nvme", *disk, *logging) == 0b1001
    assert any((board.folder / "disk").read_bytes()[:512])


def test_checksum_written_in_place(board, logging):
    assert board.run("checksum", "-device", "e1000e,addr=1,romfile=", *logging) == 0b1011


def test_results_of_firmware_calls_are_integers(board):
    assert board.run("firmware-call") == 0b100
