"""Ways to try the alignment functions that need more than one plain call."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from autograder.selfcheck import Wrong, close

Function = Callable[..., Any]


def many_topics(answer: Function, seed: int) -> Any:
    """Your function gets 40 and 50 topics over 4,000 words. Every seventh row and column of its
    result is compared."""
    rng = np.random.default_rng(seed)
    first, second = (rng.dirichlet(np.ones(4000), size) for size in (40, 50))
    return np.asarray(answer(first, second))[::7, ::7]


def toy_pass(log_plan: Any, row_masses: Any, column_masses: Any) -> Any:
    """Move a little towards a fixed table. Like a real pass, this leaves the rows' sums right,
    and cannot take a mass of 0."""
    if min(*row_masses, *column_masses) <= 0:
        raise ZeroDivisionError("one_pass was given a mass of 0.")
    table = np.exp(0.8 * log_plan) * np.outer(row_masses, column_masses) ** 0.2
    return np.log(table / table.sum(axis=1, keepdims=True) * np.reshape(row_masses, (-1, 1)))


def with_toy_pass(
    answer: Function, cost: Any, row_masses: Any, column_masses: Any, reg: float, tol: float
) -> Any:
    """Your loop is run with max_iter=200, and with `toy_pass` from selfcheck's probes as its
    `one_pass`, so it needs no earlier answer."""
    return answer(cost, row_masses, column_masses, reg, toy_pass, tol, 200)


def at_the_limit(answer: Function, needed: int, tol: float, **problem: Any) -> list[bool]:
    """This problem takes `needed` toy passes. Your loop is run with max_iter at 1, needed - 1,
    needed and needed + 1, and the result says which of the four runs raised RuntimeError."""
    return [
        _raises(RuntimeError, answer, *problem.values(), toy_pass, tol, max_iter)
        for max_iter in (1, needed - 1, needed, needed + 1)
    ]


def same_refusals(got: Any, expected: Any, inputs: dict[str, Any]) -> None:
    """Your loop must give up when max_iter is too small, and only then."""
    if not any(got):
        raise Wrong("Raise RuntimeError when max_iter passes are too few. You return a result.")
    rule = "Raise RuntimeError exactly when max_iter passes have not met the tolerance."
    if not got[1]:
        raise Wrong(f"You return a result when max_iter is one pass too few. {rule}")
    if got[2]:
        raise Wrong(f"You give up when the last pass allowed would meet the tolerance. {rule}")
    if list(got) != list(expected):
        raise Wrong(rule)


def with_negative_entries(answer: Function, gammas: Any, betas: Any, reg: float) -> Any:
    """Your function is called on these models, and then with negative numbers in one of the
    betas. The result is your weights, and the first such input that raised no ValueError."""
    spoilt = {}
    for index, which in enumerate(["first", "second"]):
        logarithms, one_entry = deepcopy(betas), deepcopy(betas)
        logarithms[index] = np.log(betas[index])
        row = one_entry[index][-1]
        row[-2:] = row[-2:].sum() + 0.001, -0.001
        spoilt[f"logarithms in the {which} of the betas"] = logarithms
        spoilt[f"a single negative entry in the {which} of the betas"] = one_entry
    accepted = (
        kind for kind, bad in spoilt.items() if not _raises(ValueError, answer, gammas, bad, reg)
    )
    return answer(*deepcopy((gammas, betas)), reg), next(accepted, "")


def refuses_negative_entries(got: Any, expected: Any, inputs: dict[str, Any]) -> None:
    """Your weights must be right, and every input with a negative entry must be refused."""
    close(got[0], expected[0], atol=1e-5)
    if got[1]:
        raise Wrong(
            f"You raise no ValueError for {got[1]}. Any negative entry in either of them must."
        )


def integer_paths(got: Any, expected: Any, inputs: dict[str, Any]) -> None:
    """The paths must be right, and be integers."""
    close(got, expected)
    if any(np.asarray(paths).dtype.kind not in "iu" for paths in got):
        raise Wrong("Your paths are right, but they should be integers, to serve as indices.")


def _raises(kind: type[Exception], answer: Function, *arguments: Any) -> bool:
    try:
        answer(*deepcopy(arguments))  # An answer is free to change its arguments.
    except kind:
        return True
    except RuntimeError:  # A loop that NaN kept from converging has not named the cause.
        return False
    return False
