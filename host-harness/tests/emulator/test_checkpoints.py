# SPDX-License-Identifier: BSD-2-Clause
"""`checkpoint-take` and `checkpoint-rewind`. The program is programs/changing.c."""

import socket

import pytest
from qemu.qmp import ExecuteError

PARTS = "code", "data", "tags", "device"


class Guest:
    def __init__(self, board, line, theirs):
        serial = "-chardev", f"socket,id=line,fd={theirs.fileno()}", "-serial", "chardev:line"
        self.qmp = board.monitor("changing", "-device", "edu", *serial, pass_fds=[theirs.fileno()])
        self.line, self.answers = line, board.stack.enter_context(line.makefile("rb"))

    def state(self, change=b"?"):
        self.qmp("cont")
        self.line.sendall(change)
        return dict(zip(PARTS, self.answers.read(len(PARTS)), strict=True))

    def take(self):
        self.qmp("stop")
        self.qmp("checkpoint-take")


@pytest.fixture
def guest(board):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.settimeout(60)
        yield Guest(board, ours, theirs)


def all_at(number):
    return dict.fromkeys(PARTS, number)


@pytest.mark.parametrize("part", PARTS)
def test_each_part_goes_back_as_often_as_is_asked(guest, part):
    assert guest.state(b"1") == all_at(1)
    guest.take()
    for number in 2, 0, 3:
        assert guest.state(b"%d" % number)[part] == number
        guest.qmp("checkpoint-rewind")
        assert guest.state()[part] == 1


def test_only_what_was_written_is_put_back(guest):
    guest.state(b"1")
    guest.take()
    guest.state(b"2")
    assert 3 <= guest.qmp("checkpoint-rewind")["pages"] <= 5
    assert guest.qmp("checkpoint-rewind")["pages"] == 0


def test_checkpoints_lie_on_top_of_each_other(guest):
    for number in 1, 2, 0:
        guest.state(b"%d" % number)
        guest.take()
    for drop, number in (0, 0), (1, 2), (0, 2), (1, 1):
        guest.state(b"3" if number else b"?")
        guest.qmp("checkpoint-rewind", drop=drop)
        assert guest.state() == all_at(number)
    with pytest.raises(ExecuteError, match="no such checkpoint"):
        guest.qmp("checkpoint-rewind", drop=1)


def test_what_cannot_be_done_is_refused(guest):
    guest.state(b"1")
    with pytest.raises(ExecuteError, match="no such checkpoint"):
        guest.qmp("checkpoint-rewind")
    with pytest.raises(ExecuteError, match="stopped"):
        guest.qmp("checkpoint-take")
    guest.take()
    with pytest.raises(ExecuteError, match="checkpoint is using"):
        guest.qmp("migrate", uri="file:state")
    assert guest.state() == all_at(1)
