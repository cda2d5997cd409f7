# SPDX-License-Identifier: BSD-2-Clause
"""Build a device pack against the cached guest and kernel. Ours and users' go the same way."""

import re
import shutil
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from capio import manifest, paths
from capio.build import compiler, image, inputs, kernel_headers, net, pack_layout, purecap
from capio.build.cache import Versions
from capio.build.executable import Abi
from capio.build.files import mirror
from capio.build.image import Image, Settings
from capio.build.inputs import File, Files
from capio.build.job import CommandError, Job
from capio.build.progress import Progress
from capio.build.session import Session, check_path
from capio.build.toolchain import Toolchain
from capio.errors import InputError, TestbedError
from capio.manifest import headers
from capio.manifest.packs import MAP_FILE

WARNINGS_FILE = "warnings.txt"

_BUILT = ("stub", "driver", "apps", "attacks", "build.mk")
_FOR_THE_HOST = ("model", "tests")
# make's own lines, and the linker's about the name lookups of memcached, which makes none.
_NOISE = re.compile(
    r"^make\b.*\n|^(.*: in function .*\n)?.* in statically linked applications .*\n", re.MULTILINE
)
_SHOWN_LINES = 60
_PLAIN_PATH = re.compile(r"[\w./+-]+", re.ASCII)


class PackError(InputError):
    """A pack's code does not compile."""


class Pack:
    """A pack's files, as they were when this was made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name.lower()
        pack_layout.check_places(folder)
        self.sources = _read(folder)
        recipe = inputs.read_code("cpio", "image", "initramfs", "net", "pack")
        self.digest = inputs.key(self.sources, recipe, inputs.read_file(Path(headers.__file__)))

    @property
    def has_code(self) -> bool:
        """Whether it adds anything to the guest, and so takes a compiler."""
        return any(name.partition("/")[0] in _BUILT for name in self.sources)

    def name_in_bundle(self, abi: Abi) -> str:
        return f"{self.digest}-{abi}"

    def obtain(self, base: Image, kernel: Path, progress: Progress | None = None) -> Image:
        """`kernel` has the headers for a stub: see `kernel_headers`."""
        session = Session(paths.cache_dir(), None, progress)

        def settings() -> Settings:
            compiler.find()
            has_stub = any(name.startswith("stub/") for name in self.sources)
            return {"KDIR": kernel_headers.unpacked(session, kernel) if has_stub else kernel}

        return self._obtain(session, f"pack-{self.name}", base, settings)

    def obtain_purecap(
        self, base: Image, tools: Toolchain, progress: Progress | None = None
    ) -> Image:
        """Its driver and programs, against the pure-capability `base`."""
        session, settings = Session(paths.cache_dir(), None, progress), purecap.settings(tools)
        return self._obtain(session, f"purecap-pack-{self.name}", base, lambda: settings)

    def _obtain(
        self, session: Session, component: str, base: Image, settings: Callable[[], Settings]
    ) -> Image:
        against = base.folder.parts[-2:]  # the key of its product is in there
        recipe = partial(self._build, base, settings, against)
        return Image(session.obtain(component, inputs.key(against, self.digest), recipe).path)

    def _build(
        self, base: Image, for_abi: Callable[[], Settings], against: object, job: Job, out: Path
    ) -> Versions:
        if not self.has_code:
            mirror(self._headers(), Image(out).sdk / "include")
            return {}
        pack_layout.check_includes(self.folder, self.sources)
        self._check_tools()
        check_path(paths.cache_dir())
        if odd := next((name for name in self.sources if not _PLAIN_PATH.fullmatch(name)), None):
            raise InputError(
                f"make cannot build {odd!r} in {self.folder}: name it with letters, digits and ._+-"
            )
        settings = {"NAME": self.name, "SDK": base.sdk, **for_abi()}
        if net.has_driver(self.folder):
            settings["NET_DRIVER"] = "yes"
        makefile = base.sdk / "guest/pack.mk"
        job.step("compiling")
        try:
            built, said = image.make(
                job, self.sources, self._headers(), against, makefile, settings
            )
        except CommandError as error:
            messages = net.explained(self._as_its_own(job, error.output))
            how = " as pure-capability code" * ("ABI" in settings)
            raise PackError(f"cannot build the pack {self.folder}{how}:\n{messages}") from error
        image.publish(job, built, Image(out), [])
        (out / WARNINGS_FILE).write_text(messages := self._as_its_own(job, said))
        if messages:
            warning = f"in the pack {self.folder}:\n{messages}"
            warnings.warn(warning, compiler.CompilerWarning, stacklevel=1)
        return {}

    def _headers(self) -> Files:
        own = {
            name.removeprefix("include/"): file
            for name, file in self.sources.items()
            if name.startswith("include/")
        }
        path = self.folder / MAP_FILE
        device = manifest.load_pack(self.folder)
        if inputs.read_file(path) != self.sources[MAP_FILE]:
            raise TestbedError(f"{path} changed during the build: try again")
        return own | {f"capio/devices/{self.name}.h": File(headers.header(device).encode())}

    def _check_tools(self) -> None:
        if any(name.endswith(".bpf.c") for name in self.sources):
            compiler.find_for_handlers()
        if not shutil.which("make"):
            raise TestbedError(f"building {self.folder} needs make: sudo apt-get install make")

    def _as_its_own(self, job: Job, output: list[str]) -> str:
        """What the compilers said, with paths from the pack's folder."""
        links = f"{job.work}/obj/modules/capio-{self.name}/src/"
        text = _NOISE.sub("", "".join(f"{line}\n" for line in output).replace(links, ""))
        return "\n".join(text.splitlines()[:_SHOWN_LINES])


def read_code(folder: Path) -> Files:
    """All of a pack that can change a verdict, but for its map."""
    files = {name: file for name, file in _read(folder).items() if name != MAP_FILE}
    for path in (*folder.glob("model/*.[ch]"), *folder.glob("**/*.py")):
        if (name := path.relative_to(folder)).parts[0] != "tests":
            files[name.as_posix()] = inputs.read_file(path)
    return files


def _read(folder: Path) -> Files:
    """Only a build.mk can bring in more than the usual folders."""
    if (folder / "build.mk").exists():
        return image.read_sources(folder, skip=_FOR_THE_HOST)
    files = {MAP_FILE: inputs.read_file(folder / MAP_FILE)}
    for part in (*_BUILT, "include"):
        files |= {f"{part}/{n}": file for n, file in image.read_sources(folder / part).items()}
    return files
