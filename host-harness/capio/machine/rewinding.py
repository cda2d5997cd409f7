# SPDX-License-Identifier: BSD-2-Clause
"""Takes an emulator from one machine to the next: back to its checkpoint, and on to other files."""

import os
from collections.abc import Callable
from pathlib import Path

from capio.machine import command, disks
from capio.machine.config import Config
from capio.machine.instance import EMULATOR_FILE, Instance
from capio.machine.session import Session
from capio.manifest.device import DISK_BYTES
from capio.trace.live import RAW_LOG

# A checkpoint has the guest's state. Any other command may change what lies outside it.
_HARMLESS = ("query-", "qom-get", "qom-list", "access-log-sync", "pmemsave", "stop", "cont")
_BLANK = {"driver": "null-co", "size": DISK_BYTES, "read-zeroes": True}


def is_harmless(name: str) -> bool:
    """Whether a rewind leaves no trace of this QMP command."""
    return name.startswith(_HARMLESS)


def take_checkpoint(session: Session, config: Config, is_first: bool) -> None:
    """The guest must be stopped, with blank disks."""
    for image in disks.images(config.maps) if is_first else ():
        session.qmp("blockdev-add", _BLANK | {"node-name": _blank_node(image)})
    session.qmp("checkpoint-take", {})


def blank_disks(qmp: Callable[..., object], config: Config) -> None:
    """From now on the disks keep nothing and answer at once, so they need no rewinding."""
    for image in disks.images(config.maps):
        qmp("blockdev-add", **_BLANK, **{"node-name": (node := f"void-{image}")})
        qmp("blockdev-reopen", options=[command.disk(image) | {"file": node}])


def move_out(session: Session, config: Config) -> bool:
    """Let go of the stopped machine's files, and rewind. Returns whether all went back."""
    _log_to(session, os.devnull)
    session.qmp("redirect-output", {"file": os.devnull})
    if _captures(config):
        session.qmp("object-del", {"id": command.CAPTURE["id"]})
    for image in disks.images(config.maps):
        _back(session, image, _blank_node(image))
        session.qmp("blockdev-del", {"node-name": command.disk_file(image)["node-name"]})
    return not session.qmp("checkpoint-rewind", {})["residue"]


def go_further_back(instance: Instance, checkpoints: int) -> bool:
    """Have an idle emulator discard so many. Returns whether all went back."""
    answer = instance.ask("checkpoint-rewind", {"drop": checkpoints})
    return answer is not None and not answer["residue"]


def move_in(session: Session, config: Config, directory: Path) -> None:
    """Open the files of another machine, as its command line would have."""
    folder = os.open(directory, os.O_PATH | os.O_DIRECTORY)
    try:
        session.pass_descriptor("folder", folder)
    finally:
        os.close(folder)
    session.qmp("change-directory", {"fdname": "folder"})
    session.qmp("redirect-output", {"file": EMULATOR_FILE})
    _log_to(session, RAW_LOG)
    if _captures(config):
        session.qmp("object-add", command.CAPTURE)
    for image in disks.images(config.maps):
        session.qmp("blockdev-add", file := command.disk_file(image))
        _back(session, image, file["node-name"])


def _captures(config: Config) -> bool:
    return config.capture and command.has_network(config)


def _log_to(session: Session, file: str) -> None:
    session.qmp("qom-set", {"path": "/objects/log", "property": "file", "value": file})


def _blank_node(image: str) -> str:
    return f"blank-{image}"


def _back(session: Session, image: str, node: str) -> None:
    session.qmp("blockdev-reopen", {"options": [command.disk(image) | {"file": node}]})
