# SPDX-License-Identifier: BSD-2-Clause
"""The course's text. No answer is stored here: a prediction is held against what the guest did."""

from dataclasses import dataclass

from capio.manifest import DEFAULT
from capio.teaching.experiment import Effect

_ACCESS = Effect.WORKS, Effect.PAGE, Effect.BOUNDS, Effect.PERMISSION
_FAULTS = Effect.WORKS, Effect.BOUNDS, Effect.PERMISSION, Effect.TAG
_SEALS = Effect.WORKS, Effect.REFUSED, Effect.SEAL, Effect.TAG
_REACH = Effect.BOUNDS, Effect.UNGRANTED, Effect.LEAK, Effect.CONTAINED


@dataclass(frozen=True, kw_only=True)
class Step:
    """One prediction, about the last of `commands`."""

    setting: str
    commands: tuple[str, ...]
    choices: tuple[Effect, ...]
    why: dict[Effect, str]
    """The explanation of each outcome that a sound testbed can give."""
    manifest: str = DEFAULT
    addition: str = ""
    """TOML that follows that manifest's own."""
    transmits: bool = False


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A few minutes on one idea. The one without steps is the exercise."""

    name: str
    title: str
    opening: str
    steps: tuple[Step, ...] = ()
    closing: str


_PAGES = Lesson(
    name="pages",
    title="Why pages fail",
    opening="""A driver controls a network card by loading and storing at special addresses, the
    card's registers. The fastest drivers run in an ordinary process, with the registers mapped
    into it, so that no packet needs a system call. But the kernel can only map whole pages, of
    4,096 bytes, and the card's designers put harmless and dangerous registers side by side.

    Each experiment runs `slice`, a small tool, as an unprivileged driver in an emulated
    machine. The card's registers are the region `bar0`.""",
    steps=(
        Step(
            manifest="e1000e-page",
            setting="""The driver needs to read the register STATUS, at offset 0x8, so the kernel
            has mapped its page. IMS, at 0xd0, switches on interrupts, and is meant for the kernel
            alone. `peek` and `poke` are plain C: `*(volatile uint32_t *)(bar0 + 0xd0) = 0x40`.""",
            commands=("peek bar0+0x8", "poke bar0+0xd0 0x40"),
            choices=_ACCESS,
            why={
                Effect.WORKS: """The page table has one set of permissions for all 4,096 bytes.
                This one could be made read-only. But a driver must write some registers."""
            },
        ),
        Step(
            manifest="e1000e-page",
            setting="""To send a packet, a driver must write TDT, at 0x3818. Close by, at 0x3800,
            is TDBAL: the physical address from which the card takes its orders.""",
            commands=("poke bar0+0x3818 0", "poke bar0+0x3800 0x40000000"),
            choices=_ACCESS,
            why={
                Effect.WORKS: """The driver has pointed the card at memory of its choice, and the
                card reads and writes physical memory with no page table in its way. With pages,
                whoever may send a packet owns the machine."""
            },
        ),
        Step(
            setting="""Now the kernel uses CHERI. It maps the very same pages, but at addresses
            beyond the reach of the process's C pointers. For each register that the driver needs,
            it hands out a slice: a pointer that carries its own bounds, called a capability.""",
            commands=("read STATUS", "poke bar0+0xd0 0x40"),
            choices=_ACCESS,
            why={
                Effect.BOUNDS: """The page is mapped and writable, so this is no page fault. The
                processor checks every C pointer against one capability, `ddc`, which ends below
                the card. STATUS was read through its slice, with no system call."""
            },
        ),
    ),
    closing="Pages protect 4,096 bytes at a time. A capability can protect one.",
)

_BOUNDS = Lesson(
    name="bounds",
    title="Bounds and permissions",
    opening="""A capability is a 128-bit pointer. Besides its address it holds bounds, the bytes
    that it may reach, and permissions, such as load and store. The processor checks them at each
    access. A slice is a capability for one register of the card.""",
    steps=(
        Step(
            setting="""The driver has STATUS for reading, and TDT for reading and writing. `inspect`
            prints what is in a capability.""",
            commands=("inspect STATUS", "write STATUS 1"),
            choices=_FAULTS,
            why={
                Effect.PERMISSION: """The address is within bounds, but the slice lacks `store`.
                The write never left the processor."""
            },
        ),
        Step(
            setting="TDT has 4 bytes. This reads 4 bytes, but starts 2 bytes into it.",
            commands=("read TDT+2 4",),
            choices=_FAULTS,
            why={Effect.BOUNDS: "Every byte of an access must be in bounds, not just the first."},
        ),
        Step(
            setting="""A process can make a weaker capability from one that it has, say for a
            library that it does not trust. `narrow` makes `head`: the first 14 bytes of a packet
            buffer, for reading only. We write a 7, as 1 byte, through it and then through the
            original.""",
            commands=("narrow head TX_BUFFER[0] 14 r", "write head 7 1", "write TX_BUFFER[0] 7 1"),
            choices=_FAULTS,
            why={
                Effect.WORKS: """The same byte was refused through `head`, and written through
                the original. Rights belong to the pointer, not to the memory."""
            },
        ),
        Step(
            setting="So can it make a stronger one? This asks for 4,096 bytes from STATUS on.",
            commands=("narrow wide STATUS 4096", "read wide 4"),
            choices=_FAULTS,
            why={
                Effect.TAG: """The instruction wrote the wider bounds, but cleared the tag that
                marks a capability as valid. Now even STATUS is out of its reach."""
            },
        ),
    ),
    closing="Rights can only shrink. What a process was given is all that it will ever have.",
)

_TAGS = Lesson(
    name="tags",
    title="Tags",
    opening="""A capability lies in ordinary memory, so why not just edit its bounds? Because it has
    a 129th bit, the tag, which has no address. The hardware keeps one for each 16 aligned bytes
    of memory and for each register, and refuses a capability whose tag is clear.""",
    steps=(
        Step(
            setting="`copy` moves the slice with the processor's capability load and store.",
            commands=("copy mine STATUS", "read mine"),
            choices=_FAULTS,
            why={Effect.WORKS: "Those instructions carry the tag along. Copying is allowed."},
        ),
        Step(
            setting="""This tool's `memcpy` copies the same 16 bytes one at a time, as a `char` loop
            would. (That of a C library built for CHERI moves aligned ones as `copy` does.)""",
            commands=("inspect STATUS", "memcpy mine STATUS", "inspect mine", "read mine"),
            choices=_FAULTS,
            why={
                Effect.TAG: """All 128 bits are equal: compare the lines `in memory`. But a store
                of data clears the tag. Knowing a capability's bits is not having it, so one cannot
                be guessed, or sent in a packet."""
            },
        ),
        Step(
            setting="""Bit 126 is the permission to store. We set it in a good copy of STATUS, think
            better of it, and put it back. Then we only read, as we always could.""",
            commands=("copy mine STATUS", "flip mine 126", "flip mine 126", "read mine"),
            choices=_FAULTS,
            why={
                Effect.TAG: """The first store cleared the tag, and no store of data sets one.
                For a moment the bits said `rw`, but they were no longer a capability."""
            },
        ),
    ),
    closing="Every valid capability was derived from another. None can be made from data.",
)

_TOKENS = Lesson(
    name="tokens",
    title="Sealed tokens",
    opening="""Some requests must still go to the kernel, which has to know that the caller owns the
    card. So the driver gets a token: a capability that the kernel has sealed. A sealed capability
    can be kept, copied and handed back, but not used or changed without the key.""",
    steps=(
        Step(
            setting="`present` shows the token to the kernel. Then we try to look inside it.",
            commands=("inspect token", "present token", "read token 1"),
            choices=_SEALS,
            why={
                Effect.SEAL: """The token is valid, as the kernel's answer shows. But no access
                goes through a sealed capability, whatever its bounds and permissions."""
            },
        ),
        Step(
            setting="""A key is a capability whose bounds cover the seal's type, a small number.
            Our `ddc` covers every small address. Let us use that.""",
            commands=("unseal open token ddc", "read open 1"),
            choices=_SEALS,
            why={
                Effect.TAG: """A key also needs the permission `unseal`, which the kernel took out
                of all that it gave us. Unsealing with a wrong key gives bits with no tag."""
            },
        ),
        Step(
            setting="Whoever sees a password can copy it. We copy every bit of the token.",
            commands=("memcpy fake token", "present fake"),
            choices=_SEALS,
            why={
                Effect.REFUSED: """Nothing faulted, as we made no access through it. The kernel
                unsealed it with the true key, and found no tag. A token need not be secret."""
            },
        ),
        Step(
            setting="`fork()` copies a process's memory, tags and all. The child shows its token.",
            commands=("child inspect token", "child present token"),
            choices=_SEALS,
            why={
                Effect.REFUSED: """The child's token is real. But a seal proves only who made a
                token, not who holds it, so the kernel also checks which process is asking."""
            },
        ),
    ),
    closing="Sealing turns a pointer into a handle that cannot be forged.",
)

# With 64, the kernel puts the driver's own receive buffers right after the transmit buffers.
_SHORT_RING = "[region.tx-ring]\nentries = 40\n[region.tx-buffers]\nentries = 40\n"

# The last buffer has nothing of the driver's after it, and the card takes descriptors in order.
_OVERREAD = (
    "write TXD_LENGTH[*] 60",
    "write TXD_COMMAND[*] 1",
    "write TXD_LENGTH[39] 65535",
    "write TDT 39",
    "write TDT 0",
)

_DMA = Lesson(
    name="dma",
    title="The DMA hole that slices leave open",
    opening="""To send a packet, a driver fills in a descriptor, with an address and a length, and
    moves TDT past it in a ring of them. The card then reads that memory by itself, which is called
    DMA. The kernel has pointed each descriptor at one of the driver's buffers, of 2,048 bytes.

    We use the policy of the CAPIO paper, with a ring of 40.""",
    steps=(
        Step(
            manifest="e1000e-paper",
            addition=_SHORT_RING,
            setting="""The obvious attack is to change the address. It is the 8 bytes just before
            the length, which the driver may write.""",
            commands=("write TXD_LENGTH[0]-8 0x40000000 8",),
            choices=_REACH,
            why={Effect.BOUNDS: "Slices are exact to the byte, in a descriptor as in a register."},
        ),
        Step(
            manifest="e1000e-paper",
            addition=_SHORT_RING,
            transmits=True,
            setting="""So we stay within our slices. We fill in every descriptor (`[*]`) for a
            short packet (command 1 ends one), but say that the last buffer holds 65,535 bytes.
            Then we move TDT once round the ring, which sends them all.""",
            commands=_OVERREAD,
            choices=_REACH,
            why={
                Effect.LEAK: """Nothing faulted: 65535 is a fine value for a 2-byte slice.
                Capabilities check the processor's accesses, and this one was the card's. It read
                on past the buffer, and sent whatever lay there."""
            },
        ),
        Step(
            manifest="e1000e-paper",
            addition=_SHORT_RING + "padding = 63488\n",
            transmits=True,
            setting="""The same again, with one more line in the manifest, which capio's default
            has too. It has the kernel set aside 63,488 zero bytes after the last buffer.""",
            commands=_OVERREAD,
            choices=_REACH,
            why={
                Effect.CONTAINED: """The card read as far as before, but 2,048 + 63,488 is more
                than 16 bits can ask for. An IOMMU, a page table for devices, is the other cure."""
            },
        ),
    ),
    closing="A slice limits where a driver writes, not what the value makes the device do.",
)

_MANIFEST = Lesson(
    name="manifest",
    title="Write your own manifest",
    opening="""A manifest tells the kernel which slices to hand out. What it does not grant is
    denied. Yours is for a watchdog, which checks that the link is up and that the card is
    sending. It must be able to read STATUS and TDH, and to do nothing else.""",
    closing="""That is least privilege, to the byte. `capio manifest show` draws a manifest, and
    `capio shell --manifest` lets you attack it.""",
)

LESSONS = _PAGES, _BOUNDS, _TAGS, _TOKENS, _DMA, _MANIFEST
