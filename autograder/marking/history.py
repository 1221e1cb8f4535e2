"""Who changed which marks, and taking a change back."""

from dataclasses import dataclass

from nbgrader.api import Grade
from sqlalchemy import func

from autograder.marking.answers import label
from autograder.marking.desk import Desk
from autograder.marking.refusals import Clash, Refused
from autograder.records.basis import Basis
from autograder.records.marks import Ticked, set_mark
from autograder.records.rubrics import RUBRIC_EDITED, score_for
from autograder.records.tables import Change, transaction

PAGE_SIZE = 50


@dataclass(frozen=True)
class Action:
    """The changes of one save, edit or command."""

    last: Change
    cell_id: str
    count: int
    first_id: int

    @property
    def is_rubric_edit(self) -> bool:
        return self.last.reason == RUBRIC_EDITED


def actions(desk: Desk, before: int | None) -> list[Action]:
    """A page of them, latest first, from before the change with that id."""
    db = desk.gradebook.db
    query = db.query(Change, Grade.cell_id).join(Grade, Grade.id == Change.grade_id)
    query = query.filter(Grade.cell_id.in_(desk.questions)).order_by(Change.id.desc())
    found: list[Action] = []
    while len(found) < PAGE_SIZE:
        if not (row := (query.filter(Change.id < before) if before else query).first()):
            break
        batch = db.query(func.count(), func.min(Change.id)).filter(Change.batch == row[0].batch)
        found.append(Action(row[0], row[1], *batch.one()))
        before = found[-1].first_id
    return found


def undo(desk: Desk, batch: str, marker: str) -> list[str]:
    """Put back the marks that an action changed, all or none, and return those answers' ids.

    A mark that was given for other work or another question comes back held.
    """
    with transaction(desk.gradebook):
        changes = desk.gradebook.db.query(Change).filter_by(batch=batch).all()
        for change in changes:
            answer, before = desk.answer(change.grade_id), change.before
            if change.reason == RUBRIC_EDITED:
                raise Refused("These marks followed the rubric. Put back its earlier version.")
            if not answer.is_left_by(change):
                raise Clash(f"{label(answer.id)} was changed again since, so nothing was undone.")
            score, basis = before["score"], before["basis"] and Basis(**before["basis"])
            ticked = before["ticked"] and Ticked(**before["ticked"])
            if ticked and not (basis and basis.points != answer.record.points):
                score = score_for(answer.rubric.items, ticked, answer.record.points)
            has_comment = answer.comment_row and "comment" in before
            set_mark(
                desk.gradebook,
                answer.record,
                score,
                before["extra_credit"],
                marker=marker,
                reason="undo",
                ticked=ticked,
                comment=(answer.comment_row, before["comment"]) if has_comment else None,
                given_for=basis,
            )
        return [change.grade_id for change in changes]
