"""The questions that build a sweep of the sampler."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, logsumexp

from autograder.questions import Check, Function, Question
from latent.arrays import Array, Counts
from latent.gibbs import steps

from . import distributions, probes

Rng = np.random.Generator


def _seed(rng: Rng) -> dict[str, Any]:
    return {"seed": rng.integers(2**31)}


def _model(rng: Rng, lengths: tuple[int, ...] = (4, 9, 6, 12, 3)) -> dict[str, Any]:
    return {
        "counts": sparse.csr_array(rng.multinomial(lengths, rng.dirichlet(np.ones(7)))),
        "log_weights": np.log(rng.permutation([0.1, 0.3, 0.6])),
        "log_components": np.log(rng.dirichlet(np.ones(7), size=3)),
    }


def _classes(rng: Rng, sizes: tuple[int, ...] = (4, 2, 5, 1)) -> dict[str, Any]:
    classes = rng.permutation(np.repeat(range(len(sizes)), sizes))
    counts = sparse.csr_array(rng.poisson(1.2, size=(len(classes), 7)))
    return {"counts": counts, "classes": classes, "n_components": len(sizes)}


def _two_documents(rng: Rng, impossible: bool = False) -> dict[str, Any]:
    scores = np.array([[0.7, 2.0, 0.0, 1.2], [2.0, 0.0, 1.2, 0.7]]) + rng.uniform(0, 0.2, (2, 4))
    if impossible:
        scores[[0, 1], [0, 3]] -= 5000
    return {"log_probabilities": log_softmax(scores, axis=1), **_seed(rng)}


def _certain_documents(rng: Rng) -> dict[str, Any]:
    return {"log_probabilities": 5000.0 * (np.eye(7)[rng.permutation(7)[:5]] - 1), **_seed(rng)}


def _concentration(rng: Rng, rows: Any, copies: int = 40) -> dict[str, Any]:
    concentration = np.array(rows) * rng.uniform(0.95, 1.05)
    return {"concentration": concentration, "copies": copies, **_seed(rng)}


def _totals(rng: Rng, sizes: list[int], alpha: float, beta: float) -> dict[str, Any]:
    order = rng.permutation(len(sizes))
    totals = np.array([[1, 1, 4], [7, 1, 2], [1, 3, 1], [2, 9, 5]]) * np.sign(sizes)[:, None]
    priors = {"alpha": alpha * rng.uniform(0.95, 1.05), "beta": beta * rng.uniform(0.95, 1.05)}
    return {"sizes": np.array(sizes)[order], "totals": totals[order], **priors, **_seed(rng)}


def _state(rng: Rng, classes: list[int], alpha: float, beta: float, repeats: int) -> dict[str, Any]:
    return {
        "counts": sparse.csr_array(np.repeat([[5, 1], [1, 4]], len(classes) // 2, axis=0)),
        "classes": np.array(classes),
        "alpha": alpha * rng.uniform(0.95, 1.05),
        "beta": beta * rng.uniform(0.95, 1.05),
        "repeats": repeats,
        **_seed(rng),
    }


def _twelve_classes(rng: Rng) -> dict[str, Any]:
    classes = rng.permutation(12)[[0] * 19 + [*range(1, 12)]]
    counts = sparse.csr_array(np.tile([1, 0], (len(classes), 1)))
    return {"counts": counts, "classes": classes, "alpha": 1.0, "beta": 1e6, **_seed(rng)}


def _long_documents(rng: Rng) -> dict[str, Any]:
    """Each class has its own word, so the one document that starts in another's class must move."""
    words = np.tile(rng.permutation(3), 3)
    counts = sparse.csr_array(np.eye(3, dtype=int)[words] * rng.integers(800, 900, size=(9, 1)))
    classes = np.append(words[:-1], words[0])
    return {"counts": counts, "classes": classes, **_seed(rng)}


def _scoring(score: Callable[[Array, Array, Array], Array]) -> Function:
    """An answer that normalises the wrong scores, which `score` makes of dense counts."""
    return lambda counts, *logs: log_softmax(score(counts.toarray(), *logs), axis=1)


def _normalising(normalise: Callable[[Array], Array]) -> Function:
    """An answer that has the right scores, and normalises them in this way."""
    return lambda *model: normalise(steps.class_log_scores(*model))


def _totalling(change: Callable[[Array, Array], tuple[Array, Array]]) -> Function:
    """An answer that makes this change to the right sizes and totals."""
    return lambda *state: change(*steps.class_totals(*state))


def _last_document(counts: Counts, classes: Array, n_components: int) -> tuple[Array, Array]:
    totals = np.zeros((n_components, counts.shape[1]))
    totals[classes] = counts.toarray()
    return np.bincount(classes, minlength=n_components), totals


_large = partial(
    Check,
    "a large corpus",
    _seed,
    weight=3,
    megabytes=9,
    hint="Keep the counts sparse: no step needs an array of N x V numbers.",
    symptoms=["memory"],
    draws=1,
)
_probabilities = partial(Check, rtol=1e-4, atol=1e-4)
_pairs = partial(
    Check,
    probe=probes.many_class_draws,
    compare=probes.same_pairs,
    truth=distributions.pairs_of_classes,
    draws=1,
)
_dirichlet = partial(
    Check,
    probe=probes.many_dirichlet_draws,
    compare=probes.same_dirichlet,
    truth=distributions.dirichlet,
    draws=1,
)
_parameters = partial(
    Check,
    probe=probes.many_parameter_draws,
    compare=[probes.same_dirichlet, probes.same_dirichlet],
    truth=distributions.parameters,
    draws=1,
)
_sweeps = partial(
    Check, probe=probes.many_sweeps, compare=probes.same_sweeps, truth=distributions.sweep, draws=1
)

CLASS_LOG_PROBABILITIES = Question(
    "class_log_probabilities",
    reference=steps.class_log_probabilities,
    keeps_arguments=True,
    examples=[
        {
            "counts": sparse.csr_array([[1, 0], [0, 2], [1, 1]]),
            "log_weights": np.log([0.25, 0.75]),
            "log_components": np.log([[0.6, 0.4], [0.2, 0.8]]),
        }
    ],
    checks=[
        _probabilities("ordinary documents", _model, weight=4),
        _probabilities(
            "a document with no tokens",
            partial(_model, lengths=(5, 0, 8, 0)),
            hint="With no tokens to go by, a document's class probabilities are the weights pi.",
            symptoms=["nan", "values", "shape"],
        ),
        _probabilities(
            "very long documents",
            partial(_model, lengths=(50_000, 3000)),
            weight=2,
            hint="A long document's log-probabilities are far below -745, where exp gives 0 and "
            "a floor distorts them. Stay in log space, in double precision.",
            symptoms=["nan", "values"],
        ),
        _large(probe=probes.on_large_counts, rtol=1e-4, atol=1e-4),
    ],
    mistakes={
        "The class weights are missing from your probabilities.": (
            _scoring(lambda X, log_pi, log_mu: X @ log_mu.T)
        ),
        "You add the weights pi, not their logarithms.": (
            _scoring(lambda X, log_pi, log_mu: X @ log_mu.T + np.exp(log_pi))
        ),
        "You subtract the logarithms of the weights, and should add them.": (
            _scoring(lambda X, log_pi, log_mu: X @ log_mu.T - log_pi)
        ),
        "You multiply by log pi. A product of probabilities is a sum of their logarithms.": (
            _scoring(lambda X, log_pi, log_mu: X @ log_mu.T * log_pi)
        ),
        "You count the class weight once for each token, not once for the document.": (
            _scoring(lambda X, log_pi, log_mu: X @ (log_mu.T + log_pi))
        ),
        "You multiply the counts by mu, not by log mu.": (
            _scoring(lambda X, log_pi, log_mu: X @ np.exp(log_mu.T) + log_pi)
        ),
        "You take the logarithm of a sum over words. You need the sum of their logarithms.": (
            _scoring(lambda X, log_pi, log_mu: np.log(X @ np.exp(log_mu.T)) + log_pi)
        ),
        "You count each word once, however often the document uses it.": (
            _scoring(lambda X, log_pi, log_mu: (X > 0) @ log_mu.T + log_pi)
        ),
        "You divide the counts by the document's length. Every token is evidence.": (
            _scoring(lambda X, log_pi, log_mu: X / X.sum(1)[:, None].clip(1) @ log_mu.T + log_pi)
        ),
        "You add the weights after normalising, so the probabilities no longer sum to one.": (
            lambda X, log_pi, log_mu: log_softmax(X @ log_mu.T, axis=1) + log_pi
        ),
        "Your rows are not normalised: their probabilities do not sum to one.": (
            steps.class_log_scores
        ),
        "You normalise over documents, not over classes.": (
            _normalising(partial(log_softmax, axis=0))
        ),
        "You normalise the whole table at once, not each row: name the axis.": (
            _normalising(log_softmax)
        ),
        "You subtract each row's largest score, but not the logarithm of the row's sum.": (
            _normalising(lambda scores: scores - scores.max(axis=1, keepdims=True))
        ),
        "You divide by the logarithm of the row's sum. In log space, subtract it.": (
            _normalising(lambda scores: scores / logsumexp(scores, axis=1, keepdims=True))
        ),
        "You subtract the sum of the logarithms, not the logarithm of the sum.": (
            _normalising(lambda scores: scores - scores.sum(axis=1, keepdims=True))
        ),
        "You return probabilities, but the question asks for their logarithms.": (
            lambda *model: np.exp(steps.class_log_probabilities(*model))
        ),
    },
)

DRAW_CLASSES = Question(
    "draw_classes",
    reference=steps.sample_classes,
    keeps_arguments=True,
    examples=[{"log_probabilities": np.log([[0.2, 0.8], [0.6, 0.4]]), "seed": 0}],
    checks=[
        _pairs("the classes' joint distribution", _two_documents, weight=7),
        _pairs(
            "classes that are all but impossible",
            partial(_two_documents, impossible=True),
            weight=2,
        ),
        Check(
            "certain classes, as integers",
            _certain_documents,
            probe=probes.with_generator,
            compare=probes.same_integers,
            edge=True,
        ),
    ],
)

CLASS_TOTALS = Question(
    "class_totals",
    reference=steps.class_totals,
    parts={"sizes": 1, "totals": 2},
    keeps_arguments=True,
    examples=[
        {
            "counts": sparse.csr_array([[1, 0, 2], [0, 3, 0], [4, 0, 1]]),
            "classes": np.array([0, 1, 0]),
            "n_components": 2,
        }
    ],
    checks=[
        Check(
            "every class in use",
            _classes,
            weight=4,
            mistakes={
                "You average the counts of a class's documents, and should add them up.": (
                    _totalling(lambda sizes, totals: (sizes, totals / sizes[:, None]))
                )
            },
        ),
        Check(
            "empty classes",
            partial(_classes, sizes=(4, 0, 8, 0)),
            weight=2,
            hint="A class with no documents still has its place in both results, and its counts "
            "are 0. There are `n_components` classes.",
            symptoms=["shape", "nan", "values", "IndexError", "ValueError"],
        ),
        Check("dense results", _classes, compare=[probes.same_and_dense] * 2, draws=1, edge=True),
        _large(probe=probes.on_large_classes),
    ],
    mistakes={
        "You count the documents that hold a word, not its tokens.": (
            lambda counts, *rest: steps.class_totals(counts.sign(), *rest)
        ),
        "A class's size is its number of documents, not of tokens.": (
            _totalling(lambda sizes, totals: (totals.sum(axis=1), totals))
        ),
        "Each class gets the counts of its last document only. `=` overwrites, and so does "
        "`totals[classes] += ...` with repeated indices.": _last_document,
    },
)

DRAW_LOG_DIRICHLET = Question(
    "draw_log_dirichlet",
    reference=steps.draw_log_dirichlet,
    keeps_arguments=True,
    examples=[{"concentration": np.array([[0.5, 1, 3], [2, 2, 4]]), "copies": 40, "seed": 0}],
    checks=[
        _dirichlet(
            "a table of ordinary concentrations",
            partial(_concentration, rows=[[0.2, 0.5, 1.2, 2, 4], [0.2, 3, 0.6, 0.4, 1.5]]),
            weight=3,
        ),
        _dirichlet(
            "a single vector",
            partial(_concentration, rows=[0.3, 1, 4], copies=1),
            weight=2,
            hint="Your function works for a table (K, V), but not for a vector (V,). The last "
            "axis of either is axis -1.",
            symptoms=["shape", "form", "IndexError", "ValueError", "TypeError"],
        ),
        # This is what the question teaches, and so it is no edge case.
        _dirichlet(
            "tiny concentrations",
            partial(_concentration, rows=[[0.001, 0.001, 0.001, 0.8, 2], [0.001] * 5]),
            weight=5,
            hint="With a tiny concentration, a gamma draw or a power of u rounds to 0, and a "
            "floor distorts it. Work with their logarithms from start to end.",
            symptoms=["nan", "values"],
            edge=False,
        ),
    ],
)

DRAW_PARAMETERS = Question(
    "draw_parameters",
    reference=steps.sample_parameters,
    parts={"log_weights": 2, "log_components": 3},
    keeps_arguments=True,
    checks=[
        _parameters(
            "the distributions of pi and mu",
            partial(_totals, sizes=[1, 2, 1, 5], alpha=0.45, beta=2.6),
            weight=7,
        ),
        _parameters(
            "an empty class",
            partial(_totals, sizes=[0, 2, 1, 5], alpha=2.6, beta=0.45),
            weight=3,
            hint="An empty class keeps its place, and its concentration is the prior alone.",
            symptoms=["nan", "shape", "form"],
        ),
    ],
    stand_ins={"draw_log_dirichlet": probes.library_dirichlet},
)

GIBBS_SWEEP = Question(
    "gibbs_sweep",
    reference=steps.gibbs_sweep,
    seconds=15,
    keeps_arguments=True,
    checks=[
        _sweeps(
            "a sweep from two unequal classes",
            partial(_state, classes=[0] * 9 + [1], alpha=0.6, beta=5, repeats=2500),
            weight=5,
        ),
        _sweeps(
            "a sweep from one full class and one empty one",
            partial(_state, classes=[0] * 10, alpha=8, beta=0.5, repeats=600),
            weight=3,
            hint="There are `n_components` classes, even if some of them have no documents.",
            symptoms=["IndexError"],
        ),
        Check(
            "a sweep with twelve classes",
            _twelve_classes,
            weight=2,
            probe=probes.first_two_classes,
            compare=probes.same_pairs,
            truth=distributions.urn,
            draws=1,
        ),
        Check(
            "a sweep of very long documents",
            _long_documents,
            probe=probes.one_sweep,
            hint="These documents' probabilities are far too small to hold. Stay in log space, "
            "and subtract each row's largest score before you exponentiate.",
            symptoms=["nan", "ValueError"],
            draws=1,
        ),
    ],
    stand_ins={"draw_log_dirichlet": probes.library_dirichlet},
)

QUESTIONS = [
    CLASS_LOG_PROBABILITIES,
    DRAW_CLASSES,
    CLASS_TOTALS,
    DRAW_LOG_DIRICHLET,
    DRAW_PARAMETERS,
    GIBBS_SWEEP,
]
