# SPDX-License-Identifier: BSD-2-Clause
"""An upstream source tree with our changes on it, kept in step by touching as little as possible.

The first time that a change touches a file, its original is set aside. From then on the overlay
and the patches are applied to the originals in a scratch folder, and only results that differ from
the tree are copied into it. That also undoes a change that is gone, and a patch that does not apply
leaves the tree as it was.
"""

import json
import re
import shutil
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from capio.build.files import empty_folder, write
from capio.build.inputs import File, Files, read_file, read_tree
from capio.build.job import Job
from capio.errors import TestbedError

_HEADERS = re.compile(
    rb"^--- ([^\t\r\n]+).*\n\+\+\+ ([^\t\r\n]+)|^diff --git (\S+) (\S+)", re.MULTILINE
)


@dataclass(frozen=True)
class Changes:
    overlay: Files
    patches: list[tuple[str, File]]

    @classmethod
    def read(cls, folder: Path) -> "Changes":
        patches = read_tree(folder / "patches")
        return cls(
            overlay=read_tree(folder / "overlay"),
            patches=[(name, patches[name]) for name in sorted(patches) if name.endswith(".patch")],
        )


def unpack(job: Job, tarball: Path, into: Path, exclude: Sequence[str] = ()) -> None:
    """Unpack a tarball without its top folder, leaving out what matches the patterns."""
    into.mkdir(parents=True, exist_ok=True)
    command = ["tar", "-x", "--no-same-owner", "--strip-components=1", "--anchored"]
    command += ["-I", "xz -T0"] if tarball.suffix == ".xz" else []
    with tarfile.open(tarball) as archive:
        top = PurePosixPath(next(iter(archive)).name).parts[0]
    excluded = [f"--exclude={top}/{pattern}" for pattern in exclude]
    job.run([*command, *excluded, "-f", tarball], cwd=into)


def apply(job: Job, tree: Path, changes: Changes) -> Files:
    """Make `tree` the original source plus `changes`, and return the files that these touch."""
    touched = set(changes.overlay).union(*(_paths(*patch) for patch in changes.patches))
    originals = job.work / "originals"
    ever_touched = _set_aside(tree, touched, originals)

    scratch = empty_folder(job.work / "scratch")
    shutil.copytree(originals / "files", scratch, dirs_exist_ok=True)
    for name, file in changes.overlay.items():
        write(scratch / name, file)
    for name, file in changes.patches:
        job.step(f"applying {name}")
        write(job.work / "current.patch", file)
        options = ["-p1", "--batch", "--forward", "--no-backup-if-mismatch", "--reject-file=-"]
        job.run(["patch", *options, "--input", job.work / "current.patch"], cwd=scratch)

    results = {
        name: read_file(scratch / name) for name in ever_touched if (scratch / name).is_file()
    }
    for name in ever_touched:
        if name in results:
            write(tree / name, results[name])
        elif (tree / name).is_file():
            (tree / name).unlink()
    return {name: file for name, file in results.items() if name in touched}


def _set_aside(tree: Path, names: set[str], originals: Path) -> list[str]:
    """Keep the originals of these files, and list every file that was ever set aside.

    A name enters the list after its original is safe and before the tree is changed, so a kill at
    any point loses nothing. A name with no original is a file that we add.
    """
    (originals / "files").mkdir(parents=True, exist_ok=True)
    ledger = originals / "names.json"
    known: set[str] = set(json.loads(ledger.read_bytes())) if ledger.exists() else set()
    for name in names - known:
        if (tree / name).is_file():
            write(originals / "files" / name, read_file(tree / name))
    everything = sorted(known | names)
    write(ledger, File(json.dumps(everything).encode()))
    return everything


def _paths(name: str, patch: File) -> set[str]:
    """Name the files that a patch touches, as `patch -p1` reads them."""
    labels = {label for match in _HEADERS.findall(patch.data) for label in match}
    paths = set()
    for label in labels - {b"", b"/dev/null"}:
        parts = PurePosixPath(label.decode(errors="replace")).parts[1:]
        if not parts or ".." in parts:
            raise TestbedError(f"{name} names {label!r}, which is not a/PATH or b/PATH in the tree")
        paths.add("/".join(parts))
    return paths
