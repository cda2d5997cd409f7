# SPDX-License-Identifier: BSD-2-Clause
"""What a build gives, and the packs that are built against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from capio import manifest
from capio.build import toolchain
from capio.build.executable import Abi
from capio.build.image import Image
from capio.build.pack import Pack, PackError
from capio.build.progress import Progress
from capio.build.purecap import PurecapGuest
from capio.build.sdk import Sdk
from capio.errors import TestbedError
from capio.manifest import Device
from capio.manifest.packs import is_shipped


@dataclass(frozen=True)
class Artifacts:
    """All that a boot needs. The files are read-only, and stay until this process exits."""

    qemu: Path
    kernel: Path
    base: Image
    """The part of the guest that is the same for every device."""
    versions: dict[str, str]
    kernel_headers: Path
    prebuilt_packs: Path | None = None
    """A bundle's packs, each under its digest."""
    purecap: PurecapGuest = field(default_factory=PurecapGuest, compare=False)
    _only_hybrid: dict[str, str] = field(default_factory=dict, compare=False)
    """What the compiler said of each such pack, by its digest."""
    _images: dict[tuple[Path, Abi], Image | None] = field(
        default_factory=dict, init=False, compare=False
    )

    def base_for(self, abi: Abi, progress: Progress | None = None) -> Image:
        return self.base if abi == "hybrid" else self.purecap.base(progress)

    def pack(self, folder: Path, progress: Progress | None = None, abi: Abi = "hybrid") -> Image:
        """Build the pack in a folder, unless the cache has it."""
        return self._obtain(Pack(folder), progress, abi)

    def image(
        self, device: Device, progress: Progress | None = None, abi: Abi = "hybrid"
    ) -> Image | None:
        """What a device's pack adds to the guest. One with no code adds nothing."""
        key = device.folder, abi
        if key not in self._images or not is_shipped(device):  # a user's may have been edited
            pack = Pack(device.folder)
            self._images[key] = self._obtain(pack, progress, abi) if pack.has_code else None
        return self._images[key]

    def images(
        self, devices: Sequence[Device], abi: Abi, progress: Progress | None = None
    ) -> list[Image]:
        """What a guest's root file system is made of. Each replaces the files of those before."""
        under = [] if abi == "hybrid" else self.images(devices, "hybrid", progress)
        packs = (self.image(device, progress, abi) for device in reversed(devices))
        return [*under, self.base_for(abi, progress), *filter(None, packs)]

    def lack_of_purecap(self, device: Device, progress: Progress | None = None) -> str | None:
        """Why there is no pure-capability guest with this device, if there is none.

        It rebuilds what has changed, but never waits for the first toolchain.
        """
        pack = Pack(device.folder)
        needs_compiler = pack.has_code and not self._prebuilt(pack, "purecap")
        if absence := toolchain.absence() if needs_compiler else self.purecap.absence():
            return absence
        try:
            self.images([device], "purecap", progress)
        except PackError:
            return (
                f"needs the pack {device.name} to compile as pure-capability code: "
                "`capio build --toolchain --manifest FILE` shows why it does not"
            )
        return None

    def sdk(
        self,
        device: Device | None = None,
        beside: Path | None = None,
        abi: Abi = "hybrid",
        progress: Progress | None = None,
    ) -> Sdk:
        """What a program is compiled against: every pack, and the base.

        That of `device`, or else of the default, is first, so its driver serves <capio/net.h>.
        A pack whose code is only hybrid gives pure-capability programs just its headers.
        """
        packs = manifest.find_packs(beside) | ({device.name: device.folder} if device else {})
        first = packs.pop(device.name if device else manifest.DEFAULT)
        includes, libraries, lack = [], [], None
        for folder in (first, *packs.values()):
            try:
                built = self.pack(folder, progress, abi).sdk
                libraries.append(built / "lib")
            except PackError as error:
                if abi == "hybrid":
                    raise
                built, lack = self.pack(folder, progress).sdk, lack or str(error)
            includes.append(built / "include")
        base = self.base_for(abi, progress).sdk
        return Sdk(
            includes=(*includes, base / "include"),
            packs=tuple(libraries),
            base=base / "lib",
            driver=next((one for one in libraries if one.parent == includes[0].parent), None),
            purecap_compiler=None if abi == "hybrid" else self.purecap.tools(progress).compiler,
            lack=lack,
        )

    def has_program(self, name: str, device: Device, abi: Abi = "hybrid") -> bool:
        """Whether a device's pack has a program, such as "echo-raw"."""
        image = self.image(device, abi=abi)
        return image is not None and (image.programs / "bin" / name).is_file()

    def program(self, name: str, device: Device, abi: Abi = "hybrid") -> Path:
        """The guest's /bin/NAME, with its symbols, from the device's pack or else the base."""
        for image in filter(None, (self.image(device, abi=abi), self.base_for(abi))):
            if (path := image.programs / "bin" / name).is_file():
                return path
        raise TestbedError(f"the build has no {abi} program {name}")

    def extra(self, guest_path: str, device: Device | None = None, abi: Abi = "hybrid") -> Path:
        """Find a file that the initramfs leaves out, such as /bin/memcached, for `Config.files`.

        It is in the base, or in the pack of `device`, or else of the default device.
        """
        name = guest_path.lstrip("/")
        if not (path := self.base_for(abi).extras / name).is_file():
            folder = device.folder if device else manifest.find_packs()[manifest.DEFAULT]
            path = self.pack(folder, abi=abi).extras / name
        if not path.is_file():
            raise TestbedError(f"the build has no extra file {guest_path}")
        return path

    def _prebuilt(self, pack: Pack, abi: Abi) -> Image | None:
        folder = self.prebuilt_packs and self.prebuilt_packs / pack.name_in_bundle(abi)
        return Image(folder) if folder and folder.is_dir() else None

    def _obtain(self, pack: Pack, progress: Progress | None, abi: Abi) -> Image:
        if prebuilt := self._prebuilt(pack, abi):
            return prebuilt
        if abi == "hybrid":
            return pack.obtain(self.base, self.kernel_headers, progress)
        if not pack.has_code:  # its headers serve both
            return self._obtain(pack, progress, "hybrid")
        if said := self._only_hybrid.get(pack.digest):
            raise PackError(said)
        base, tools = self.purecap.base(progress), self.purecap.tools(progress)
        try:
            return pack.obtain_purecap(base, tools, progress)
        except PackError as error:
            self._only_hybrid[pack.digest] = str(error)
            raise
