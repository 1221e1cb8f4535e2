"""The assignment on topic alignment. Each question's weights are percentages.

Its notebook does not forbid changing an argument, so no question does.
"""

from functools import partial

import numpy as np

from autograder.questions import Assignment, Check, Question, hard
from latent.alignment import steps, transport_weights
from latent.alignment.paths import neighbour_paths
from latent.alignment.transport import sinkhorn, unbalanced_plan

from . import inputs, mistakes, probes, unbalanced_mistakes
from .corpus import write_data

LIBRARIES = ["ot", "scipy.spatial.distance"]
TINY_MASSES = {"row_masses": np.array([2.0, 4]), "column_masses": np.array([2.0, 4])}
TINY_PROBLEM = {"cost": 1 - np.eye(2), **TINY_MASSES, "reg": 1.0}

JENSEN_SHANNON = Question(
    "jensen_shannon",
    steps.jensen_shannon,
    [
        Check("ordinary topics", inputs.two_sets_of_topics, 50),
        hard(
            steps.jensen_shannon,
            "words of probability 0",
            partial(inputs.two_sets_of_topics, zeros=True),
            "Count 0 log 0 as 0, also where both topics lack a word.",
            25,
            atol=1e-7,
            symptoms=["nan", "ValueError", "ZeroDivisionError"],
            mistakes=mistakes.WITH_ZEROS,
        ),
        hard(
            steps.jensen_shannon,
            "many topics and words",
            lambda rng: {"seed": int(rng.integers(2**31))},
            "One array of shape (K, L, V) takes twice the limit. Take one topic at a time.",
            25,
            probe=probes.many_topics,
            megabytes=32,
            draws=1,
        ),
    ],
    mistakes.JENSEN_SHANNON,
    banned=LIBRARIES,
    examples=[{"first": np.array([[0.5, 0.5]]), "second": np.array([[0.5, 0.5], [0.25, 0.75]])}],
)

TOPIC_MASSES = Question(
    "topic_masses",
    steps.topic_masses,
    [Check("ordinary shares", lambda rng: {"shares": rng.dirichlet(np.ones(4), 9)})],
    mistakes.TOPIC_MASSES,
    examples=[{"shares": np.array([[0.5, 0.5], [0.25, 0.75], [1, 0]])}],
)

SINKHORN_PASS = Question(
    "sinkhorn_pass",
    steps.sinkhorn_pass,
    [
        Check("an ordinary plan", inputs.plan_and_masses, 50),
        Check("a square plan", partial(inputs.plan_and_masses, shape=(4, 4)), 20),
        hard(
            steps.sinkhorn_pass,
            "some logarithms far below zero",
            inputs.some_tiny_entries,
            "Some entries here are near -3000. What is exp(-3000)? Their logarithms must survive.",
            15,
            symptoms=["nan", "values"],
            mistakes=mistakes.WITH_TINY_ENTRIES,
        ),
        hard(
            steps.sinkhorn_pass,
            "all logarithms far below zero",
            inputs.only_tiny_entries,
            "Here whole rows and columns underflow, and no single shift saves them all. "
            "Each sum needs a log-sum-exp with its own maximum.",
            15,
            symptoms=["nan", "values"],
        ),
    ],
    mistakes.SINKHORN_PASS,
    banned=LIBRARIES,
    examples=[{"log_plan": np.log([[1, 6], [1, 2]]), **TINY_MASSES}],
)


def without_mass(label: str, empty_rows: int = 0, empty_columns: int = 0) -> Check:
    """A check of the loop on a problem in which some topics have a mass of 0."""
    return hard(
        sinkhorn,
        label,
        partial(inputs.transport_problem, empty_rows=empty_rows, empty_columns=empty_columns),
        "Keep each row or column with a mass of 0 out of the passes, and put zeros in its place "
        "afterwards.",
        8,
        probe=probes.with_toy_pass,
        symptoms=["error", "shape", "nan", "values"],
        draws=4,  # In fewer, a wrong loop may have the right number of passes by luck.
    )


SINKHORN = Question(
    "sinkhorn",
    sinkhorn,
    [
        Check(
            "stops at the right pass",
            inputs.transport_problem,
            56,
            probe=probes.with_toy_pass,
            hint="This problem takes far fewer passes than max_iter, if each pass starts from "
            "the last one's result and the test is on the column sums of W, not of log W.",
            symptoms=["RuntimeError"],
            draws=4,
        ),
        without_mass("a row with no mass", empty_rows=1),
        without_mass("columns with no mass", empty_columns=2),
        without_mass("rows and columns with no mass", empty_rows=2, empty_columns=2),
        hard(
            sinkhorn,
            "refuses an unconverged plan",
            inputs.with_passes_needed,
            "When max_iter passes are too few, the exception must be a RuntimeError.",
            20,
            probe=probes.at_the_limit,
            compare=probes.same_refusals,
            symptoms=["error"],
        ),
    ],
    mistakes.SINKHORN,
    banned=LIBRARIES,
    parts={"plan": 3, "n_passes": 1},
    examples=[TINY_PROBLEM | {"tol": 0.1}],
)

models = partial(inputs.two_models, reg=0.2)
hard_weights = partial(hard, transport_weights, rtol=1e-4, atol=1e-5, draws=1)
TRANSPORT_WEIGHTS = Question(
    "transport_weights",
    transport_weights,
    [
        Check("ordinary models", models, 40, rtol=1e-5, atol=1e-6),
        Check("the default reg", inputs.two_models, 10, rtol=1e-5, atol=1e-6, draws=1),
        hard_weights("a model with one topic", partial(models, sizes=([1], [1, 2, 3])), "", 5),
        hard_weights(
            "words of probability 0",
            inputs.models_with_unused_words,
            "A probability of 0 is not negative, and must be accepted.",
            5,
            symptoms=["ValueError"],
        ),
        hard_weights("topics with no mass", partial(models, sizes=([2, 0, 3], [0, 1, 2])), "", 10),
        hard_weights(
            "a tiny reg",
            inputs.distant_models,
            "A tiny reg needs many passes, and max_iter=100_000 is enough for this one.",
            10,
            symptoms=["RuntimeError"],
        ),
        hard_weights(
            "negative entries are refused",
            models,
            "A negative entry in either of the betas must raise ValueError before the loop starts.",
            20,
            probe=probes.with_negative_entries,
            compare=probes.refuses_negative_entries,
            symptoms=["time", "error"],
        ),
    ],
    mistakes.TRANSPORT_WEIGHTS,
    banned=LIBRARIES,
    examples=[
        {"gammas": [np.eye(2), 1 - np.eye(2)], "betas": [np.eye(2), 1 - np.eye(2)], "reg": 0.5}
    ],
)

FIND_PATHS = Question(
    "find_paths",
    neighbour_paths,
    [
        Check("four models", inputs.neighbouring_weights, 70, draws=3),
        hard(
            neighbour_paths,
            "two models, and paths that are integers",
            partial(inputs.neighbouring_weights, sizes=(30, 20)),
            "",
            10,
            compare=probes.integer_paths,
        ),
        hard(
            neighbour_paths,
            "topics with no mass",
            inputs.weights_with_an_empty_topic,
            "Two columns here have a mass of 0. Their backward weights count as 0, and the other "
            "columns keep their numbers.",
            20,
            symptoms=["values", "shape", "error"],
            mistakes=mistakes.WITH_AN_EMPTY_TOPIC,
        ),
    ],
    mistakes.FIND_PATHS,
    examples=[{"weights": [np.array([[1.0, 9]]), np.array([[1.0, 1, 4], [6, 3, 1]])]}],
)

iterated = partial(Check, rtol=1e-5, atol=1e-6)
UNBALANCED_PLAN = Question(
    "unbalanced_plan",
    unbalanced_plan,
    [
        iterated(
            "equal totals", inputs.unbalanced_problem, 35, mistakes=unbalanced_mistakes.BALANCED
        ),
        iterated("unequal totals", partial(inputs.unbalanced_problem, rho=0.3, growth=3), 35),
        hard(
            unbalanced_plan,
            "a problem that settles slowly",
            inputs.slow_problem,
            "Here a pass removes only 2% of the error, so it takes about a thousand passes "
            "until every entry of log u has settled to 1e-9.",
            15,
            rtol=1e-5,
            atol=1e-6,
            symptoms=["values", "RuntimeError"],
            draws=1,
        ),
        hard(
            unbalanced_plan,
            "a tiny reg",
            partial(inputs.unbalanced_problem, reg=1e-3, rho=0.04, cheapest=0.8),
            "Here exp(-cost / reg) is 0. Keep log u, log v and log G, take each sum by "
            "log-sum-exp, and add all three before the last exponential.",
            15,
            rtol=1e-4,
            symptoms=["nan", "values"],
            draws=1,
        ),
    ],
    unbalanced_mistakes.UNBALANCED_PLAN,
    banned=LIBRARIES,
    examples=[TINY_PROBLEM | {"rho": 2.0}],
)

ASSIGNMENT = Assignment(
    probes=probes,
    write_data=write_data,
    questions=[
        JENSEN_SHANNON, TOPIC_MASSES, SINKHORN_PASS, SINKHORN, TRANSPORT_WEIGHTS, FIND_PATHS,
        UNBALANCED_PLAN,
    ],
)  # fmt: skip
