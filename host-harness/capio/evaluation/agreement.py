# SPDX-License-Identifier: BSD-2-Clause
"""Whether two runs tell the same story of the times. Nothing is gated on it.

Two figures agree if their 95% intervals overlap. Two of the same width fail that by chance less
than once in 100, so all the targets can be expected to agree at once. Only ratios are compared:
microseconds follow the host's speed.
"""

from capio.evaluation.model import Server
from capio.evaluation.result import Agreement, Baseline, Evaluation
from capio.evaluation.statistics import Latency
from capio.evaluation.targets import Target
from capio.rounds import Estimate


def between(old: Baseline, new: Evaluation) -> Agreement | None:
    """None if they have no timed figure in common."""
    before, now = _improvements(old), _improvements(new)
    if not (common := before.keys() & now.keys()):
        return None
    return Agreement(
        targets=[target for target in old.targets if target.interval],
        figures=len(common),
        overlapping=sum(before[key].overlaps(now[key]) for key in common),
        boots_each_round=bool(old.settings and old.settings.boots_each_round),
    )


def paired_targets(result: Evaluation) -> list[tuple[Target, Target, bool]]:
    """Each timed target of both runs: before, now, and whether they agree."""
    before = {one.name: one for one in result.agreement.targets} if result.agreement else {}
    return [
        (old, new, old.interval.overlaps(new.interval))
        for new in result.targets
        if new.interval and (old := before.get(new.name)) and old.interval
    ]


def _improvements(result: Baseline | Evaluation) -> dict[object, Estimate]:
    cases: dict[object, dict[Server, Latency]] = {
        **{(case.delay_us, case.payload): case.servers for case in result.echo},
        **{(case.transport, case.workload): case.servers for case in result.memcached},
    }
    return {
        (case, server, metric): estimate
        for case, servers in cases.items()
        for server, latency in servers.items()
        for metric, estimate in (latency.percent_lower or {}).items()
    }
