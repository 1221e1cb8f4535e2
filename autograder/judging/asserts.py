"""The mark for an ordinary nbgrader test cell."""

import math
from dataclasses import replace

from autograder.execution.notebook import FATAL, CellRun, Failure
from autograder.execution.signs import FAILED
from autograder.intake.template import Slot
from autograder.notebooks.code import parse
from autograder.records.results import Mark
from autograder.selfcheck.verdict import UNANSWERED


def mark_asserts(slot: Slot, cell: CellRun) -> Mark:
    """Score a test by nbgrader's rules, except where those misread what its author meant."""
    if cell.failures:
        return _mark_failure(slot, cell.failures[0])
    # A test that gives points has taken its framework's failures into account.
    reporters = cell.reporters - {"framework"} if isinstance(cell.result, float) else cell.reporters
    if reporters or cell.result == FAILED:
        return Mark(0.0, "The test reported a failure.")
    if cell.result is None:
        return Mark(slot.points)
    if isinstance(cell.result, float):
        if math.isclose(cell.result, slot.points):
            return Mark(slot.points)
        if -1e-9 < cell.result < slot.points:
            return Mark(max(0.0, cell.result), "The test gave partial credit.")
        cause = f"gave {cell.result:g} points, but is worth {slot.points:g}"
    else:
        shown = "".join(item for item in cell.outputs.items if isinstance(item, str)).strip()
        cause = f"ends in {shown.rpartition(chr(10))[2][:100]}, which is neither a pass nor points"
    return not_graded(slot, "the test's result could not be read", f"The test {cause}.")


def not_graded(slot: Slot, reason: str, detail: str, mark: Mark | None = None) -> Mark:
    """Hold a test back for a person. The student reads the `reason`, and staff the `detail`."""
    doubt = f"{slot.grade_id}: {detail}"
    if mark and mark.points is not None:
        doubt += f" It would have had {mark.points:g} of {slot.points:g} points."
    diagnosis = f"Not graded: {reason}."
    return replace(mark or Mark(None), points=None, diagnosis=diagnosis, failed=(), doubt=doubt)


def _mark_failure(slot: Slot, failure: Failure) -> Mark:
    if failure.error == "NotImplementedError":
        return Mark(0.0, UNANSWERED, error=failure.error)
    visible = {statement.text for statement in parse(slot.released).statements}
    if failure.error in FATAL:
        diagnosis = FATAL[failure.error]
    elif failure.statement and failure.statement.text in visible:
        diagnosis = f"The test `{failure.statement.text[:300]}` failed with {failure.error}."
    else:
        diagnosis = f"A {'hidden ' * slot.hides}test failed with {failure.error}."
    return Mark(0.0, diagnosis, traceback=failure.for_student, error=failure.error)
