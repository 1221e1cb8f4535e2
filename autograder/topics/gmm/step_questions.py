"""The questions that ask for one equation. Each lists its checks from ordinary to hard."""

from functools import partial

import numpy as np

from autograder.questions import Check, Question, hard
from latent.gmm import diagonal
from latent.gmm.em import partly_labelled_e_step
from latent.logspace import log_sum_exp

from . import inputs, probes
from . import step_mistakes as mistakes

READY_MADE = ["sklearn.mixture"]
WITHOUT_QUESTION_ONE = {"log_sum_exp": probes.library_log_sum_exp}
NO_CUBE = "Build no array of shape (N, K, D). A loop over components is fine."
#: A small constant that guards a logarithm or a division fails only the check that is about it.
RTOL, ATOL = 1e-4, 1e-5

hard_sum = partial(hard, log_sum_exp, weight=0.5)
LOG_SUM_EXP = Question(
    "log_sum_exp",
    log_sum_exp,
    [
        Check("ordinary values", inputs.log_values, weight=2),
        Check("very small and very large values", inputs.rows_of_unlike_size, weight=3.5),
        hard_sum(
            "terms of very different sizes",
            inputs.terms_of_unlike_size,
            "Here the entries of one sum lie far apart. Only a shift by the largest of them "
            "keeps `exp` from overflowing.",
            symptoms=["nan", "OverflowError"],
        ),
        hard_sum(
            "another axis, of three",
            partial(inputs.log_values, shape=(3, 4, 2), axis=0),
            "It is right along axis 1 of a table, but not along another axis of a larger array. "
            "Use `axis` wherever you reduce, add or drop an axis.",
            weight=1,
            symptoms=["values", "nan", "shape", "ValueError", "IndexError", "TypeError"],
        ),
        hard_sum(
            "the last axis, as -1",
            partial(inputs.log_values, shape=(2, 3, 4), axis=-1),
            "It is right along the first axis of three, but not along the axis -1.",
            symptoms=["values", "nan", "shape", "ValueError", "IndexError"],
        ),
        hard_sum(
            "one vector",
            partial(inputs.log_values, shape=(5,), axis=0),
            "The sum of a vector is one number, which has no axis and cannot be indexed.",
            symptoms=["IndexError", "TypeError"],
        ),
        hard_sum(
            "an array with one row",
            partial(inputs.log_values, shape=(1, 3, 4), axis=2),
            "Only the summed axis goes. Without an axis, `squeeze` drops all of length 1.",
            symptoms=["shape"],
        ),
        hard_sum(
            "some terms are zero",
            partial(inputs.rows_with_zeros, whole_row=False),
            "An entry of -inf stands for zero: it adds nothing to its sum, and spoils nothing.",
            symptoms=["values", "nan"],
        ),
        hard_sum(
            "all terms are zero",
            partial(inputs.rows_with_zeros, whole_row=True),
            "When a whole row is -inf, so is its maximum. What is -inf minus -inf?",
            weight=1,
            compare=probes.same_with_zero_sums,
            symptoms=["nan"],
        ),
    ],
    mistakes.LOG_SUM_EXP,
    banned=["scipy.special.logsumexp", "scipy.special.log_softmax"],
    keeps_arguments=True,
    examples=[{"log_values": np.log([[1, 3, 4], [2, 2, 1]]), "axis": 1}],
)

hard_e_step = partial(hard, diagonal.e_step, rtol=RTOL, atol=ATOL)
E_STEP = Question(
    "e_step",
    diagonal.e_step,
    [
        Check("ordinary points", inputs.mixture, weight=8, rtol=RTOL, atol=ATOL),
        hard_e_step(
            "points far from every component",
            inputs.mixture_with_outliers,
            "Every density underflows there. Stay with logarithms until you have normalised, "
            "and add no constant to a density.",
            weight=4,
            symptoms=["nan", "values"],
        ),
        hard_e_step(
            "tiny variances",
            inputs.mixture_in_small_units,
            "It is right until the units are tiny. Use each variance as it is, with no floor "
            "and no constant added.",
            symptoms=["values"],
        ),
        hard_e_step(
            "sixty features in tiny units",
            partial(inputs.mixture_in_small_units, n_features=60),
            "A product over so many features underflows or overflows. Sum the logarithms.",
            symptoms=["nan"],
        ),
        hard_e_step(
            "points far from the origin",
            partial(inputs.mixture, offset=1e8),
            "Near 1e8, multiplying out (x - mu)^2 cancels its digits. Subtract before you square.",
            weight=2,
            symptoms=["values", "nan"],
        ),
        hard_e_step(
            "a weight of zero",
            inputs.mixture_with_a_zero_weight,
            "A weight of 0 gives the log joint -inf and the responsibility 0, however near the "
            "point is. `np.log` returns that -inf if you leave the weight as it is.",
            symptoms=["values", "nan", "ValueError"],
        ),
        hard_e_step(
            "a large problem in little memory",
            inputs.seed,
            NO_CUBE,
            probe=probes.large_e_step,
            megabytes=30,
            weight=3,
            draws=1,
        ),
    ],
    mistakes.E_STEP,
    banned=[*READY_MADE, "scipy.stats"],
    stand_ins=WITHOUT_QUESTION_ONE,
    parts={"responsibilities": 2, "log_likelihood": 1},
    keeps_arguments=True,
    examples=[inputs.TWO_POINTS],
)

hard_m_step = partial(hard, diagonal.m_step, rtol=RTOL, atol=ATOL)
M_STEP = Question(
    "m_step",
    diagonal.m_step,
    [
        Check("soft responsibilities", inputs.assignments, weight=6, rtol=RTOL, atol=ATOL),
        Check("variances below the floor", inputs.assignments_that_collapse, 3, rtol=RTOL),
        hard_m_step(
            "a component with less than one point",
            inputs.assignments_with_a_sliver,
            "One component's size is above 0 but under 1 here. Divide by that size as it is.",
            symptoms=["values"],
        ),
        hard_m_step(
            "points far from the origin",
            inputs.assignments_far_away,
            "",
            compare=[None, probes.same_distant_means, probes.same_distant_variances],
            weight=2,
            draws=5,  # What is left after cancellation is a matter of luck.
        ),
        hard_m_step(
            "an empty component",
            inputs.assignments_with_an_empty,
            "Its size is 0. Do you divide by that?",
            compare=[None, probes.same_means_but_the_empty, probes.same_variances_but_the_empty],
            weight=2,
            symptoms=["nan", "ZeroDivisionError"],
        ),
        hard_m_step(
            "a large problem in little memory",
            inputs.seed,
            NO_CUBE,
            probe=probes.large_m_step,
            megabytes=30,
            weight=2,
            draws=1,
        ),
    ],
    mistakes.M_STEP,
    banned=READY_MADE,
    parts={"weights": 1, "means": 1, "variances": 2},
    keeps_arguments=True,
    examples=[inputs.THREE_POINTS],
)

hard_variant = partial(hard, partly_labelled_e_step)
PARTLY_LABELLED = Question(
    "partly_labelled_e_step",
    partly_labelled_e_step,
    [
        Check("some points labelled", inputs.partly_labelled, weight=6),
        hard_variant(
            "every point labelled",
            partial(inputs.partly_labelled, labels=[0, 1, 3, 2, 1]),
            "There is no unlabelled point to normalise here.",
            weight=0.5,
            symptoms=["nan", "ValueError", "IndexError"],
        ),
        hard_variant(
            "no point labelled",
            partial(inputs.partly_labelled, labels=[-1] * 5),
            "No point has a label here, so this is the ordinary E step.",
            weight=0.5,
            symptoms=["nan", "shape", "ValueError", "IndexError"],
        ),
        hard_variant(
            "tiny probabilities",
            partial(inputs.partly_labelled, centre=-3000),
            "Every joint probability underflows here. Stay with logarithms until you have "
            "normalised, and let only -inf stand for zero.",
            weight=2,
            symptoms=["nan", "values"],
        ),
        hard_variant(
            "labels that the mixture finds incredible",
            inputs.surprising_labels,
            "Apply the labels before you exponentiate: afterwards their components may be 0.",
            symptoms=["nan"],
        ),
    ],
    mistakes.PARTLY_LABELLED,
    stand_ins=WITHOUT_QUESTION_ONE,
    parts=["responsibilities", "log_likelihood"],
    keeps_arguments=True,
    examples=[{"log_joint": np.log([[0.1, 0.3], [0.1, 0.3]]), "labels": np.array([-1, 0])}],
)
