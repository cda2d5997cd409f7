# SPDX-License-Identifier: BSD-2-Clause
"""What a build gives, and the packs that are built against it."""

from dataclasses import dataclass
from pathlib import Path

from capio import manifest
from capio.build.image import Image
from capio.build.pack import Pack
from capio.build.progress import Progress
from capio.errors import TestbedError
from capio.manifest import Device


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

    def pack(self, folder: Path, progress: Progress | None = None) -> Image:
        """Build the pack in a folder, unless the cache has it."""
        return self._obtain(Pack(folder), progress)

    def image(self, device: Device, progress: Progress | None = None) -> Image | None:
        """What a device's pack adds to the guest. One with no code adds nothing."""
        pack = Pack(device.folder)
        return self._obtain(pack, progress) if pack.has_code else None

    def sdk(self, device: Device | None = None, beside: Path | None = None) -> list[Path]:
        """The folders that a program is compiled against: those of every pack, and then the base.

        That of `device`, or else of the default, is first, so its driver serves <capio/net.h>.
        """
        packs = manifest.find_packs(beside) | ({device.name: device.folder} if device else {})
        first = packs.pop(device.name if device else manifest.DEFAULT)
        return [*(self.pack(folder).sdk for folder in (first, *packs.values())), self.base.sdk]

    def has_program(self, name: str, device: Device) -> bool:
        """Whether a device's pack has a program, such as "echo-raw"."""
        image = self.image(device)
        return image is not None and (image.programs / "bin" / name).is_file()

    def extra(self, guest_path: str, device: Device | None = None) -> Path:
        """Find a file that the initramfs leaves out, such as /bin/memcached, for `Config.files`.

        It is in the base, or in the pack of `device`, or else of the default device.
        """
        name = guest_path.lstrip("/")
        if not (path := self.base.extras / name).is_file():
            folder = device.folder if device else manifest.find_packs()[manifest.DEFAULT]
            path = self.pack(folder).extras / name
        if not path.is_file():
            raise TestbedError(f"the build has no extra file {guest_path}")
        return path

    def _obtain(self, pack: Pack, progress: Progress | None = None) -> Image:
        if self.prebuilt_packs and (folder := self.prebuilt_packs / pack.digest).is_dir():
            return Image(folder)
        return pack.obtain(self.base, self.kernel_headers, progress)
