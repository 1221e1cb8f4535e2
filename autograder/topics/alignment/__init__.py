"""The assignment on topic alignment."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from autograder.questions import Assignment, Check, Question
from latent.alignment import steps, transport_weights
from latent.alignment.paths import neighbour_paths
from latent.alignment.transport import sinkhorn, unbalanced_plan

from . import mistakes, probes
from .corpus import write_data

Inputs = dict[str, Any]
LIBRARIES = ["ot", "scipy.spatial.distance"]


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
    return {"rows": rows, "columns": columns}


def pass_inputs(rng: Generator, depth: float, shape: tuple[int, int] = (3, 4)) -> Inputs:
    """A plan whose logarithms reach down to `-depth`, and its masses."""
    return {"log_plan": -depth * rng.uniform(0.3, 1, shape), **masses(rng, *shape)}


def loop_inputs(rng: Generator, empty_topics: bool = False) -> Inputs:
    """A transport problem with its own tolerance, and perhaps masses of 0."""
    rows, columns = masses(rng).values()
    if empty_topics:
        rows, columns = np.insert(rows, 1, 0), np.insert(columns, [0, 3], 0)
    cost = rng.random((len(rows), len(columns)))
    reg, tol = rng.uniform(0.05, 0.2), 10 ** rng.uniform(-4, -2)
    return {"cost": cost, "rows": rows, "columns": columns, "reg": reg, "tol": tol}


def two_models(
    rng: Generator,
    sizes: tuple[list[float], list[float]] = ([2, 3, 4], [1, 2, 3, 4]),
    reg: float = 0.2,
) -> Inputs:
    """Models whose topics have masses about in proportion to `sizes`."""
    gammas = [rng.dirichlet(size, 25) for size in sizes]
    betas = [rng.dirichlet(np.ones(12), len(size)) for size in sizes]
    return {"gammas": gammas, "betas": betas, "reg": reg}


def distant_models(rng: Generator) -> Inputs:
    """Models that share few words, under a reg so small that exp(-cost / reg) underflows."""
    # No group of rows has nearly the mass of a group of columns, so plain passes converge soon.
    inputs = two_models(rng, ([5, 15], [2, 8, 10]), reg=5e-4)
    first, second = (np.pad(beta, [(0, 0), (0, 2)]) * 0.4 for beta in inputs["betas"])
    first[:, -1] = second[:, -2] = 0.6
    return inputs | {"betas": [first, second]}


def neighbouring_weights(rng: Generator, empty_topic: bool = False) -> Inputs:
    """The weights between four models, of 8 to 14 topics."""
    # Columns of very different mass make the forward and backward weights disagree.
    shapes = pairwise([8, 10, 12, 14])
    weights = [rng.exponential(size=shape) * rng.lognormal(size=shape[1]) for shape in shapes]
    if empty_topic:
        weights[-1][:, rng.integers(14)] = 0
    return {"weights": weights}


def unbalanced_inputs(
    rng: Generator, reg: float = 0.1, rho: float = 0.5, cheapest: float = 0, growth: float = 1
) -> Inputs:
    """A transport problem whose columns have `growth` times the mass of its rows."""
    rows, columns = masses(rng).values()
    cost = rng.uniform(cheapest, 1, (3, 4))
    return {"cost": cost, "rows": rows, "columns": growth * columns, "reg": reg, "rho": rho}


iterated = partial(Check, rtol=1e-4, atol=1e-5)

ASSIGNMENT = Assignment(
    probes=probes,
    write_data=write_data,
    questions=[
        Question(
            "jensen_shannon",
            steps.jensen_shannon,
            [
                Check("ordinary topics", two_sets_of_topics),
                Check(
                    "words of probability 0",
                    partial(two_sets_of_topics, zeros=True),
                    atol=1e-7,
                    hint="Count 0 log 0 as 0, also where both topics lack a word.",
                ),
                Check(
                    "many topics and words",
                    lambda rng: {"seed": int(rng.integers(2**31))},
                    probe=probes.many_topics,
                    megabytes=32,
                    hint="An array of shape (K, L, V) is too large. Take one topic at a time.",
                    draws=1,
                ),
            ],
            mistakes.JENSEN_SHANNON,
            banned=LIBRARIES,
        ),
        Question(
            "topic_masses",
            steps.topic_masses,
            [Check("ordinary shares", lambda rng: {"shares": rng.dirichlet(np.ones(4), 9)})],
            mistakes.TOPIC_MASSES,
        ),
        Question(
            "sinkhorn_pass",
            steps.sinkhorn_pass,
            [
                Check(
                    "an ordinary plan",
                    partial(pass_inputs, depth=5),
                    hint="To scale a column, add the log of its mass and subtract its log-sum-exp.",
                ),
                Check("a square plan", partial(pass_inputs, depth=5, shape=(4, 4))),
                Check(
                    "logarithms far below zero",
                    partial(pass_inputs, depth=10_000),
                    weight=2,
                    hint="What is exp(-3000)? Subtract each row's or column's own maximum.",
                ),
            ],
            mistakes.SINKHORN_PASS,
            banned=LIBRARIES,
        ),
        Question(
            "sinkhorn",
            sinkhorn,
            [
                Check(
                    "stops at the right pass",
                    loop_inputs,
                    probe=probes.with_toy_pass,
                    hint="Call the one_pass that you are given, and then test the column sums.",
                ),
                Check(
                    "topics with no mass",
                    partial(loop_inputs, empty_topics=True),
                    probe=probes.with_toy_pass,
                    hint="Keep each mass of 0 out of the passes, and put zeros back afterwards.",
                ),
                Check(
                    "refuses an unconverged plan",
                    loop_inputs,
                    probe=probes.at_the_limit,
                    compare=probes.same_refusals,
                ),
            ],
            mistakes.SINKHORN,
            banned=LIBRARIES,
        ),
        Question(
            "transport_weights",
            transport_weights,
            [
                iterated("ordinary models", two_models),
                iterated("a model with one topic", partial(two_models, sizes=([1], [1, 2, 3]))),
                iterated("topics with no mass", partial(two_models, sizes=([2, 0, 3], [0, 1, 2]))),
                iterated("a tiny reg", distant_models, draws=1),
                Check(
                    "log-probabilities are refused",
                    two_models,
                    probe=probes.with_logarithms,
                    compare=probes.refuses_logarithms,
                    draws=1,
                ),
            ],
            mistakes.TRANSPORT_WEIGHTS,
            banned=LIBRARIES,
        ),
        Question(
            "find_paths",
            neighbour_paths,
            [
                Check("four models", neighbouring_weights, weight=3),
                Check(
                    "a topic with no mass",
                    partial(neighbouring_weights, empty_topic=True),
                    hint="Dividing by a mass of 0 gives NaN, which argmax takes for the largest.",
                ),
            ],
            mistakes.FIND_PATHS,
        ),
        Question(
            "unbalanced_plan",
            unbalanced_plan,
            [
                iterated(
                    "equal totals",
                    unbalanced_inputs,
                    hint="Check your update against your derivation, and iterate until it settles.",
                ),
                iterated("unequal totals", partial(unbalanced_inputs, rho=0.3, growth=3)),
                iterated(
                    "a tiny reg",
                    partial(unbalanced_inputs, reg=1e-3, rho=0.12, cheapest=0.8),
                    weight=2,
                    hint="Keep log u and log v, and iterate until they settle.",
                    draws=1,
                ),
            ],
            mistakes.UNBALANCED_PLAN,
            banned=LIBRARIES,
        ),
    ],
)
