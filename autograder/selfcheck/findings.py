"""Judging one outcome of one case, part by part."""

import linecache
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import plain
from .compare import Comparison, Wrong, close, missing, noting, nth_part, require_parts
from .frames import is_labelled
from .own_code import Place
from .trial import Outcome

Quote = Callable[[Place], str]

RESULT = "Your result"
#: An exception -> its symptom, and what the student is told.
ERRORS = {
    "KeyboardInterrupt": ("time", "Your function did not finish in time. Does every loop end?"),
    "MemoryError": ("memory", "Your function asked for more memory than there is."),
    "SystemExit": ("error", "Your function stopped Python."),
    "BufferError": ("form", "Your result is far too large."),
}


@dataclass(frozen=True)
class Case:
    """Encoded inputs and what they should give. `probe` and `compare` name functions in probes."""

    label: str
    weight: float
    inputs: Any
    expected: Any
    probe: str = ""
    #: One comparison of the whole result, or one for each part.
    compare: str | Sequence[str] = ""
    rtol: float = 1e-6
    atol: float = 1e-9
    megabytes: float | None = None
    hint: str = ""
    #: The kinds of failure that the hint is about.
    symptoms: Sequence[str] = ()
    is_edge: bool = False
    #: The name ("" if it has none) and weight of each part that earns by itself.
    parts: Sequence[tuple[str, float]] = ()
    #: The names of the arguments that the answer is called with.
    arguments: Sequence[str] = ()
    #: False if `expected` is something other than a right result, such as a distribution.
    expects_result: bool = True

    def subject(self, part: int) -> str:
        """How a sentence about a part begins."""
        if not self.parts:
            return RESULT
        return f"Your `{name}`" if (name := self.parts[part][0]) else nth_part(part, RESULT)


@dataclass(frozen=True)
class Finding:
    """What is wrong with each part of one case's result. A result that is whole has one part."""

    case: Case
    outcome: Outcome
    faults: Sequence[Wrong | None]
    #: For each part, what `close` compared, up to its fault.
    comparisons: Sequence[Sequence[Comparison]] = field(default_factory=list)

    @property
    def fault(self) -> Wrong | None:
        """The first fault."""
        return next(filter(None, self.faults), None)

    @property
    def part(self) -> int:
        """The number of the first part that is wrong."""
        return self.faults.index(self.fault)

    @property
    def mismatch(self) -> Comparison | None:
        """The two arrays whose difference is the first fault, if that is what it is."""
        noted = self.comparisons[self.part] if self.comparisons else ()
        try:
            return noted[-1] if noted and not noted[-1].fits(noted[-1].got) else None
        except TypeError:  # Text in the place of numbers.
            return None


def quote_line(place: Place) -> str:
    """The text of a line that this process has run."""
    return linecache.getline(*place).strip()


def where(outcome: Outcome, quote: Quote) -> str:
    """The end of a sentence, which quotes the student's line if it is known."""
    line = quote(outcome.place) if outcome.place else ""
    return f" in the line `{line}`" if line else ""


def examine(
    case: Case, outcome: Outcome, probes: Mapping[str, Any], quote: Quote = quote_line
) -> Finding:
    """Judge an outcome against what its case expects."""
    if outcome.error:
        raised = f"Your function raised {outcome.error}{where(outcome, quote)}."
        if not outcome.place:
            raised = (
                f"The check raised {outcome.error} when it called your function or used its "
                "result. Does it take and return what the docstring says?"
            )
        symptom, message = ERRORS.get(outcome.error, ("error", raised))
        if symptom == "time" and (line := where(outcome, quote)):
            message += f" It was stopped{line}."
        return _wholly_wrong(case, outcome, Wrong(message, outcome.traceback, symptom))

    expected, faults, comparisons = plain.decode(case.expected), [], []
    try:
        got = plain.decode(outcome.value, labels=any(map(is_labelled, plain.leaves(expected))))
        if got is None and expected is not None:
            raise missing(RESULT)
        if case.parts:
            require_parts(got, len(case.parts), RESULT)
    except Exception as error:
        return _wholly_wrong(case, outcome, _as_wrong(error, RESULT))
    pairs = zip(got, expected, strict=True) if case.parts else [(got, expected)]
    for part, (own, wanted) in enumerate(pairs):
        with noting() as noted:
            faults.append(_difference(case, part, own, wanted, probes))
        comparisons.append(noted)

    if case.megabytes and outcome.peak_megabytes > case.megabytes:
        too_much = Wrong(
            "Your result is right, but your function needs too much memory.",
            f"It took {outcome.peak_megabytes:.0f} MB, and may take {case.megabytes:.0f} MB.",
            "memory",
        )
        return _wholly_wrong(case, outcome, next(filter(None, faults), too_much))
    return Finding(case, outcome, faults, comparisons)


def _wholly_wrong(case: Case, outcome: Outcome, fault: Wrong) -> Finding:
    return Finding(case, outcome, [fault] * (len(case.parts) or 1))


def _difference(
    case: Case, part: int, got: Any, expected: Any, probes: Mapping[str, Any]
) -> Wrong | None:
    compare = case.compare if isinstance(case.compare, str) else case.compare[part]
    try:
        with np.errstate(all="ignore"):
            if compare:
                probes[compare](got, expected, plain.decode(case.inputs))
            else:
                close(got, expected, rtol=case.rtol, atol=case.atol, what=case.subject(part))
    except Exception as error:  # A result of any type or shape can arrive.
        return _as_wrong(error, case.subject(part))
    return None


def _as_wrong(error: Exception, what: str) -> Wrong:
    if isinstance(error, Wrong):
        return error
    return Wrong(f"{what} does not have the form that the docstring gives.", repr(error), "form")
