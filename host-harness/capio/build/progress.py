# SPDX-License-Identifier: BSD-2-Clause
"""What a build tells its caller while it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

State = Literal["waiting", "running", "done", "failed"]


@dataclass(frozen=True)
class Status:
    """The latest news of one component of the build."""

    component: str
    step: str
    state: State = "running"
    completed: int = 0
    total: int | None = None


Progress = Callable[[Status], None]
"""Receives each Status. Components are built side by side, so it is called from several threads."""
