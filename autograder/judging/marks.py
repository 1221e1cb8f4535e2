"""The mark for one of our questions."""

import json
from collections.abc import Mapping
from typing import Any

from autograder.execution.notebook import FATAL, NotebookRun
from autograder.intake.template import Slot
from autograder.judging.cases import Cases
from autograder.judging.wrong_results import wrong_result
from autograder.records.results import Mark
from autograder.selfcheck.findings import Case
from autograder.selfcheck.trial import Outcome
from autograder.selfcheck.verdict import STOPS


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
        wrong_result=wrong_result(verdict, cases),
    )


def better(first: Mark, second: Mark) -> Mark:
    """The mark with more points, and of equals the first."""
    return second if (second.points or 0) > (first.points or 0) else first
