# SPDX-License-Identifier: BSD-2-Clause
"""Start an emulator just to ask it some questions."""

import json
import os
import socket
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from capio.errors import InputError, TestbedError
from capio.machine import space
from capio.machine.excerpt import tail
from capio.tether import ending, tethered

_ANSWER_SECONDS = 60
_PAUSED = ("-nodefaults", "-no-user-config", "-display", "none", "-S")
_BAD_ARGUMENTS = 1
# A property of a device may name a file. In this folder it can neither find one nor make one.
_NO_FILES = Path("/proc/self/fdinfo")

Command = dict[str, Any]


class RefusedError(InputError):
    """The emulator did not accept a device or a model. The message is its own."""


class ExitError(TestbedError):
    """The emulator ended for a reason of its own."""

    def __init__(self, message: str, output: bytes) -> None:
        super().__init__(message)
        self.output = output


def qmp(name: str) -> Command:
    return {"execute": name}


def hmp(line: str) -> Command:
    """A command of the human monitor, whose answer is text."""
    return {"execute": "human-monitor-command", "arguments": {"command-line": line}}


def ask(qemu: Path, arguments: Sequence[str], commands: Sequence[Command]) -> list[Any]:
    """The answer to each command, or None for one that this emulator does not have."""
    requests = [qmp("qmp_capabilities"), *commands]
    with space.blaming_the_host(), ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        output = stack.enter_context(os.fdopen(os.memfd_create("output"), "r+b"))
        ours.settimeout(_ANSWER_SECONDS)
        ours.sendall("".join(map(json.dumps, requests)).encode())
        monitor = ("-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-qmp", "chardev:qmp")
        argv = [str(qemu.absolute()), *_PAUSED, *monitor, *arguments]
        try:
            child = stack.enter_context(
                tethered(argv, output=output, cwd=_NO_FILES, pass_fds=[theirs.fileno()])
            )
        except OSError as error:
            raise InputError(f"cannot run the emulator {qemu}: {error.strerror}") from error
        theirs.close()

        answers = []
        try:
            with suppress(ConnectionResetError), ours.makefile("rb") as lines:
                for message in map(json.loads, lines):
                    if "return" in message or "error" in message:
                        answers.append(_answer(qemu, message))
                    if len(answers) == len(requests):
                        return answers[1:]
        except TimeoutError:
            raise TestbedError(f"the emulator {qemu} does not answer") from None

        status = child.wait()
        output.seek(0)
        said = output.read()
    words = tail("It said", said.decode(errors="replace"))
    failure = f"the emulator {qemu} {ending(status)}{words}"
    if status == _BAD_ARGUMENTS and b": -device" in said:
        raise RefusedError(failure)
    raise ExitError(failure, said)


def _answer(qemu: Path, message: dict[str, Any]) -> Any:
    if (error := message.get("error")) and error["class"] != "CommandNotFound":
        raise TestbedError(f"the emulator {qemu} cannot answer: {error['desc']}")
    return message.get("return")
