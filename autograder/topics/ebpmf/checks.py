"""Kinds of check that several questions share."""

from functools import partial

from autograder.questions import Check, Function, Question, hard

from . import inputs, probes

NOT_FINITE = ["nan", "ValueError", "ZeroDivisionError", "OverflowError"]

question = partial(Question, keeps_arguments=True)


def edge(
    reference: Function, label: str, draw: Function, hint: str, weight: float, **options: object
) -> Check:
    """An edge case whose hint is about a result that is not finite, unless `symptoms` says more."""
    return hard(reference, label, draw, hint, weight, **{"symptoms": NOT_FINITE, **options})


def takes_integers(reference: Function, draw: Function) -> Check:
    """An ordinary draw, but for the dtype of its counts."""
    hint = "The counts here have an integer dtype. Store no fractions in an array of integers."
    integers = partial(inputs.as_integers, draw=draw)
    return hard(
        reference,
        "counts that are integers",
        integers,
        hint,
        5,
        symptoms=["values", "nan", "error"],
    )


def stays_sparse(reference: Function, *arguments: str) -> Check:
    """A check that a dense table of counts cannot pass."""
    return hard(
        reference,
        "a large corpus in 10 MB",
        inputs.large_corpus(*arguments),
        "Work at the non-zeros only: one dense table of this corpus takes 32 MB.",
        30,
        probe=probes.on_a_large_corpus,
        megabytes=10,
        draws=1,
    )
