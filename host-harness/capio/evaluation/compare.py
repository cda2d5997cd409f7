# SPDX-License-Identifier: BSD-2-Clause
"""The performance gate. It looks at exact counts alone, so a busy host cannot trip it."""

from collections.abc import Mapping

from msgspec import structs

from capio.evaluation.counts import TOLERANCE, Counts


def regressions(old_counts: Mapping[str, Counts], new_counts: Mapping[str, Counts]) -> list[str]:
    """A line for each way in which the new counts fail. The keys name what was measured.

    Instructions may grow by `TOLERANCE`, and the other counts not at all. What cannot be compared
    fails too, but for a measurement that only the new counts have.
    """
    if not old_counts:
        return ["the old results hold no counts to compare with"]
    return [
        f"{name}: {problem}"
        for name, old in old_counts.items()
        for problem in _problems(old, new_counts.get(name))
    ]


def other_versions(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """A line for each package or compiler that both runs used, at different versions."""
    return [
        f"{name}: {version} before, {new[name]} now"
        for name, version in old.items()
        if name in new and new[name] != version and name != "bundle"  # a digest, not a version
    ]


def _problems(old: Counts, new: Counts | None) -> list[str]:
    if new is None:
        return ["it was counted before, and is missing now"]
    # No packet is answered without running code and telling the card.
    for age, counts in (("old", old), ("new", new)):
        if counts.instructions <= 0 or counts.mmio <= 0:
            return [f"the {age} counts show no instructions or no MMIO, so they measured nothing"]

    problems = []
    for field, before in structs.asdict(old).items():
        after = getattr(new, field)
        if after - before > (before * TOLERANCE if field == "instructions" else 0):
            what = "MMIO accesses" if field == "mmio" else field.replace("_", " ")
            growth = f" (+{after / before - 1:.1%})" if before else ""
            problems.append(f"{what} a packet rose from {before:,} to {after:,}{growth}")
    return problems
