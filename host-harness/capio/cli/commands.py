# SPDX-License-Identifier: BSD-2-Clause
"""The table of subcommands. Each is imported only when it is asked for, so it starts quickly."""

import re
from collections.abc import Iterator, MutableMapping
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from capio.errors import InputError

SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
}

# A function, or a `typer.Typer` for a command that has subcommands, and its line in the list.
_TARGETS = {
    "verify": ("verify:verify", "Judge a manifest in every way, for one verdict in CI."),
    "run": ("scenarios:run", "Run scenarios, each in a fresh guest."),
    "controls": (
        "scenarios:controls",
        "Run each attack without its defence, where it must succeed.",
    ),
    "demo": ("scenarios:demo", "Show attacks blocked by slices, and succeeding with pages."),
    "report": ("report:report", "Remake report.html and junit.xml from a folder's results."),
    "list": ("scenarios:list_scenarios", "Name the scenarios."),
    "build": ("build:build_all", "Build the emulator, the guest and the device packs."),
    "bundle": ("bundle:pack", "Pack a build, for machines that are not to compile."),
    "doctor": ("doctor:doctor", "Say what this machine lacks, and how to get it."),
    "manifest": ("manifest:app", "Check, draw, compare and suggest manifests."),
    "new": ("new:new", "Start a project or a device pack of your own."),
    "cc": ("cc:cc", "Compile and link for the guest."),
    "pytest": ("cc:run_pytest", "Run the pytest that was installed with capio."),
    "shell": ("shell:shell", "Give a prompt in the guest, and show blocked accesses."),
    "learn": ("learn:learn", "Short lessons on CHERI, devices and C."),
    "lab": ("lab:app", "Hand out and mark a 90-minute lab in C."),
    "trace": ("trace:trace", "List, follow or summarise a trace."),
    "audit": ("audit:audit", "Compare all that a driver can reach with its manifest."),
    "explore": ("explore:explore", "Search for what a hostile driver can make its device do."),
    "stress": ("stress:stress", "Fuzz the guest's defences, and look for leaks."),
    "soak": ("soak:soak", "Echo many packets, and check every byte."),
    "serve": ("serve:serve", "Offer a server in the guest on 127.0.0.1, until interrupted."),
    "eval": ("evaluate:evaluate", "Measure CAPIO against the kernel's sockets."),
    "bench": ("bench:bench", "Measure the emulator, the compiler and the waits."),
    "conformance": ("isa:conformance", "Run a folder of self-checking Morello programs."),
    "differential": ("isa:differential", "Compare two emulators on the same random instructions."),
}
# These hand every argument on to another program.
_WRAPPERS = {"cc", "pytest"}
_VERBATIM = {"ignore_unknown_options": True, "allow_interspersed_args": False}
_LARGEST = 2**64 - 1
# Python converts no more than 4,300.
_ENDLESS_NUMBER = re.compile(r"(?<!\d)\d{4000,}")


class _Commands(MutableMapping[str, Any]):
    def __init__(self) -> None:
        self._known: dict[str, Any] = {name: target for name, (target, _) in _TARGETS.items()}

    def __getitem__(self, name: str) -> Any:
        if isinstance(target := self._known[name], str):
            self._known[name] = _command(name, resolve_name(f"capio.cli.{target}"))
        return self._known[name]

    def __setitem__(self, name: str, command: Any) -> None:
        self._known[name] = command

    def __delitem__(self, name: str) -> None:
        del self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


class Group(TyperGroup):
    """The top-level command."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        added, self.commands = self.commands, _Commands()
        self.commands.update(added)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Without importing any."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _TARGETS.items()])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not _WRAPPERS.intersection(args[:1]):
            for before, word in zip(["capio", *args], args, strict=False):
                if number := _ENDLESS_NUMBER.search(word):
                    place = word[: number.start()][:40] or before[:40]
                    raise InputError(f"the number after {place} has {len(number[0]):,} digits")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (EOFError, BrokenPipeError) as error:  # typer would exit with 1, as for a breach
            raise RuntimeError("a connection ended unexpectedly") from error


class _Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        """Refuse a number that no guest and no clock could take."""
        for parameter in self.params:
            value = ctx.params.get(parameter.name)
            if isinstance(value, int | float) and not abs(value) <= _LARGEST:  # or is NaN
                raise InputError(f"{parameter.opts[0]} takes a number of at most {_LARGEST:,}")
        return super().invoke(ctx)


def _command(name: str, target: Any) -> Any:
    parent = typer.Typer(**SETTINGS)
    if isinstance(target, typer.Typer):
        parent.add_typer(target, name=name)
    else:
        settings = _VERBATIM | {"help_option_names": ["--help"]} if name in _WRAPPERS else None
        parent.command(name, cls=_Command, context_settings=settings)(target)
    return typer.main.get_group(parent).commands[name]
