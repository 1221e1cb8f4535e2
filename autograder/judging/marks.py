"""The mark for one test cell, whether it is one of our questions or an instructor's asserts."""

import json
import math
from collections.abc import Mapping
from typing import Any

from nbgrader.utils import get_partial_grade

from autograder.execution.notebook import FATAL, CellRun, Failure, NotebookRun
from autograder.intake.template import Slot
from autograder.judging.cases import Cases
from autograder.notebooks.code import parse
from autograder.records.results import Mark
from autograder.selfcheck.findings import Case
from autograder.selfcheck.trial import Outcome
from autograder.selfcheck.verdict import STOPS, UNANSWERED


def try_case(
    run: NotebookRun, cases: Cases, case: Case, request: dict[str, Any] | None = None
) -> Outcome | None:
    """Call the student's function on one case. None means that there is no such function."""
    # A right answer may be wordier than the reference's, as with lists in place of arrays.
    room = 10 * len(json.dumps(case.expected))
    return run.case(request or cases.rules.request(case), cases.question.seconds, room)


def mark_question(
    run: NotebookRun,
    slot: Slot,
    cases: Cases,
    example: Outcome | None,
    earlier: Mapping[str, Mark],
) -> Mark:
    """Judge the hidden cases. `example` is how the function fared on one that students have."""

    def ask(case: Case, request: dict[str, Any]) -> Outcome | None:
        has_hung = example and example.error in STOPS and not request["stand_ins"]
        is_its_twin = has_hung and case is cases.cases[0]  # The class need not wait for it again.
        return example if is_its_twin else try_case(run, cases, case, request)

    def standing(name: str) -> str:
        mark = earlier.get(f"test_{name}")
        return mark.diagnosis if mark and mark.points is not None else ""

    verdict = cases.verdict(ask, standing, run.quote)
    doubt = verdict.doubt and f"{cases.question.name}: {verdict.doubt}"
    if verdict.share == 1:
        return Mark(slot.points, doubt=doubt)
    is_blank = verdict.error == "NotImplementedError"
    shows_example = example and example.error not in FATAL and not (is_blank or verdict.stand_ins)
    return Mark(
        points=verdict.points(slot.points),
        diagnosis=verdict.diagnosis,
        failed=verdict.failed,
        traceback=example.traceback if example and shows_example else "",
        error=verdict.error,
        doubt=doubt,
    )


def mark_asserts(run: NotebookRun, slot: Slot, cell: CellRun, after_hidden: bool) -> Mark:
    """Score an ordinary test cell by nbgrader's rules, except that a warning is no failure."""
    if not cell.failures:
        return _partial_credit(slot, cell.result)
    failure = cell.failures[0]
    if failure.statement is None and failure.error == "SyntaxError":
        return Mark(
            None, "This test could not be run.", doubt=f"{slot.grade_id}: {failure.traceback}"
        )
    if failure.error == "NotImplementedError":
        return Mark(0.0, UNANSWERED, error=failure.error)

    visible = {statement.text for statement in parse(slot.released).statements}
    if failure.error in FATAL:
        diagnosis = FATAL[failure.error]
    elif failure.statement and failure.statement.text in visible:
        diagnosis = f"The test `{failure.statement.text[:300]}` failed with {failure.error}."
    else:
        diagnosis = f"A hidden test failed with {failure.error}."
    return Mark(0.0, diagnosis, traceback=describe(run, failure, after_hidden), error=failure.error)


def _partial_credit(slot: Slot, result: str) -> Mark:
    try:
        output = {"data": {"text/plain": result or "None"}}
        points = get_partial_grade(output, slot.points)
    except ValueError:
        doubt = f"{slot.grade_id} gave {result} points, but is worth {slot.points:g}."
        return Mark(None, "This test gave an impossible score.", doubt=doubt)
    is_full = math.isclose(points, slot.points)
    return Mark(slot.points) if is_full else Mark(points, "The test gave partial credit.")


def describe(run: NotebookRun, failure: Failure, after_hidden: bool) -> str:
    """A traceback for the student. Once a hidden test has run, a message could hold its inputs."""
    is_trusted = failure.statement is None and failure.error == "SyntaxError"
    if is_trusted or (failure.traceback and not after_hidden and failure.error not in FATAL):
        return failure.traceback
    lines = [f"  {p[0]}, line {p[1]}\n    {line}" for p in failure.places if (line := run.quote(p))]
    return "\n".join([*lines[-6:], FATAL.get(failure.error, failure.error)])


def better(first: Mark, second: Mark) -> Mark:
    return second if (second.points or 0) > (first.points or 0) else first
