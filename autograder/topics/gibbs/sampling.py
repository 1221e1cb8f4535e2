"""The questions that build the sampler."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from autograder.questions import Check, Question
from latent.arrays import Array
from latent.gibbs import steps
from latent.gibbs.chain import run_chain

from . import distributions, probes

Rng = np.random.Generator

KEEP_SPARSE = "Keep the counts sparse: no step needs an array of N x V numbers."


def _saving_when(
    is_due: Callable[[int, int], bool],
    sweep: Callable[[Array], Array],
    classes: Array,
    n_sweeps: int,
    save: Callable[[int, Array], None],
    done: int,
) -> Array:
    """A chain that saves at the wrong times: whenever `is_due(number, done)`, and at its end."""
    for number in range(done + 1, n_sweeps + 1):
        classes = sweep(classes)
        if is_due(number, done) or number == n_sweeps:
            save(number, classes)
    return classes


def _only_tens(sweep: Any, classes: Array, n_sweeps: int, save: Any, done: int) -> Array:
    def save_tens(number: int, classes: Array) -> None:
        if number % 10 == 0:
            save(number, classes)

    return run_chain(sweep, classes, n_sweeps, save_tens, done)


def _seed(rng: Rng) -> dict[str, Any]:
    return {"seed": rng.integers(2**31)}


def _model(rng: Rng, lengths: tuple[int, ...] = (4, 9, 6, 12, 3)) -> dict[str, Any]:
    return {
        "counts": sparse.csr_array(rng.multinomial(lengths, rng.dirichlet(np.ones(7)))),
        "log_weights": np.log(rng.dirichlet([1, 3, 6])),
        "log_components": np.log(rng.dirichlet(np.ones(7), size=3)),
    }


def _classes(rng: Rng, used: tuple[int, ...] = (0, 1, 2, 3)) -> dict[str, Any]:
    counts = sparse.csr_array(rng.poisson(1.2, size=(12, 7)))
    return {"counts": counts, "classes": rng.permutation(np.resize(used, 12)), "n_components": 4}


def _two_documents(rng: Rng, certain: bool = False) -> dict[str, Any]:
    scores = rng.permuted(np.tile([0.0, 0.7, 1.2, 2.0], (2, 1)), axis=1)
    if certain:
        scores[[0, 1], [0, 3]] -= 5000
    return {"log_probabilities": log_softmax(scores, axis=1), **_seed(rng)}


def _concentration(rng: Rng, tiny: bool = False) -> dict[str, Any]:
    concentration = rng.uniform(0.4, 3, size=(2, 5))
    if tiny:
        concentration[0, :3] = concentration[1] = 0.001
    return {"concentration": concentration, **_seed(rng)}


def _totals(rng: Rng, empty: bool = False) -> dict[str, Any]:
    sizes = rng.permutation([0, 2, 5] if empty else [1, 2, 6])
    totals = rng.permuted(np.tile([1, 1, 3, 9], (3, 1)), axis=1) * (sizes > 0)[:, None]
    alpha, beta = rng.uniform([0.6, 1.5], [0.9, 2]) if empty else rng.uniform([6, 2], [8, 3])
    return {"sizes": sizes, "totals": totals, "alpha": alpha, "beta": beta, **_seed(rng)}


def _state(rng: Rng, classes: list[int], alpha: float, beta: float) -> dict[str, Any]:
    return {
        "counts": sparse.csr_array(np.repeat([[3, 1], [1, 2]], len(classes) // 2, axis=0)),
        "classes": np.array(classes),
        "alpha": alpha * rng.uniform(0.9, 1.1),
        "beta": beta * rng.uniform(0.9, 1.1),
        **_seed(rng),
    }


def _run(rng: Rng, extra: int = 0, done: int = 0) -> dict[str, Any]:
    n_sweeps = 10 * int(rng.integers(3, 6)) + extra
    return {"classes": rng.integers(500, size=4), "n_sweeps": n_sweeps, "done": done}


_large = partial(Check, "a large corpus", _seed, megabytes=9, hint=KEEP_SPARSE, draws=1)
_pairs = partial(
    Check,
    probe=probes.tally_pairs,
    compare=probes.same_distribution,
    truth=distributions.pairs_of_classes,
)
_dirichlet = partial(
    Check,
    probe=probes.many_dirichlet_draws,
    compare=probes.same_dirichlets,
    truth=distributions.dirichlet,
    draws=1,
)
_parameters = partial(_dirichlet, probe=probes.many_parameter_draws, truth=distributions.parameters)
_sweeps = partial(
    _pairs,
    probe=probes.tally_sweeps,
    truth=distributions.sweep,
    draws=1,
    hint="A sweep inherits the faults of its steps, so make 3a to 3e pass first.",
)
_runs = partial(Check, probe=probes.with_toy_sweep, compare=probes.same_run)

QUESTIONS = [
    Question(
        "class_log_probabilities",
        reference=steps.class_log_probabilities,
        checks=[
            Check("ordinary documents", _model, rtol=1e-4, atol=1e-4),
            Check(
                "an empty document and a very long one",
                partial(_model, lengths=(0, 50_000, 3000)),
                rtol=1e-4,
                atol=1e-4,
                hint="A log-probability of -2000 is finite, but its exp is 0. Stay in log space.",
            ),
            _large(probe=probes.on_large_counts, weight=2, rtol=1e-4, atol=1e-4),
        ],
        mistakes={
            "The class weights are missing from your probabilities.": (
                lambda *model: steps.class_log_probabilities(model[0], 0 * model[1], model[2])
            ),
            "Your rows are not normalised: their probabilities do not sum to one.": (
                steps.class_log_scores
            ),
            "You normalise over documents, not over classes.": (
                lambda *model: log_softmax(steps.class_log_scores(*model), axis=0)
            ),
            "You return probabilities, but the question asks for their logarithms.": (
                lambda *model: np.exp(steps.class_log_probabilities(*model))
            ),
        },
    ),
    Question(
        "draw_classes",
        reference=steps.sample_classes,
        checks=[
            _pairs(
                "the classes' joint distribution",
                _two_documents,
                hint="Draw 10,000 copies of one row, and compare the classes' shares with its exp.",
            ),
            _pairs("classes that are all but impossible", partial(_two_documents, certain=True)),
        ],
    ),
    Question(
        "class_totals",
        reference=steps.class_totals,
        checks=[
            Check("every class in use", _classes),
            Check(
                "empty classes",
                partial(_classes, used=(0, 2, 2)),
                hint="A class with no documents still has its place in both results.",
            ),
            _large(probe=probes.on_large_classes, weight=3),
        ],
        mistakes={
            "You count the documents that hold a word, not its tokens.": (
                lambda counts, *rest: steps.class_totals(counts.sign(), *rest)
            ),
            "A class's size is its number of documents, not of tokens.": (
                lambda *state: ((totals := steps.class_totals(*state)[1]).sum(axis=1), totals)
            ),
        },
    ),
    Question(
        "draw_log_dirichlet",
        reference=steps.draw_log_dirichlet,
        checks=[
            _dirichlet(
                "ordinary concentrations",
                _concentration,
                hint="Every entry of every row needs its own h and its own u.",
            ),
            _dirichlet(
                "tiny concentrations",
                partial(_concentration, tiny=True),
                weight=3,
                hint="A tiny gamma draw rounds to 0, and a floor distorts it. Draw its logarithm, "
                "with a new h and a new u for every entry.",
            ),
        ],
    ),
    Question(
        "draw_parameters",
        reference=steps.sample_parameters,
        checks=[
            _parameters("the distributions of pi and mu", _totals),
            _parameters(
                "an empty class",
                partial(_totals, empty=True),
                hint="Nothing is known about an empty class but its prior.",
            ),
        ],
        stand_ins={"draw_log_dirichlet": probes.library_dirichlet},
    ),
    Question(
        "run_chain",
        reference=run_chain,
        checks=[
            _runs("a whole number of tens", _run),
            _runs("a last sweep between checkpoints", partial(_run, extra=4)),
            _runs("a resumed run", partial(_run, done=13), weight=2),
        ],
        mistakes={
            "You do not save after the last sweep, unless its number is a multiple of ten.": (
                _only_tens
            ),
            "You save after every sweep, not after every tenth.": (
                partial(_saving_when, lambda number, done: True)
            ),
            "You count the tens from `done`. Save when the sweep's own number is a multiple.": (
                partial(_saving_when, lambda number, done: (number - done) % 10 == 0)
            ),
            "You ignore `done`, so a resumed run repeats sweeps.": (
                lambda step, start, n_sweeps, save, _: run_chain(step, start, n_sweeps, save, 0)
            ),
        },
    ),
    Question(
        "gibbs_sweep",
        reference=steps.gibbs_sweep,
        checks=[
            _sweeps(
                "a sweep from two unequal classes",
                partial(_state, classes=[0, 0, 0, 0, 0, 0, 0, 0, 0, 1], alpha=4, beta=4),
            ),
            _sweeps(
                "a sweep from one full class and one empty one",
                partial(_state, classes=[0] * 10, alpha=8, beta=0.5),
            ),
        ],
    ),
]
