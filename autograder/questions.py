"""How a question is written: its checks, its reference answer and its known mistakes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from autograder.selfcheck import probes as ready_made_probes
from autograder.selfcheck import ready_made
from autograder.selfcheck.trial import call

Function = Callable[..., Any]
#: The names of a result's parts, in order. A mapping also gives each its weight.
Parts = Sequence[str] | Mapping[str, float]


@dataclass(frozen=True)
class Check:
    """One thing that an answer must get right, such as "points far from the origin".

    The grader makes `draws` draws of the inputs, and the self-check as many others. The check
    earns its `weight` when all of them pass. A result with several parts earns for each part.
    """

    label: str
    #: Draws the arguments, as plain data, in the order of the function's signature.
    inputs: Callable[[np.random.Generator], dict[str, Any]]
    weight: float = 1.0
    #: `probe(answer, **inputs)` runs beside the student's code, in place of `answer(*inputs)`.
    probe: Function | None = None
    #: `compare(got, expected, inputs)` raises `Wrong`, in place of `close` with `rtol` and `atol`.
    #: One such function judges a result whole. A list has one, or None, for each of its parts.
    compare: Function | Sequence[Function | None] | None = None
    #: `truth(**inputs)` gives the expected value, in place of probing the reference.
    truth: Function | None = None
    rtol: float = 1e-6
    atol: float = 1e-9
    #: The most memory that the probe may allocate.
    megabytes: float | None = None
    #: Advice for an answer that passes the ordinary checks, first fails here with one of
    #: `symptoms`, and matches no known mistake.
    hint: str = ""
    draws: int = 2
    #: False keeps a check out of the self-check, for inputs that are too large to hand out.
    visible: bool = True
    #: The kinds of failure that the hint is about: "values", "nan", "shape", "form", "time",
    #: "memory", "error", or the name of a built-in exception. By default they are "memory" if
    #: there is a limit on it, and otherwise all the rest. The first of several checks has none
    #: by default, since any mistake at all may fail it.
    symptoms: Sequence[str] | None = None
    #: Known mistakes that only this check shows, in the form of the question's `mistakes`.
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    #: In place of the question's `parts`, if the probe returns others.
    parts: Parts = ()
    #: Whether this is an edge case, and not an ordinary one. By default, one with a hint is,
    #: unless it is the question's first.
    edge: bool | None = None


def hard(
    reference: Function, label: str, draw: Function, hint: str, weight: float = 1.0, **options: Any
) -> Check:
    """An edge case, which is left out when the question's known mistakes are matched.

    Most wrong answers fail such a check too, and should still be told their first mistake.
    """
    truth = partial(options.get("probe", call), reference)
    return Check(label, draw, weight, truth=truth, hint=hint, **{"edge": True, **options})


def estimator_check(
    label: str, draw: Function, attributes: Sequence[str] = (), **options: Any
) -> Check:
    """A check of a class with `fit` and `predict`, and of these `attributes` once it is fitted.

    `draw(rng)` gives "X" and "X_new" and, if they are needed, "y" and the class's "settings".
    """

    def inputs(rng: np.random.Generator) -> dict[str, Any]:
        drawn = draw(rng)
        return {
            "settings": drawn.get("settings", {}),
            "training": tuple(drawn[name] for name in ("X", "y") if name in drawn),
            "X_new": drawn["X_new"],
            "attributes": list(attributes),
        }

    parts = ["predictions", *attributes]
    return Check(label, inputs, probe=ready_made.fit_and_predict, parts=parts, **options)


def figure_check(label: str, draw: Function, **options: Any) -> Check:
    """A check of the data, the labels and the legend of the Matplotlib figure that is drawn."""
    import matplotlib

    matplotlib.use("agg")  # The reference draws on the grader's threads, where no window may open.
    compare = [ready_made.same_points, ready_made.same_labels, ready_made.same_legend]
    options = {"parts": {"data": 3, "labels": 1, "legend": 1}} | options
    return Check(label, draw, probe=ready_made.read_figure, compare=compare, **options)


def sampler_check(
    label: str, draw: Function, distribution: Function, n_draws: int = 20_000, **options: Any
) -> Check:
    """A check that `answer(*inputs, rng)` is a draw from SciPy's `distribution(**inputs)`."""

    def inputs(rng: np.random.Generator) -> dict[str, Any]:
        return {"seed": int(rng.integers(2**32)), "n_draws": n_draws, **draw(rng)}

    def truth(seed: int, n_draws: int, **arguments: Any) -> dict[str, Any]:
        exact = distribution(**arguments)
        tail = np.geomspace(1e-4, 0.02, 8)
        values = np.unique(exact.ppf([*tail, *np.linspace(0.05, 0.95, 19), *(1 - tail)]))
        return {
            "values": values,
            "cdf": exact.cdf(values),
            "support": exact.support(),
            "is_discrete": hasattr(exact, "pmf"),
        }

    probe, compare = ready_made.draw_many, ready_made.same_distribution
    return Check(label, inputs, probe=probe, compare=compare, truth=truth, **options)


@dataclass(frozen=True)
class Question:
    """A function that students write. Its test cell has the grade id `test_<name>`."""

    name: str
    reference: Function
    checks: Sequence[Check]
    #: What the student is told -> a function that makes that mistake.
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    #: Modules, classes and Python functions that the answer may not call, by their public names.
    banned: Sequence[str] = ()
    #: Earlier questions that an answer may call -> a function in probes that does the same job.
    stand_ins: Mapping[str, Function] = field(default_factory=dict)
    #: Downloads that the inputs are made from. Without them the question is not graded.
    needs: Sequence[str] = ()
    #: The processor time that one call of a probe may take.
    seconds: float = 10.0
    #: The parts of the tuple that it returns. By default they count equally, and are named by
    #: their places, or by the fields of the reference's named tuple.
    parts: Parts = ()
    #: True if an answer must leave its arguments as they were. One that does not loses a fifth.
    keeps_arguments: bool = False
    #: Tiny inputs for the first check, small enough to work by hand. They earn nothing: the
    #: self-check shows one to a student whose answer fails on it.
    examples: Sequence[Mapping[str, Any]] = ()

    def is_edge(self, check: Check) -> bool:
        """Whether one of this question's checks is an edge case."""
        if check.edge is None:
            return bool(check.hint) and check.label != self.checks[0].label
        return check.edge


@dataclass(frozen=True)
class Assignment:
    """An assignment's questions, and the files that students get with the notebook."""

    questions: Sequence[Question]
    #: The module of probes, comparisons and stand-ins. Students get a copy: it holds no answer.
    probes: ModuleType | None = ready_made_probes
    #: Writes bundled and generated data into the `data` folder that it is given.
    write_data: Callable[[Path], None] | None = None
    #: Names in `latent.datasets.downloads.SOURCES` that go into `data` when this machine has them.
    downloads: Sequence[str] = ()
