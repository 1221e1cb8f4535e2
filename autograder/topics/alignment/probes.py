"""Ways to try the alignment functions that need more than one plain call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.selfcheck import Wrong, close

Function = Callable[..., Any]


def many_topics(answer: Function, seed: int) -> Any:
    """Return some of the costs between 40 and 50 topics over 4,000 words."""
    rng = np.random.default_rng(seed)
    first, second = (rng.dirichlet(np.ones(4000), size) for size in (40, 50))
    return np.asarray(answer(first, second))[::7, ::7]


def toy_pass(log_plan: Any, row_masses: Any, column_masses: Any) -> Any:
    """Move halfway to a fixed table. Like a real pass, this cannot take a mass of 0."""
    if min(*row_masses, *column_masses) <= 0:
        raise ZeroDivisionError("one_pass was given a mass of 0.")
    # The columns of this table have the right sums and its rows do not.
    squares = np.square(row_masses)
    return (log_plan + np.log(np.outer(squares / squares.sum(), column_masses))) / 2


def with_toy_pass(
    answer: Function, cost: Any, rows: Any, columns: Any, reg: float, tol: float
) -> Any:
    """Run the loop on `toy_pass`, so that it needs no earlier answer."""
    return answer(cost, rows, columns, reg, toy_pass, tol, 200)


def at_the_limit(
    answer: Function, cost: Any, rows: Any, columns: Any, reg: float, tol: float
) -> list[bool]:
    """Say, for max_iter = 1, ..., 30, whether the loop raised RuntimeError."""
    return [
        _raises(RuntimeError, answer, cost, rows, columns, reg, toy_pass, tol, max_iter)
        for max_iter in range(1, 31)
    ]


def same_refusals(got: Any, expected: Any, inputs: dict[str, Any]) -> None:
    """Accept a loop that gives up at exactly the right values of max_iter."""
    if list(got) != list(expected):
        raise Wrong("Raise RuntimeError exactly when max_iter passes have not met the tolerance.")


def with_logarithms(answer: Function, gammas: Any, betas: Any, reg: float) -> Any:
    """Return the weights, and whether the logarithms of each model's topics were refused."""
    mixed = [np.log(betas[0]), betas[1]], [betas[0], np.log(betas[1])]
    return answer(gammas, betas, reg), [_raises(ValueError, answer, gammas, b, reg) for b in mixed]


def refuses_logarithms(got: Any, expected: Any, inputs: dict[str, Any]) -> None:
    """Accept the right weights, if both sets of logarithms were refused too."""
    close(got[0], expected[0], atol=1e-5)
    if not all(got[1]):
        raise Wrong("Log-probabilities in either of the betas must raise ValueError.")


def _raises(kind: type[Exception], answer: Function, *arguments: Any) -> bool:
    try:
        answer(*arguments)
    except kind:
        return True
    except RuntimeError:  # A loop that NaN kept from converging has not named the cause.
        return False
    return False
