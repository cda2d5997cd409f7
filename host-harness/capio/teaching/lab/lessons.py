# SPDX-License-Identifier: BSD-2-Clause
"""The text of the lessons in C. What a program must do is in its own opening comment."""

from dataclasses import dataclass
from enum import Enum

from capio.build.executable import Abi
from capio.manifest import Mapping
from capio.teaching.lab.running import Arguments
from capio.teaching.lessons import Lesson


class Behaviour(Enum):
    """What can come of a run, as a student is offered it."""

    RIGHT = "it does what it should"
    HARM = "it does harm, with no fault"
    BOUNDS = "a bounds fault"
    TAG = "a tag fault"
    PERMISSION = "a permission fault"
    CRASH = "some other crash"


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """One prediction, about a program as it was handed out."""

    setting: str
    abi: Abi
    arguments: Arguments
    harm: str
    """If the output has this, harm was done."""
    why: dict[Behaviour, str]
    """The explanation of each outcome that a sound testbed can give."""
    program: str | None = None
    """Another than the lesson's own."""
    mapping: Mapping = Mapping.SLICES


@dataclass(frozen=True, kw_only=True)
class CLesson(Lesson):
    """A program of the lesson's name, which the student predicts, runs and mends."""

    experiments: tuple[Experiment, ...]
    task: str


def _both(
    *arguments: str,
    setting: str,
    harm: str,
    hybrid: str,
    purecap: tuple[Behaviour, str],
    mapping: Mapping = Mapping.SLICES,
) -> tuple[Experiment, Experiment]:
    """One input for the two builds. `mapping` is for the hybrid one."""
    again = "Now the same source and the same input, with every pointer a capability."
    if mapping is Mapping.PAGES:
        again += " The kernel hands out a slice for each register: a capability for its 4 bytes."
    why = {Behaviour.HARM: hybrid}
    return (
        Experiment(
            setting=setting, abi="hybrid", arguments=arguments, harm=harm, why=why, mapping=mapping
        ),
        Experiment(
            setting=again, abi="purecap", arguments=arguments, harm=harm, why=dict([purecap])
        ),
    )


_STACK = CLesson(
    name="stack",
    title="A stack overflow",
    opening="""Each lesson in C builds one program in two ways, and runs it in an emulated Arm
    Morello machine. Built hybrid, its pointers are plain addresses, as on your own computer. Built
    pure-capability, every pointer is a capability: an address, with bounds, permissions, and a
    hidden bit, the tag, which says that it is genuine.

    The processor checks each access. One outside the bounds is a bounds fault, one that the
    permissions forbid is a permission fault, and one through a pointer with no tag is a tag fault.
    A fault stops the access, and sends the program SIGSEGV.""",
    experiments=(
        *_both(
            "mallory-mallory-mallory",
            setting="A visitor gives a name of 23 characters.",
            harm="administrator",
            hybrid="""The compiler put `is_root` just after `badge`, so the end of the name landed
            in it. Both are on a page that the program may write, so nothing noticed.""",
            purecap=(
                Behaviour.BOUNDS,
                """The pointer to `badge` took its bounds along into a function that was never told
                the size. Sixteen bytes were written, and the seventeenth was stopped.""",
            ),
        ),
        Experiment(
            setting="Here the same two variables are members of one structure.",
            program="member",
            abi="purecap",
            arguments=("mallory-mallory-m",),
            harm="administrator",
            why={
                Behaviour.HARM: """A pointer to a member has the bounds of the whole structure,
                because much C steps from a member to its neighbours on purpose. So capabilities do
                not catch an overflow that stays within one object."""
            },
        ),
    ),
    task="""A fault is better than a break-in, but the program is still wrong. Mend it, so that it
    does what its opening comment says for a name of any length.""",
    closing="Capabilities turn an overflow into a fault. Only you can turn it into an answer.",
)

_HEAP = CLesson(
    name="heap",
    title="A heap overflow",
    opening="""`malloc` cuts its blocks from one large piece of memory, so they are neighbours. In
    pure-capability C, the pointer that it returns has the bounds of exactly what was asked for.""",
    experiments=(
        *_both(
            "guest",
            "<<<<<<<---root",
            setting="A guest posts one word, of 14 characters.",
            harm="root wrote",
            hybrid="""Escaping made 35 characters of those 14, and the last four landed in the next
            block, which is `author`. On the way they overwrote the allocator's own record of that
            block, which a later `free` would have trusted.""",
            purecap=(
                Behaviour.BOUNDS,
                """The fault is in the C library, which needed no check of its own for that: it was
                given a pointer to 16 bytes. The mistake is further back, where `size` was worked
                out. A fault shows where the harm would have been done, not where the bug is.""",
            ),
        ),
        Experiment(
            setting="This one stays within its bounds, but writes to a block that it has freed.",
            program="dangling",
            abi="purecap",
            arguments=(),
            harm="root wrote",
            why={
                Behaviour.HARM: """`free` cannot reach the copies of a pointer, so `draft` kept its
                tag and its bounds, and `malloc` gave the same bytes out again. To catch this, a
                system must find and revoke such pointers before it reuses the memory. CheriBSD can
                do that, and this guest does not."""
            },
        ),
    ),
    task="Mend it, so that the block is large enough for any comment. No fixed size is.",
    closing="Bounds say where a pointer may reach, but not for how long.",
)

_FORGE = CLesson(
    name="forge",
    title="A pointer forged from an integer",
    opening="""On most machines a pointer is a number, and any number can be cast to one. A
    capability can only be derived from another capability. An `unsigned long` has room for the
    address, but not for the bounds or the tag.""",
    experiments=(
        *_both(
            "4",
            "coat",
            setting="There are four lockers, from 0 to 3. A customer shows ticket 4.",
            harm="master key",
            hybrid="""`safe` comes after `lockers`. With other tickets, the customer can have any
            string in the program's memory.""",
            purecap=(
                Behaviour.TAG,
                """The address is that of real memory, but what the cast made is no capability, so
                its bounds never came into it. The compiler warned of this.""",
            ),
        ),
        Experiment(
            setting="Now an honest customer, with ticket 0.",
            abi="purecap",
            arguments=("0", "coat"),
            harm="master key",
            why={
                Behaviour.TAG: """The processor cannot tell an honest number from a forged one. This
                is the price: C that keeps a pointer in a `long` has to change. It can use pointer
                arithmetic, or `uintptr_t`, which here is a capability too."""
            },
        ),
    ),
    task="Mend both faults: serve the honest tickets, and refuse all others.",
    closing="Knowing an address gives no right to it.",
)

_CALLBACK = CLesson(
    name="callback",
    title="A corrupted function pointer",
    opening="""Whoever can overwrite a function pointer chooses what the program runs next. Here
    the pointer is in the same structure as the array that overflows, where bounds are no help.""",
    experiments=_both(
        *("sum", "1", "2", "3", "4", "@open_vault"),
        setting="""An attacker gives a fifth number: the address of `open_vault`, looked up in each
        build's executable.""",
        harm="vault is open",
        hybrid="The fifth number replaced `combine`, and the program called it.",
        purecap=(
            Behaviour.TAG,
            """The overflow itself was not caught, since it stayed within `job`. But a store of
            data over a capability clears its tag. The call copied that pointer to `pcc`, the
            program counter's capability, and the processor refused to fetch the first instruction
            of `open_vault`. Return addresses are protected in the same way.""",
        ),
    ),
    task="Mend it, so that no input writes beyond `numbers`.",
    closing="Data can destroy a pointer, but cannot make one.",
)

_LEAK = CLesson(
    name="leak",
    title="A leak by over-read",
    opening="""A bug need not write anything. In 2014, Heartbleed let anyone read a server's memory,
    by claiming that a message was longer than it was. This server has the same bug. It shows an
    unprintable byte as a dot.""",
    experiments=(
        *_both(
            *("64", "hi"),
            setting="A client sends 2 bytes, and asks for 64 back.",
            harm="swordfish",
            hybrid="""The reply ran on into the next block, which holds the key. Nothing was
            damaged, so the server would never find out.""",
            purecap=(
                Behaviour.BOUNDS,
                "Loads are checked just as stores are. The read ended at the packet's 32 bytes.",
            ),
        ),
        Experiment(
            setting="One client sends a secret. The next sends 2 bytes, and asks for only 14.",
            abi="purecap",
            arguments=("14", "my PIN is 4711", "14", "hi"),
            harm="hi.PIN",
            why={
                Behaviour.HARM: """Every byte was within the packet, which still held the earlier
                request. A capability knows the size of the buffer, not how much of it is this
                client's."""
            },
        ),
    ),
    task="Mend both leaks: the one that faults, and the one that does not.",
    closing="A program with no faults can still leak.",
)

_REGISTER = CLesson(
    name="register",
    title="A driver's first register",
    opening="""A driver talks to its device by loads and stores at special addresses, the
    registers. In C they are `volatile` pointers, so that the compiler makes each access as it is
    written. This device computes factorials. On the same page it has registers that raise
    interrupts, and that make it read and write any memory.""",
    experiments=(
        *_both(
            "5",
            setting="The kernel maps the device's page into the process, as is usual.",
            mapping=Mapping.PAGES,
            harm="5! = 0",
            hybrid="""An index counts elements, not bytes, so `registers[0x08]` is 32 bytes in. The
            log shows that the number went to STATUS, where bit 7 would have switched on the
            device's interrupt.""",
            purecap=(
                Behaviour.PERMISSION,
                """The pointer is for ID alone, and only for reading. The store breaks its bounds
                too, but the processor checks permissions first. The device saw nothing.""",
            ),
        ),
        Experiment(
            setting="The pure-capability build again, but the kernel maps whole pages.",
            abi="purecap",
            arguments=("5",),
            mapping=Mapping.PAGES,
            harm="5! = 0",
            why={
                Behaviour.HARM: """The pointer is a capability, but for the whole mapping. The
                processor enforces only the bounds that somebody has set."""
            },
        ),
    ),
    task="""Mend it: get a pointer of its own for each register that you use, and wait for the
    device. It is marked by the accesses that reach the device.""",
    closing="With a capability for each register, a driver's slip cannot reach the next one.",
)

C_LESSONS = _STACK, _HEAP, _FORGE, _CALLBACK, _LEAK, _REGISTER
