"""The questions that make a fit of the steps: a start, the loop, restarts, and the whole."""

from functools import partial

import numpy as np

from autograder.questions import Check, Question, hard
from latent.gmm.em import best_of_restarts, climb
from latent.gmm.starts import classic_start

from . import fit_mistakes as mistakes
from . import inputs, probes, references, start_laws
from .step_questions import READY_MADE

start_check = partial(Check, inputs=inputs.points_to_start_from, draws=1)
by_law = partial(start_check, probe=probes.many_starts, compare=probes.same_distribution, weight=3)
CLASSIC_START = Question(
    "classic_start",
    classic_start,
    [
        by_law("the distribution of the means", truth=start_laws.of_means),
        by_law("the distribution of the variances", truth=start_laws.of_variances),
        start_check(
            "separate draws from the generator given",
            inputs=inputs.points_of_three_features,
            probe=probes.starts_from_seeds,
            compare=probes.seeds_decide,
            weight=1.5,
        ),
        start_check(
            "the first row and the last",
            inputs=inputs.points_with_distant_ends,
            probe=probes.ends_reached,
            compare=probes.both_ends,
            weight=0.5,
            edge=True,
        ),
    ],
    banned=READY_MADE,
    keeps_arguments=True,
)

SAME_RUN = [probes.same_toy_mixture, probes.same_log_likelihoods, probes.same_flag]
em_check = partial(Check, weight=3.5, probe=probes.toy_em, compare=SAME_RUN)
hard_em = partial(hard, climb, probe=probes.toy_em, compare=SAME_RUN)
RUN_EM = Question(
    "run_em",
    climb,
    [
        em_check("stopping at max_iter", partial(inputs.toy_em, max_iter=4, tol=1e-9)),
        em_check("stopping at tol", inputs.toy_em),
        hard_em(
            "converging in the first iteration",
            partial(inputs.toy_em, tol=50.0),
            "The first iteration is compared with the start, so it can converge too.",
            symptoms=["values", "shape"],
        ),
        hard_em(
            "converging in the last iteration",
            partial(inputs.toy_em, max_iter=7),
            "Here it is the last of the `max_iter` iterations that meets `tol`, and the last can "
            "converge too.",
            symptoms=["values", "shape"],
        ),
        hard_em(
            "a log-likelihood that falls",
            partial(inputs.toy_em, max_iter=4, direction=-1),
            "It is right while the log-likelihood rises. Compare the absolute value of the change.",
            symptoms=["values", "shape"],
        ),
        hard_em(
            "a change that equals tol",
            partial(inputs.toy_em, max_iter=3, tol=0.0, direction=0),
            "A change that equals `tol` is not less than `tol`.",
            weight=0.25,
            symptoms=["values", "shape"],
        ),
    ],
    mistakes.RUN_EM,
    banned=READY_MADE,
    parts={"mixture": 2, "log_likelihoods": 3, "converged": 1},
    keeps_arguments=True,
    examples=[inputs.TWO_HALVINGS],
)

restarts_check = partial(
    Check,
    probe=probes.toy_restarts,
    compare=[probes.same_calls, probes.same_starts, probes.same_run_kept],
)
BEST_OF_RESTARTS = Question(
    "best_of_restarts",
    best_of_restarts,
    [
        restarts_check(label, partial(inputs.toy_restarts, **options), weight)  # type: ignore[arg-type]
        for label, options, weight in [
            ("random starts", {}, 3),
            ("the first run is the best", {"sizes": (1, 3, 2), "n_components": 2}, 1),
            ("the last run is the best", {"sizes": (2, 4, 3, 1), "n_components": 4}, 1),
            ("positive log-likelihoods", {"ceiling": 5000.0}, 1),
            ("given means", {"given": ["means_init"]}, 1.5),
            ("given variances", {"given": ["variances_init"]}, 1.5),
            ("given means and variances", {"given": ["means_init", "variances_init"]}, 1),
        ]
    ],
    mistakes.BEST_OF_RESTARTS,
    banned=READY_MADE,
    parts={"calls": 1, "starts": 2, "run kept": 2},
    keeps_arguments=True,
    examples=[
        inputs.toy_restarts(np.random.default_rng(0), sizes=(2, 1, 3), n_components=2)
        | {"starts": np.multiply.outer([2.0, 1, 3], np.ones((2, 2, 1)))}
    ],
)

hard_fit = partial(hard, references.fit_gmm, probe=probes.fit_from_given_start)
FIT_GMM = Question(
    "fit_gmm",
    references.fit_gmm,
    [
        Check(
            "four iterations from a given start",
            inputs.blobs_and_a_start,
            weight=3.5,
            probe=probes.fit_from_given_start,
            rtol=1e-4,
        ),
        hard_fit(
            "a tolerance that stops it early",
            partial(inputs.blobs_and_a_start, tol=1e6),
            "",
            rtol=1e-4,
            mistakes=mistakes.TOLERANCE,
        ),
        hard_fit(
            "a component that collapses",
            partial(inputs.blobs_and_a_start, collapse=True),
            "One component reaches the floor here. The floor is a thousandth of the data's "
            "variance in each feature.",
            weight=2,
            rtol=3e-2,  # Dividing by N - 1 in the data's variance is right too.
            symptoms=["values", "nan"],
            mistakes=mistakes.FLOOR,
        ),
        hard_fit(
            "a new start for each run",
            inputs.three_blobs,
            "",
            probe=probes.effect_of_restarts,
            compare=probes.restarts_matter,
            weight=2,
            draws=1,
        ),
        hard_fit(
            "the best fit from random starts",
            inputs.three_blobs,
            "",
            probe=probes.fit_from_random_starts,
            parts=["weights", "means", "variances", "last log-likelihood"],
            weight=1.5,
            rtol=1e-2,
            atol=1e-2,
            draws=1,
        ),
    ],
    mistakes.FIT_GMM,
    banned=READY_MADE,
    parts={"weights": 2, "means": 2, "variances": 2, "log_likelihoods": 2, "converged": 1},
    keeps_arguments=True,
    examples=[inputs.TWO_PAIRS],
)
