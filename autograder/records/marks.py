"""People's marks: finding them, changing them, and settling those that are held back."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from nbgrader.api import Grade, Gradebook, SubmittedAssignment, SubmittedNotebook

from autograder.records.basis import Basis, hold_reason, outdated_basis
from autograder.records.tables import Change, GradeBasis, Ticks, transaction


@dataclass(frozen=True)
class GradeRecord:
    """One student's grade for one cell, with what it stands for."""

    student: str
    #: `<notebook>/<grade id>`.
    key: str
    points: float
    grade: Grade
    basis: GradeBasis | None
    stored_ticks: Ticks | None

    @property
    def ticks(self) -> Ticks | None:
        """What its mark is made of, unless a score was typed over that in formgrader."""
        ticks = self.stored_ticks
        return ticks if ticks and ticks.score == self.grade.manual_score else None

    @property
    def score(self) -> float | None:
        """With any extra credit. None while it has no score, or its mark is held back."""
        grade = self.grade
        base = grade.auto_score if grade.manual_score is None else grade.manual_score
        return None if base is None or self.held else base + (grade.extra_credit or 0)

    @property
    def held(self) -> str:
        """Why its mark does not count yet, if it does not."""
        return hold_reason(self.grade, self.basis, self.points)


def grade_records(
    gradebook: Gradebook, assignment: str, student: str | None = None
) -> list[GradeRecord]:
    """Everyone's, or one student's, in one query: one for each cell would outlast grading."""
    entry = gradebook.find_assignment(assignment)
    cells = {
        cell.id: (f"{notebook.name}/{cell.name}", cell.max_score)
        for notebook in entry.notebooks
        for cell in notebook.grade_cells + notebook.task_cells
    }
    query = (
        gradebook.db.query(Grade, SubmittedAssignment.student_id, GradeBasis, Ticks)
        .join(Grade.notebook)
        .join(SubmittedNotebook.assignment)
        .outerjoin(GradeBasis, GradeBasis.grade_id == Grade.id)
        .outerjoin(Ticks, Ticks.grade_id == Grade.id)
        .filter(SubmittedAssignment.assignment_id == entry.id)
    )
    if student is not None:
        query = query.filter(SubmittedAssignment.student_id == student)
    return [
        GradeRecord(whose, *cells[grade.cell_id], grade, basis, ticks)
        for grade, whose, basis, ticks in query.order_by(SubmittedAssignment.student_id)
    ]


def set_mark(
    gradebook: Gradebook,
    record: GradeRecord,
    score: float | None,
    extra_credit: float | None,
    *,
    marker: str,
    reason: str = "",
) -> None:
    """Give a mark for the current basis, and keep the one before. Call it in a `transaction`."""
    grade, before = record.grade, _state(record.grade)
    grade.manual_score, grade.extra_credit = score, extra_credit
    grade.needs_manual_grade = score is None and grade.auto_score is None
    if record.basis:
        record.basis.marked = None
    gradebook.db.add(
        Change(
            grade_id=grade.id,
            marker=marker,
            time=now(),
            reason=reason,
            before=before,
            after=_state(grade),
        )
    )


def now() -> datetime:
    """The time in UTC with no zone, as nbgrader stores its times."""
    return datetime.now(UTC).replace(tzinfo=None)


def settle_marks(
    gradebook: Gradebook,
    assignment: str,
    action: str,
    marker: str,
    students: Collection[str] = (),
    keys: Collection[str] = (),
) -> int:
    """Keep, rescale or withdraw the held marks of these students and cells, and count them.

    A mark for work that is known to have changed is kept or rescaled only if its student is named.
    """
    settled = 0
    with transaction(gradebook):
        for record in grade_records(gradebook, assignment):
            is_named = record.student in students
            if record.held and (is_named or not students) and (record.key in keys or not keys):
                mark = (None, None) if action == "withdraw" else _kept(record, action, is_named)
                if mark:
                    set_mark(gradebook, record, *mark, marker=marker, reason=action)
                    settled += 1
    return settled


def _kept(
    record: GradeRecord, action: str, is_named: bool
) -> tuple[float | None, float | None] | None:
    marked_for = outdated_basis(record.grade, record.basis)
    if not (marked_for and record.basis):
        return None
    if marked_for.files and not (
        is_named or marked_for.has_the_work_of(Basis(**record.basis.current))
    ):
        return None
    score = record.grade.manual_score
    if action == "rescale":
        if marked_for.points in (0, record.points):
            return None
        score = score and round(score * record.points / marked_for.points, 2)
    return (score, record.grade.extra_credit) if 0 <= (score or 0) <= record.points else None


def _state(grade: Grade) -> dict[str, Any]:
    return {"score": grade.manual_score, "extra_credit": grade.extra_credit}
