# SPDX-License-Identifier: BSD-2-Clause
"""The command that redoes the paper's evaluation."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import structs
from rich import box
from rich.table import Table

from capio import build, machine, manifest, outputs, report
from capio.cli.options import AbiOption, DriverOption, ManifestOption, QemuOption, driver_for
from capio.errors import CapioError, InputError, TestbedError
from capio.report.terminal import plain

if TYPE_CHECKING:
    from capio.evaluation.counts import Counts
    from capio.evaluation.plan import Part
    from capio.evaluation.result import Evaluation

_COLOURS = {"holds": "green", "missed": "red", "unclear": "yellow", "differ": "yellow"}


def evaluate(
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="PART")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Take fewer samples.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path(
        "capio-results/eval"
    ),
    old: Annotated[
        Path | None,
        typer.Option(
            "--compare",
            metavar="OLD",
            help="Exit with 1 if an exact count is worse than in this earlier result, or folder. "
            "Also say whether the times agree.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PART...", help="Run just these: counts, safety, echo, memcached."),
    ] = None,
    qemu: QemuOption = None,
    policy: ManifestOption = manifest.DEFAULT,
    own: DriverOption = None,
    abi: AbiOption = None,
) -> None:
    """Measure CAPIO against the kernel's sockets. After an interruption, run it again to resume."""
    # `capio --help` loads this module, and should not wait for these.
    from capio.evaluation import agreement, model, output, result, run, ycsb
    from capio.evaluation.plan import Part, Plan, skip_reasons
    from capio.evaluation.subject import Subject
    from capio.services import Stack

    wanted = _parts(only or [], more or [])
    if abi and not own:
        raise InputError("--abi is for a --driver: a pack's own driver is measured in both ABIs")
    emulator = machine.probe(qemu) if qemu else None
    loaded = manifest.admit(manifest.load(policy))
    qemu = emulator.path if emulator else None
    subject = Subject(loaded, driver_for(own, loaded, qemu, abi))
    if lack := subject.lack_of(Stack.RAW):
        raise InputError(f"{loaded.path}: an evaluation {lack}")
    skipped = skip_reasons(wanted, emulator, subject)
    parts = [part for part in wanted if part not in skipped]
    baseline = None
    if old:
        old = result.locate(old)
        baseline = result.read_baseline(old)
        if measured := baseline.other_subject(subject):
            raise InputError(f"cannot compare with {old}: {measured}")
        if Part.COUNTS not in parts:
            why = skipped.get(Part.COUNTS, "--only leaves it out")
            raise InputError(f"--compare needs the part counts, but {why}")
        if old.resolve() == (out / result.FILE).resolve():
            raise InputError(f"this run would overwrite {old}: give another --out")

    terminal, aside = report.Terminal(), report.Terminal(stderr=True)
    for part, why in skipped.items():
        aside.say(f"Skipping {part}: {why}", "yellow")
    if not parts:
        raise (TestbedError if subject.is_shipped else InputError)("no part is left to run")

    words = ["capio eval", *["--quick"] * quick, *(["--only", *wanted] if only else [])]
    words += ["--manifest M"] * (policy != manifest.DEFAULT) + ["--driver FILE"] * bool(own)
    words += [f"--abi {abi}"] * bool(abi) + ["--qemu PATH"] * bool(qemu)
    words += ["--compare OLD"] * bool(old)
    for name in baseline.edited(subject) if baseline else ():
        aside.say(f"{name} has changed since {old}")
    with outputs.lock(out):
        output.check(out)
        with build.display() as progress:
            program = ycsb.ensure(progress) if Part.MEMCACHED in parts else None
            artifacts = build.ensure(qemu=qemu, progress=progress)
            if not own:
                lack = artifacts.lack_of_purecap(loaded.device, progress)
                subject = replace(subject, lack_of_purecap=lack)
            plan = Plan(
                command=" ".join(words),
                subject=subject,
                parts=parts,
                skipped=skipped,
                settings=model.QUICK if quick else model.FULL,
                program=program,
                artifacts=artifacts,
            )
        journal = output.journal(out, plan.key())
        for other in output.other_journals(journal):
            aside.say(f"Not resuming {other}: it is of another build, or of other settings")
        if done := len(journal):
            aside.say(f"Resuming after {done} finished step{'s' * (done > 1)}")
        try:
            with build.display() as progress:
                outcome = run.run(plan, journal, progress)
            if baseline and (agreed := agreement.between(baseline, outcome.result)):
                outcome = replace(outcome, result=structs.replace(outcome.result, agreement=agreed))
            output.write(outcome, journal)
        except CapioError as error:
            aside.say(f"The logs and the finished steps are in {journal.folder}")
            counts = run.finished_counts(journal)
            if baseline and (known := {k: v for k, v in baseline.counts.items() if k in counts}):
                versions = baseline.versions, plan.versions()
                if _regressed(terminal, old, known, counts, *versions):  # a finding stands
                    aside.say(f"capio: {error}", "red")
                    raise typer.Exit(1) from error
            raise

    found = outcome.result
    _show(terminal, found)
    terminal.say(f"Results: {out / output.PAGE}")
    if baseline:
        versions = baseline.versions, found.versions
        if _regressed(terminal, old, baseline.counts, found.counts, *versions):
            raise typer.Exit(1)
        compared = f"{len(baseline.counts)} of {len(found.counts)} counts compared"
        terminal.say(f"No regression against {old}: {compared}", "green")


def _regressed(
    terminal: report.Terminal,
    old: Path | None,
    before: dict[str, "Counts"],
    now: dict[str, "Counts"],
    *versions: dict[str, str],
) -> bool:
    """Show the regressions, if any, and the versions that may explain a change."""
    from capio.evaluation import compare

    if problems := compare.regressions(before, now):
        terminal.say("\n  ".join([f"Regressions against {old}:", *problems]), "red")
    if others := compare.other_versions(*versions):
        heading = f"{old} was made with other versions, which can change the counts:"
        terminal.say("\n  ".join([heading, *others]), "yellow")
    return bool(problems)


def _parts(only: list[str], more: list[str]) -> list["Part"]:
    """An option takes one word, so the words after it arrive as arguments."""
    from capio.evaluation.plan import Part

    if more and not only:
        raise InputError(f"unexpected argument {more[0]!r}: parts follow --only")
    for name in only + more:
        if name not in list(Part):
            raise InputError(f"there is no part {name!r}: choose from {', '.join(Part)}")
    return [part for part in Part if not only or part in only + more]


def _show(terminal: report.Terminal, result: "Evaluation") -> None:
    from capio.evaluation import tables
    from capio.evaluation.notes import notes

    for make in tables.ON_THE_TERMINAL:
        title, heads, rows = make(result)
        table = Table(*heads, title=title, title_justify="left", box=box.HORIZONTALS)
        table.padding, table.show_lines = (0, 1, 0, 0), make in (tables.targets, tables.agreement)
        for column in table.columns:
            column.overflow = "fold"
        for row in rows:
            if "not measured" not in row:
                table.add_row(*(plain(cell, _COLOURS.get(cell, "")) for cell in row))
        if table.rows:
            terminal.print(table)
    for note in notes(result):
        terminal.say(note)
