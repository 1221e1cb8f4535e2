"""What students get wrong in unbalanced transport, and what they are told."""

import numpy as np

from autograder.questions import Function
from latent.alignment.transport import transport_plan, unbalanced_plan
from latent.arrays import Array


def _balanced(cost: Array, rows: Array, columns: Array, reg: float, rho: float) -> Array:
    return transport_plan(cost, rows, columns * rows.sum() / columns.sum(), reg)


def _swapped_exponent(cost: Array, rows: Array, columns: Array, reg: float, rho: float) -> Array:
    return unbalanced_plan(cost, rows, columns, reg, reg**2 / rho)


def _updating(rows_by: Function, columns_by: Function, n_passes: int = 150) -> Function:
    """The plan that two updates reach. Each takes the exponent, log masses and log sums."""

    def plan(cost: Array, rows: Array, columns: Array, reg: float, rho: float) -> Array:
        power, log_kernel, log_u = rho / (rho + reg), -cost / reg, np.zeros((len(rows), 1))
        for _ in range(n_passes):
            sums = np.logaddexp.reduce(log_kernel + log_u, axis=0)
            log_v = columns_by(power, np.log(columns), sums)
            sums = np.logaddexp.reduce(log_kernel + log_v, axis=1)
            log_u = rows_by(power, np.log(rows), sums)[:, None]
        return np.exp(log_u + log_kernel + log_v)

    return plan


def _damped(power: float, log_masses: Array, log_sums: Array) -> Array:
    return power * (log_masses - log_sums)


def _exact(power: float, log_masses: Array, log_sums: Array) -> Array:
    return log_masses - log_sums


def _damping_the_sums(power: float, log_masses: Array, log_sums: Array) -> Array:
    return log_masses - power * log_sums


_one_pass = _updating(_damped, _damped, n_passes=1)
KEEP_A_COPY = "Do you compare the new log u with a copy that was made before its update?"

UNBALANCED_PLAN: dict[str, Function] = {
    f"You stop after one update of v and then of u. {KEEP_A_COPY}": _one_pass,
    f"You stop after one update of u and then of v. {KEEP_A_COPY}": (
        lambda cost, rows, columns, reg, rho: _one_pass(cost.T, columns, rows, reg, rho).T
    ),
    "Your exponent has reg and rho the wrong way round.": _swapped_exponent,
    "You rescale the masses to add up to 1. Use them as they are.": (
        lambda cost, rows, columns, reg, rho: unbalanced_plan(
            cost, rows / rows.sum(), columns / columns.sum(), reg, rho
        )
    ),
    "Your update of u lacks its exponent, so the rows meet their masses exactly.": _updating(
        _exact, _damped
    ),
    "Your update of v lacks its exponent, so the columns meet their masses exactly.": _updating(
        _damped, _exact
    ),
    "Your exponent applies to the sum alone. It belongs on the whole ratio, "
    "mass included.": _updating(_damping_the_sums, _damping_the_sums),
    "Your exponent is rho / (rho + 1). The entropy's weight "
    "is reg, not 1.": lambda cost, rows, columns, reg, rho: unbalanced_plan(
        cost, rows, columns, reg, rho * reg
    ),
    "Your G has the wrong sign in its exponent: a costly route must get a "
    "small weight.": lambda cost, rows, columns, reg, rho: unbalanced_plan(
        -cost, rows, columns, reg, rho
    ),
    "Your G leaves out reg. It is exp(-cost / reg).": lambda cost, rows, columns, reg, rho: (
        unbalanced_plan(cost * reg, rows, columns, reg, rho)
    ),
    "You add the masses where their logarithms belong.": lambda cost, rows, columns, reg, rho: (
        unbalanced_plan(cost, np.exp(rows), np.exp(columns), reg, rho)
    ),
    "You return the logarithm of the plan.": lambda cost, rows, columns, reg, rho: np.log(
        unbalanced_plan(cost, rows, columns, reg, rho)
    ),
}
BALANCED: dict[str, Function] = {
    "Your plan meets all the masses exactly, so rho plays no part in it.": _balanced,
}
