# SPDX-License-Identifier: BSD-2-Clause
"""Makes an error point at the user's line, and tells a wrong result from a failed testbed."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from capio.errors import CapioError
from capio.machine import DeadlineError, LimitError, ProgramError
from capio.text import plain

_P = ParamSpec("_P")
_T = TypeVar("_T")

PROGRAMS_OWN = ProgramError, DeadlineError
"""The errors of a machine that are a wrong result of a program in it."""

__tracebackhide__ = True


class LimitReachedError(LimitError, AssertionError):
    """A limit is the program's doing, yet nothing was judged: `xfail` does not excuse it."""


def public(method: Callable[_P, _T]) -> Callable[_P, _T]:
    """What the program did wrong becomes an AssertionError. No error shows our own frames."""

    @functools.wraps(method)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return method(*args, **kwargs)
        except PROGRAMS_OWN as error:
            raise AssertionError(plain(str(error)).plain) from None
        except LimitError as error:
            raise LimitReachedError(plain(str(error)).plain) from None
        except CapioError as error:
            raise error.with_traceback(None) from None

    return call


def is_wrong_result(error: AssertionError) -> bool:
    """Whether `public` made it of a program's failure. Any other is a mistake in Python code."""
    return isinstance(error.__context__, PROGRAMS_OWN)
