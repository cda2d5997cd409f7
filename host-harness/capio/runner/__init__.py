# SPDX-License-Identifier: BSD-2-Clause
"""The one runner: jobs, shards, snapshots and the results folder, for every command that judges."""

from capio.runner.plan import Plan, Task
from capio.runner.suite import Suite, guests_at_a_time, run_suite, running

__all__ = ["Plan", "Suite", "Task", "guests_at_a_time", "run_suite", "running"]
