"""The mark for one test cell, whether it is one of our questions or an instructor's asserts."""

import json
import math
from collections.abc import Mapping

from nbgrader.utils import get_partial_grade

from autograder.execution.notebook import FATAL, CellRun, Failure, NotebookRun
from autograder.intake.template import Slot
from autograder.judging.cases import Cases
from autograder.notebooks.code import parse
from autograder.records.results import Mark
from autograder.selfcheck.trial import Outcome
from autograder.selfcheck.verdict import UNANSWERED, Case

#: A question's remaining cases are not tried once this many have hung or crashed.
MAX_STOPS = 2


def try_case(run: NotebookRun, cases: Cases, case: Case, lent: Mapping[str, str]) -> Outcome | None:
    request = {
        "name": cases.question.name,
        "probe": case.probe,
        "inputs": case.inputs,
        "banned": list(cases.question.banned),
        "weigh": bool(case.megabytes),
        "lent": lent,
    }
    # A right answer may be wordier than the reference's, as with lists in place of arrays.
    return run.case(request, cases.question.seconds, room=10 * len(json.dumps(case.expected)))


def mark_question(run: NotebookRun, slot: Slot, cases: Cases, example: Outcome | None) -> Mark:
    """Judge the hidden cases. `example` is how the function fared on one that students have."""
    stand_ins = {name: cases.name_in_probes(f) for name, f in cases.question.stand_ins.items()}
    mark = _mark_cases(run, slot, cases, example, {})
    if stand_ins and mark.points != slot.points:
        mark = better(mark, _mark_cases(run, slot, cases, None, stand_ins))
    return mark


def _mark_cases(
    run: NotebookRun, slot: Slot, cases: Cases, example: Outcome | None, lent: Mapping[str, str]
) -> Mark:
    name = cases.question.name
    stops = [example] if example and example.error in FATAL else []
    outcomes = []
    for case in cases.cases:
        outcome = stops[-1] if len(stops) >= MAX_STOPS else try_case(run, cases, case, lent)
        if outcome is None:
            return Mark(0.0, f"Your notebook defines no function called {name}.", error="NameError")
        outcomes.append(outcome)
        if outcome.error in ("KeyboardInterrupt", "SystemExit"):
            stops.append(outcome)

    verdict = cases.judge(outcomes, run.quote)
    if verdict.share == 1:
        return Mark(slot.points)
    is_blank = verdict.diagnosis == UNANSWERED
    shows_example = example and example.error not in FATAL and not is_blank
    return Mark(
        points=verdict.points(slot.points),
        diagnosis=verdict.diagnosis,
        failed=verdict.failed,
        traceback=example.traceback if example and shows_example else "",
        error=next((outcome.error for outcome in outcomes if outcome.error), ""),
        doubt=f"{name}: {verdict.diagnosis}" if any(o.shortcut for o in outcomes) else "",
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
