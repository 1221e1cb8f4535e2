"""The assignment `gmm`: its questions and their checks, from ordinary to hard."""

from functools import partial
from pathlib import Path

import numpy as np

from autograder.questions import Assignment, Check, Question, hard
from latent.datasets.points import round_blobs, two_moons, unequal_blobs
from latent.gmm import diagonal
from latent.gmm.em import best_of_restarts, climb, partly_labelled_e_step
from latent.gmm.starts import classic_start
from latent.logspace import log_sum_exp

from . import inputs, mistakes, probes, references, start_laws

READY_MADE = ["sklearn.mixture"]
WITHOUT_QUESTION_ONE = {"log_sum_exp": probes.library_log_sum_exp}

hard_sum = partial(hard, log_sum_exp)
LOG_SUM_EXP = Question(
    "log_sum_exp",
    log_sum_exp,
    [
        Check("ordinary values", inputs.log_values, weight=0.5),
        Check("very small and very large values", inputs.rows_of_unlike_size, weight=2),
        hard_sum(
            "another axis, of three",
            partial(inputs.log_values, centre=-900, shape=(3, 4, 2), axis=0),
            "Use `axis` in both the maximum and the sum.",
            weight=0.5,
        ),
        hard_sum(
            "the last axis, as -1",
            partial(inputs.log_values, centre=900, shape=(2, 3, 4), axis=-1),
            "Does your shift line up with the array when the axis is -1?",
            weight=0.5,
        ),
        hard_sum(
            "one vector",
            partial(inputs.log_values, centre=-900, shape=(5,), axis=0),
            "The sum of a vector is one number.",
            weight=0.25,
        ),
        hard_sum(
            "an array with one row",
            partial(inputs.log_values, shape=(1, 3, 4), axis=2),
            "Only the summed axis goes. Without an axis, `squeeze` drops all of length 1.",
            weight=0.25,
        ),
        hard_sum(
            "some terms are zero",
            partial(inputs.rows_with_zeros, whole_row=False),
            "An entry of -inf adds nothing to its sum. Is it your shift?",
            weight=0.5,
        ),
        hard_sum(
            "all terms are zero",
            partial(inputs.rows_with_zeros, whole_row=True),
            "When a whole row is -inf, so is its maximum. What is -inf minus -inf?",
            weight=3.5,
        ),
    ],
    mistakes.LOG_SUM_EXP,
    banned=["scipy.special.logsumexp", "scipy.special.log_softmax"],
)

hard_e_step = partial(hard, diagonal.e_step)
E_STEP = Question(
    "e_step",
    diagonal.e_step,
    [
        Check("ordinary points", inputs.mixture, weight=3),
        hard_e_step(
            "points far from every component",
            inputs.mixture_with_outliers,
            "Every density underflows there. Stay with logarithms until you have normalised.",
            weight=2,
        ),
        hard_e_step(
            "sixty features in tiny units",
            inputs.mixture_in_small_units,
            "Sum the logarithms of the variances: their product underflows. Add no constant.",
        ),
        hard_e_step(
            "points far from the origin",
            partial(inputs.mixture, offset=1e8),
            "Multiplying out (x - mu)^2 cancels its digits. Subtract before you square.",
            weight=2,
            rtol=1e-5,
            atol=1e-6,
        ),
        hard_e_step(
            "a weight of zero",
            inputs.mixture_with_a_zero_weight,
            "A weight of 0 gives log joint -inf, however near the point is. Add no constant to it.",
        ),
        hard_e_step(
            "a large problem in little memory",
            inputs.seed,
            "Never build an (N, K, D) array. A loop over components is fine.",
            probe=probes.large_e_step,
            megabytes=30,
            weight=4,
            draws=1,
        ),
    ],
    mistakes.E_STEP,
    banned=READY_MADE,
    stand_ins=WITHOUT_QUESTION_ONE,
)

hard_m_step = partial(hard, diagonal.m_step)
M_STEP = Question(
    "m_step",
    diagonal.m_step,
    [
        Check("soft responsibilities", inputs.assignments, weight=3),
        Check("a component with one point", inputs.assignments_that_collapse, weight=2),
        hard_m_step(
            "points far from the origin",
            partial(inputs.assignments, offset=1e8),
            "",
            compare=probes.same_far_from_the_origin,
            weight=2,
        ),
        hard_m_step(
            "an empty component",
            inputs.assignments_with_an_empty,
            "Its size is 0. Do you divide by that?",
            compare=probes.same_but_for_the_empty,
            weight=2,
        ),
        hard_m_step(
            "a large problem in little memory",
            inputs.seed,
            "Never build an (N, K, D) array. A loop over components is fine.",
            probe=probes.large_m_step,
            megabytes=30,
            weight=3,
            draws=1,
        ),
    ],
    mistakes.M_STEP,
    banned=READY_MADE,
)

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
            probe=probes.starts_from_seeds,
            compare=probes.seeds_decide,
            weight=2,
        ),
    ],
    banned=READY_MADE,
)

em_check = partial(Check, probe=probes.toy_em, compare=probes.same_run)
RUN_EM = Question(
    "run_em",
    climb,
    [
        em_check("stopping at max_iter", partial(inputs.toy_em, max_iter=4, tol=1e-9), weight=3),
        em_check(
            "stopping at tol",
            partial(inputs.toy_em, max_iter=30, tol=1e-3),
            weight=3,
            hint="Record the first iteration that changes by less than `tol`, then stop. "
            "The tolerance is absolute, and `np.isclose` adds a relative one.",
        ),
        hard(
            climb,
            "converging in the only iteration",
            partial(inputs.toy_em, max_iter=1, tol=50.0),
            "The first iteration is compared with the start, and the last can converge too.",
            probe=probes.toy_em,
            compare=probes.same_run,
        ),
    ],
    mistakes.RUN_EM,
    banned=READY_MADE,
)

restarts_check = partial(Check, probe=probes.toy_restarts, compare=probes.same_fit)
BEST_OF_RESTARTS = Question(
    "best_of_restarts",
    best_of_restarts,
    [
        restarts_check(label, partial(inputs.toy_restarts, given=given), weight)
        for label, given, weight in [
            ("random starts", (), 3),
            ("given means", ("means_init",), 2),
            ("given variances", ("variances_init",), 2),
            ("given means and variances", ("means_init", "variances_init"), 1),
        ]
    ],
    mistakes.BEST_OF_RESTARTS,
    banned=READY_MADE,
)

hard_fit = partial(hard, references.fit_gmm)
FIT_GMM = Question(
    "fit_gmm",
    references.fit_gmm,
    [
        Check(
            "four iterations from a given start",
            inputs.blobs_and_a_start,
            weight=1.5,
            probe=probes.fit_from_given_start,
            compare=probes.same_fit,
            hint="Do the earlier checks pass, and does each argument reach the function for it?",
        ),
        hard_fit(
            "a tolerance that stops it early",
            partial(inputs.blobs_and_a_start, tol=1e6),
            "Do you pass `tol` on to `run_em`?",
            weight=0.5,
            probe=probes.fit_from_given_start,
            compare=probes.same_fit,
        ),
        hard_fit(
            "a component that collapses",
            partial(inputs.blobs_and_a_start, collapse=True),
            "The floor is a thousandth of the data's variance in each feature.",
            probe=probes.fit_from_given_start,
            rtol=1e-2,  # Dividing by N - 1 in the data's variance is right too.
        ),
        hard_fit(
            "the best fit from random starts",
            inputs.three_blobs,
            "Does every restart draw a new start from `rng`?",
            probe=probes.fit_from_random_starts,
            weight=2,
            rtol=1e-2,
            atol=1e-2,
            draws=1,
        ),
    ],
    mistakes.FIT_GMM,
    banned=READY_MADE,
)

hard_variant = partial(hard, partly_labelled_e_step)
PARTLY_LABELLED = Question(
    "partly_labelled_e_step",
    partly_labelled_e_step,
    [
        Check("some points labelled", inputs.partly_labelled, weight=4),
        hard_variant(
            "every point labelled",
            partial(inputs.partly_labelled, labels=[0, 1, 2, 2, 1]),
            "There may be no unlabelled point to normalise.",
        ),
        hard_variant(
            "tiny probabilities",
            partial(inputs.partly_labelled, centre=-3000),
            "Stay with logarithms until you have normalised.",
            weight=2,
        ),
        hard_variant(
            "labels that the mixture finds incredible",
            inputs.surprising_labels,
            "Apply the labels before you exponentiate: afterwards their components may be 0.",
            weight=2,
        ),
    ],
    mistakes.PARTLY_LABELLED,
    stand_ins=WITHOUT_QUESTION_ONE,
)


def write_data(folder: Path) -> None:
    """Write the three sets of points that the experiments read."""
    for generate in (round_blobs, unequal_blobs, two_moons):
        table = np.column_stack(generate())
        path = folder / f"{generate.__name__}.txt"
        np.savetxt(path, table, fmt=["%.6f", "%.6f", "%d"], delimiter="\t")


ASSIGNMENT = Assignment(
    [
        LOG_SUM_EXP, E_STEP, M_STEP, CLASSIC_START, RUN_EM, BEST_OF_RESTARTS, FIT_GMM,
        PARTLY_LABELLED,
    ],
    probes=probes,
    write_data=write_data,
)  # fmt: skip
