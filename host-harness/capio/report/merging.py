# SPDX-License-Identifier: BSD-2-Clause
"""Which shards make up a whole suite, and which must not be taken for one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from capio import manifest
from capio.manifest.reading import some
from capio.report.cases import Case, Part
from capio.report.summary import Summary


class SuiteKey(NamedTuple):
    """What all the shards of one suite have in common."""

    command: str
    controls: bool
    manifests: tuple[str, ...]
    """Their digests."""
    name: str
    """Of the manifest, if the results have no digest of it."""
    driver: str
    """Its digest, if it is the user's."""
    abi: str
    build: str
    shards: int
    selected: tuple[str, ...]
    cpus: int
    options: tuple[str, ...]


def suite_of(part: Part) -> SuiteKey | None:
    """None unless it is a shard."""
    document, given = part.document, part.document.manifest
    if document.shard is None:
        return None
    digests = sorted({policy.digest for policy in document.manifests})
    name = given.name if given and not digests else ""
    if name and name not in manifest.shipped():  # all ran under it, so any copy will do
        digests = [Case(0, entry, part).policy.digest for entry in document.scenarios[:1]]
    return SuiteKey(
        command=next((entry.replay[0] for entry in document.scenarios if entry.replay), ""),
        controls=given is None,
        manifests=tuple(filter(None, digests)),
        name=name,
        driver=document.driver.digest if document.driver else "",
        abi=document.abi,
        build=document.build,
        shards=document.shard.count,
        selected=document.selected,
        cpus=document.cpus,
        options=document.options,
    )


def check(summary: Summary) -> tuple[list[str], list[str]]:
    """Why some shards cannot be merged, and which are missing. Whole suites may lie together."""
    suites: dict[SuiteKey, list[Part]] = defaultdict(list)
    for part in summary.parts:
        if suite := suite_of(part):
            suites[suite].append(part)
    refusals, missing = [], []
    first: dict[tuple[str, bool], SuiteKey] = {}
    for suite, parts in suites.items():
        ran = {entry.name for part in parts for entry in part.document.scenarios}
        if not (lacking := [name for name in suite.selected if name not in ran]):
            continue
        other = first.setdefault((suite.command, suite.controls), suite)
        if differences := list(_differences(other, suite)):
            places = " and ".join(summary.place(suites[one][0].path) for one in (other, suite))
            refusals.append(
                f"Refusing to merge the shards in {places}: they differ in "
                f"{' and in '.join(differences)}. Run every shard with the same ones."
            )
        else:
            what = f"{len(lacking)} of the {'controls' if suite.controls else 'scenarios'}"
            missing.append(
                f"A shard is missing, so there is no result for {what}: {some(lacking)}."
            )
    return refusals, missing


def _differences(a: SuiteKey, b: SuiteKey) -> Iterator[str]:
    def both(first: object, second: object) -> str:
        return f"({first or 'not recorded'} against {second or 'not recorded'})"

    if a.selected != b.selected:
        yield f"the scenarios selected {both(len(a.selected), len(b.selected))}"
    elif a.manifests != b.manifests:
        ours, theirs = set(a.manifests), set(b.manifests)
        yield f"the manifest {both(some(sorted(ours - theirs)), some(sorted(theirs - ours)))}"
    if a.abi != b.abi:
        yield f"the ABI {both(a.abi, b.abi)}"
    if a.driver != b.driver:
        yield f"the driver {both(a.driver or 'shipped', b.driver or 'shipped')}"
    if a.build != b.build:
        yield f"the build {both(a.build, b.build)}"
    if a.shards != b.shards:
        yield f"the number of shards {both(a.shards, b.shards)}"
    if a.selected == b.selected and a.options != b.options:
        ours, theirs = set(a.options), set(b.options)
        yield f"options {both(' '.join(sorted(ours - theirs)), ' '.join(sorted(theirs - ours)))}"
    if a.cpus != b.cpus:
        yield f"--cpus {both(a.cpus, b.cpus)}"
