"""Draws of each question's arguments, in the order of its signature."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from latent.alignment.transport import sinkhorn

from .probes import with_toy_pass

Inputs = dict[str, Any]


def two_sets_of_topics(rng: Generator, zeros: bool = False) -> Inputs:
    """Three and four topics. With `zeros`, some words are absent from one set or from both."""
    topics = rng.dirichlet(np.ones(8), 7)
    if zeros:
        topics[:, 0] = topics[:3, 1:3] = topics[2:5, 5:] = 0
        topics /= topics.sum(axis=1, keepdims=True)
    return {"first": topics[:3], "second": topics[3:]}


def masses(rng: Generator, n_rows: int = 3, n_columns: int = 4) -> Inputs:
    """Row and column masses with equal totals."""
    rows, columns = (20 * rng.dirichlet(np.full(size, 5)) for size in (n_rows, n_columns))
    return {"row_masses": rows, "column_masses": columns}


def plan_and_masses(rng: Generator, shape: tuple[int, int] = (3, 4)) -> Inputs:
    """A plan that is safe to exponentiate, and its masses."""
    return {"log_plan": -rng.uniform(1, 5, shape), **masses(rng, *shape)}


def some_tiny_entries(rng: Generator) -> Inputs:
    """One entry of each row underflows, and every sum survives."""
    drawn = plan_and_masses(rng)
    drawn["log_plan"][range(3), rng.permutation(4)[:3]] -= 3000
    return drawn


def only_tiny_entries(rng: Generator) -> Inputs:
    """Rows and columns lie so far apart that no single shift saves them all."""
    drawn = plan_and_masses(rng)
    drawn["log_plan"] -= np.add.outer(2000 * rng.permutation(3), 1500 * rng.permutation(4)) + 1400
    return drawn


def transport_problem(rng: Generator, empty_rows: int = 0, empty_columns: int = 0) -> Inputs:
    """A problem with its own tolerance, and perhaps masses of 0."""
    rows, columns = masses(rng, 3, 8).values()
    # Masses on both sides of 1 tell a test for 0 from a test for being small.
    rows[-1], columns[-1] = 0.2, 0.2
    rows[0] += max(columns.sum() - rows.sum(), 0)
    columns[1] += max(rows.sum() - columns.sum(), 0)
    rows = np.insert(rows, np.arange(empty_rows) + 1, 0)
    columns = np.insert(columns, 3 * np.arange(empty_columns), 0)
    cost = rng.random((len(rows), len(columns)))
    reg, tol = rng.uniform(0.05, 0.2), 10 ** rng.uniform(-3.5, -2.5)
    return {"cost": cost, "row_masses": rows, "column_masses": columns, "reg": reg, "tol": tol}


def with_passes_needed(rng: Generator) -> Inputs:
    """A problem, and the number of toy passes that solve it."""
    drawn = transport_problem(rng)
    return drawn | {"needed": with_toy_pass(sinkhorn, **drawn)[1]}


def two_models(
    rng: Generator,
    sizes: tuple[list[float], list[float]] = ([2, 3, 4], [1, 2, 3, 4]),
    **reg: float,
) -> Inputs:
    """Models whose topics have masses about in proportion to `sizes`."""
    gammas = [rng.dirichlet(size, 25) for size in sizes]
    betas = [rng.dirichlet(np.ones(12), len(size)) for size in sizes]
    return {"gammas": gammas, "betas": betas, **reg}


def models_with_unused_words(rng: Generator) -> Inputs:
    """Each model gives probability 0 to a word of the other."""
    drawn = two_models(rng, reg=0.2)
    first, second = drawn["betas"]
    return drawn | {"betas": [np.insert(first, 0, 0, axis=1), np.insert(second, 5, 0, axis=1)]}


def distant_models(rng: Generator) -> Inputs:
    """Models that share few words, under a reg so small that exp(-cost / reg) underflows."""
    # No group of rows has nearly the mass of a group of columns, so plain passes converge soon.
    drawn = two_models(rng, ([5, 15], [2, 8, 10]), reg=5e-4)
    first, second = (np.pad(beta, [(0, 0), (0, 2)]) * 0.4 for beta in drawn["betas"])
    first[:, -1] = second[:, -2] = 0.6
    return drawn | {"betas": [first, second]}


def neighbouring_weights(rng: Generator, sizes: tuple[int, ...] = (14, 18, 16, 20)) -> Inputs:
    """The weights between models with `sizes` topics."""
    # Columns of very different mass make the forward and backward weights disagree.
    shapes = pairwise(sizes)
    return {"weights": [rng.exponential(size=s) * rng.lognormal(size=s[1]) for s in shapes]}


def weights_with_an_empty_topic(rng: Generator) -> Inputs:
    """Two topics of the last model have no mass, and one before them is close to no topic."""
    drawn = neighbouring_weights(rng)
    table = drawn["weights"][-1]
    # Any backward weight given to an empty column is enough to draw this thin, flat row to it.
    table[0] = 1e-3 * rng.uniform(1, 1.1, table.shape[1])
    table[:, [0, rng.integers(2, 19)]] = 0
    return drawn


def unbalanced_problem(
    rng: Generator, reg: float = 0.1, rho: float = 0.5, cheapest: float = 0, growth: float = 1
) -> Inputs:
    """A transport problem whose columns have `growth` times the mass of its rows."""
    drawn = masses(rng)
    drawn["column_masses"] *= growth
    return {"cost": rng.uniform(cheapest, 1, (3, 4)), **drawn, "reg": reg, "rho": rho}


def slow_problem(rng: Generator) -> Inputs:
    """A problem with a high price, beside a far-off pair of topics that is settled at once."""
    drawn = unbalanced_problem(rng, reg=0.05, rho=5.0, growth=3)
    cost = np.pad(drawn["cost"], (0, 1), constant_values=20)
    cost[-1, -1] = 0
    longer = {name: np.append(drawn[name], 1) for name in ("row_masses", "column_masses")}
    return drawn | longer | {"cost": cost}
