"""Entropic optimal transport between two small sets of masses."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from latent.alignment.steps import newton_pass
from latent.arrays import Array


class NotConvergedError(RuntimeError):
    """The plan's columns do not add up to their masses, so there is no plan to return."""


def transport_plan(
    cost: ArrayLike, row_masses: ArrayLike, column_masses: ArrayLike, reg: float = 0.1,
    *, tol: float = 1e-10, max_iter: int = 1000,
) -> Array:  # fmt: skip
    """Return the plan W that minimises sum W C + reg sum W (log W - 1) and has the given sums.

    Sinkhorn's algorithm runs on log W, so any positive `reg` works. A Newton step follows each
    pass, since the passes alone need thousands of iterations when topics nearly match.

    Parameters
    ----------
    cost : array (K, L)
        The cost C of moving a unit of mass from each row to each column.
    row_masses, column_masses : arrays (K,) and (L,)
        The sums of W, with equal totals. A mass of 0 gets a row or column of zeros.
    reg : float
        The weight of the entropy. A larger one blurs the plan more.
    tol : float
        The most that the column sums may be off, in all, as a fraction of the total mass.
    max_iter : int
        The most passes at each value of the regularisation, on the way down to `reg`.

    Raises
    ------
    NotConvergedError
        If `max_iter` passes do not reach `tol`.
    """
    cost, rows, columns = (np.asarray(part, float) for part in (cost, row_masses, column_masses))
    if rows.ndim != 1 or columns.ndim != 1 or cost.shape != rows.shape + columns.shape:
        raise ValueError(
            f"The cost has shape {cost.shape}, and the masses {rows.shape} and {columns.shape}. "
            "Give one mass for each row of the cost, and one for each column."
        )
    if not np.isfinite(cost).all():
        raise ValueError("The cost holds NaN or infinity. Forbid a move with a large finite cost.")
    if not (0 < rows.sum() < math.inf and (rows >= 0).all() and (columns >= 0).all()):
        raise ValueError("The masses must be finite and not negative, and some must be positive.")
    if not math.isclose(rows.sum(), columns.sum(), rel_tol=1e-6):
        raise ValueError(
            f"The rows' masses add up to {rows.sum():.8g} and the columns' to "
            f"{columns.sum():.8g}. Transport keeps the total: scale one side to match the other."
        )
    if not (isinstance(reg, Real) and 0 < reg < math.inf):
        raise ValueError(f"reg must be a positive number, such as 0.1, not {reg!r}.")
    columns = columns * (rows.sum() / columns.sum())  # The totals may differ by rounding.

    # A blurred plan is quick to find, and its square is a good start for half the regularisation.
    spread = cost - cost.min()
    halvings = math.ceil(math.log2(max(spread.max() / reg / 16, 1)))
    plan, _ = sinkhorn(spread, rows, columns, reg * 2**halvings, newton_pass, tol, max_iter)
    for _ in range(halvings):
        plan, _ = sinkhorn(-np.log(plan + 1e-300), rows, columns, 1 / 2, newton_pass, tol, max_iter)
    return plan


def sinkhorn(
    cost: Array, row_masses: Array, column_masses: Array, reg: float,
    one_pass: Callable[[Array, Array, Array], Array], tol: float, max_iter: int,
) -> tuple[Array, int]:  # fmt: skip
    """Repeat `one_pass` on log W = -cost / reg until the columns fit; return W and the passes."""
    # A mass of 0 has no logarithm, and no say in the rest of the plan.
    used = np.outer(row_masses > 0, column_masses > 0)
    rows, columns = row_masses[row_masses > 0], column_masses[column_masses > 0]
    plan, log_plan = np.zeros(cost.shape), -cost[used].reshape(len(rows), -1) / reg
    for n_passes in range(1, max_iter + 1):
        log_plan = one_pass(log_plan, rows, columns)
        plan[used] = np.exp(log_plan).ravel()
        if np.abs(plan.sum(axis=0) - column_masses).sum() <= tol * columns.sum():
            return plan, n_passes
    raise NotConvergedError(
        f"After max_iter={max_iter} passes the plan's columns are still off by more than "
        f"tol={tol:g} of the total mass. Raise reg, max_iter or tol."
    )


def unbalanced_plan(
    cost: Array, row_masses: Array, column_masses: Array, reg: float, rho: float
) -> Array:
    """Return the plan (K, L) that pays `rho` times a KL divergence for missing positive masses."""
    power, log_kernel = rho / (rho + reg), -cost / reg
    log_u, change = np.zeros((len(cost), 1)), np.inf
    while change > 1e-9:
        log_v = power * (np.log(column_masses) - np.logaddexp.reduce(log_kernel + log_u, axis=0))
        updated = power * (np.log(row_masses) - np.logaddexp.reduce(log_kernel + log_v, axis=1))
        log_u, change = updated[:, None], np.abs(updated - log_u[:, 0]).max()
    return np.exp(log_u + log_kernel + log_v)
