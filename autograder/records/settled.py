"""Cases that a person has dealt with. One comes back when the work or the reason changes."""

from collections import defaultdict

from nbgrader.api import Gradebook

from autograder.records.marks import now
from autograder.records.tables import Handin, Settlement


def settled_findings(
    gradebook: Gradebook, assignment: str, student: str | None = None
) -> dict[str, dict[str, Settlement]]:
    """For everyone or one student, each finding that is settled for their present work."""
    is_theirs = (Handin.assignment == Settlement.assignment) & (
        Handin.student == Settlement.student
    )
    query = gradebook.db.query(Settlement).outerjoin(Handin, is_theirs)
    query = query.filter(
        Settlement.assignment == assignment, Settlement.files.is_not_distinct_from(Handin.files)
    )
    if student is not None:
        query = query.filter(Settlement.student == student)
    settled: dict[str, dict[str, Settlement]] = defaultdict(dict)
    for row in query.order_by(Settlement.id):
        if row.is_settled:
            settled[row.student][row.reason] = row
        else:
            settled[row.student].pop(row.reason, None)
    return dict(settled)


def set_settled(
    gradebook: Gradebook,
    assignment: str,
    student: str,
    finding: str,
    is_settled: bool,
    *,
    marker: str,
    note: str = "",
) -> None:
    """Settle a finding, or open it again. Call it in a `transaction`."""
    handin = gradebook.db.get(Handin, (assignment, student))
    gradebook.db.add(
        Settlement(
            assignment=assignment,
            student=student,
            reason=finding,
            files=handin.files if handin else None,
            is_settled=is_settled,
            note=note,
            marker=marker,
            time=now(),
        )
    )
