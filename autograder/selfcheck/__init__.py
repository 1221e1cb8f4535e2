"""Checks your answers against stored examples: `check("name_of_your_function")`.

`example` hands you an example to debug with, and `summary` shows where the whole notebook stands.
The grader makes the same checks on other inputs. This folder needs nothing but NumPy and SciPy.
"""

import os
import sys
from typing import TYPE_CHECKING

from .compare import Wrong, close

if TYPE_CHECKING:
    from .examples import Example

__all__ = ["Wrong", "check", "close", "example", "summary"]

# The rest is imported when it is called for, so that a grader does not pay for it.
_GRADER = os.environ.get("NBGRADER_EXECUTION")


class CheckFailed(AssertionError):
    """An answer did not pass its self-check, in a run that nbgrader will read."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, which would only be about the checker.
        return str(self).splitlines()


def check(name: str) -> None:
    """Try the function `name` of your notebook, and show its points and what is wrong with it.

    Your function's prints and breakpoints act once, on the example that is shown.
    """
    from .checking import run_check
    from .report import as_text, show

    report, has_passed = run_check(name, sys._getframe(1).f_globals)
    if _GRADER and not has_passed:
        raise CheckFailed(as_text(report))
    show(report)


def example(name: str, number: int | None = None) -> "Example":
    """One of a question's examples, with its `inputs` and its `expected` result.

    Examples are numbered from 1. Without a number, you get the one that `check` showed last.
    """
    from .examples import load

    return load(name).example(number, sys._getframe(1).f_globals)


def summary() -> None:
    """Show every question's points, the written answers still blank, and what is left to do."""
    if not _GRADER:
        from .outline import summarise
        from .report import show

        show(summarise(sys._getframe(1).f_globals))


if __name__ == "selfcheck" and not _GRADER:
    from .unfinished import keep_running

    keep_running()
