"""The question that runs a chain of sweeps, with checkpoints."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograder.questions import Check, Question
from latent.arrays import Array
from latent.gibbs.chain import run_chain

from . import probes


def _run(rng: np.random.Generator, extra: int = 0, done: int = 0) -> dict[str, Any]:
    n_sweeps = 10 * int(rng.integers(3, 6)) + extra
    return {"classes": rng.integers(500, size=4), "n_sweeps": n_sweeps, "done": done}


def _chain(
    sweep: Callable[[Array], Array],
    classes: Array,
    n_sweeps: int,
    save: Callable[[int, Array], None],
    done: int,
    numbers: Callable[[int, int], range] = lambda done, last: range(done + 1, last + 1),
    saves: Callable[[int, int, int], int] = lambda n, done, last: n % 10 == 0 or n == last,
    is_early: bool = False,
) -> Array:
    """A chain that makes the sweeps in `numbers`, and saves each as often as `saves` says."""
    for number in numbers(done, n_sweeps):
        before, classes = classes, sweep(classes)
        for _ in range(saves(number, done, n_sweeps)):
            save(number, before if is_early else classes)
    return classes


_runs = partial(Check, probe=probes.with_toy_sweep, compare=[None, probes.same_checkpoints, None])

QUESTIONS = [
    Question(
        "run_chain",
        reference=run_chain,
        parts={"classes": 2, "saved_numbers": 2, "saved_classes": 1},
        keeps_arguments=True,
        examples=[{"classes": np.array([0, 1]), "n_sweeps": 12, "done": 8}],
        checks=[
            _runs("a whole number of tens", _run, weight=4.5),
            _runs("a last sweep between checkpoints", partial(_run, extra=1), weight=2.5),
            _runs("a run resumed at a checkpoint", partial(_run, done=20), weight=1.5),
            _runs("a run resumed between checkpoints", partial(_run, done=19), weight=1.5),
        ],
        mistakes={
            "You do not save after the last sweep, unless its number is a multiple of ten.": (
                partial(_chain, saves=lambda n, done, last: n % 10 == 0)
            ),
            "You save twice when the last sweep's number is a multiple of ten.": (
                partial(_chain, saves=lambda n, done, last: (n % 10 == 0) + (n == last))
            ),
            "You save after every sweep, not after every tenth.": (
                partial(_chain, saves=lambda n, done, last: 1)
            ),
            "You save only after the last sweep.": (
                partial(_chain, saves=lambda n, done, last: n == last)
            ),
            "You save only when a sweep is both a tenth and the last. Either is enough.": (
                partial(_chain, saves=lambda n, done, last: n % 10 == 0 and n == last)
            ),
            "You save after the sweeps whose numbers are not multiples of ten.": (
                partial(_chain, saves=lambda n, done, last: n % 10 > 0 or n == last)
            ),
            "You count the tens from `done`. Save when the sweep's own number is a multiple.": (
                partial(_chain, saves=lambda n, done, last: (n - done) % 10 == 0 or n == last)
            ),
            "You save the state from before the sweep, not its result.": (
                partial(_chain, is_early=True)
            ),
            "You ignore `done`, so a resumed run repeats sweeps.": (
                partial(_chain, numbers=lambda done, last: range(1, last + 1))
            ),
            "You make `n_sweeps` more sweeps after `done`. It is the number of the last sweep.": (
                lambda sweep, start, last, save, done: _chain(sweep, start, last + done, save, done)
            ),
            "You number the sweeps of a resumed run from 1, not from done + 1.": (
                lambda sweep, start, last, save, done: _chain(sweep, start, last - done, save, 0)
            ),
            "You stop one sweep short: `range` leaves out its end.": (
                partial(_chain, numbers=lambda done, last: range(done + 1, last))
            ),
            "You make one sweep too many: the sweep numbered `done` has been made already.": (
                partial(_chain, numbers=lambda done, last: range(done, last + 1))
            ),
            "Your sweeps' numbers are one too low: the first is done + 1.": (
                partial(_chain, numbers=range)
            ),
            "Every sweep starts from the first state. Give each the result of the one before.": (
                lambda sweep, start, *rest: _chain(lambda _: sweep(start), start, *rest)
            ),
        },
    )
]
