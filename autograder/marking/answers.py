"""One student's answer to one question: its mark, and saving another without overwriting anyone."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from nbgrader.api import Comment, Gradebook

from autograder.marking.questions import Question
from autograder.marking.refusals import Clash, Refused
from autograder.records.fingerprints import digest
from autograder.records.marks import (
    GradeRecord,
    Ticked,
    cell_records,
    kept_mark,
    mark_state,
    set_mark,
)
from autograder.records.rubrics import Rubric, rubric_in_use, score_for, store_rubric
from autograder.records.tables import Change

MAX_COMMENT_CHARACTERS = 20_000


@dataclass(frozen=True)
class Entry:
    """What a marker entered."""

    score: float | None
    extra_credit: float | None = None
    ticks: frozenset[int] = frozenset()
    comment: str = ""
    reason: str = ""
    #: "save", or what to do with the mark that is there: "keep", "rescale" or "withdraw".
    action: str = "save"
    #: Whether it answers a student's request, so that a changed score needs a reason.
    is_regrade: bool = False


@dataclass(frozen=True)
class Answer:
    """Read it before the notebook, so that newer work on the screen makes its stamp outdated."""

    gradebook: Gradebook
    question: Question
    record: GradeRecord
    comment_row: Comment | None
    rubric: Rubric

    @property
    def id(self) -> str:
        return str(self.record.grade.id)

    @property
    def comment(self) -> str:
        return (self.comment_row and self.comment_row.manual_comment) or ""

    @property
    def ticks(self) -> frozenset[int]:
        stored = self.record.ticks.items if self.record.ticks else ()
        return frozenset(item.id for item in self.rubric.items if item.id in stored)

    @property
    def stamp(self) -> str:
        """Digests of all that a screen shows and a save relies on."""
        return ".".join(digest([], part)[:12] for part in self._stamped().values())

    def _stamped(self) -> dict[str, Any]:
        record, grade = self.record, self.record.grade
        basis = record.basis.current if record.basis else {}
        return {
            "The student's work": [basis.get("files"), basis.get("work"), grade.auto_score],
            "The question": [basis.get("question"), self.question.digest, record.points],
            "The rubric": [asdict(item) for item in self.rubric.items],
            "The mark": [grade.manual_score, grade.extra_credit, self.comment, sorted(self.ticks)],
        }

    def changed_since(self, stamp: str) -> list[str]:
        """The parts that differ from those of an earlier stamp."""
        seen = [*stamp.split("."), *[""] * 4]
        parts = zip(self._stamped(), self.stamp.split("."), seen, strict=False)
        return [name for name, current, earlier in parts if current != earlier]

    def clash(self, stamp: str) -> str:
        """What has changed since a screen with this stamp was drawn, in words."""
        changed = self.changed_since(stamp)
        sentences = [f"{part} has changed." for part in changed if part != "The mark"]
        if "The mark" in changed:
            score = self.record.grade.manual_score
            did = "changed this mark" if score is None else f"gave this answer {score:g}"
            sentences.append(f"{self.marked_by or 'Someone in formgrader'} {did} meanwhile.")
        return " ".join(sentences)

    @cached_property
    def history(self) -> list[Change]:
        """Latest first."""
        query = self.gradebook.db.query(Change).filter_by(grade_id=self.id)
        return list(query.order_by(Change.id.desc()))

    @property
    def marked_by(self) -> str | None:
        """Who left the mark as it is, unless that was done outside our commands."""
        return next((c.marker for c in self.history[:1] if self.is_left_by(c)), None)

    def is_left_by(self, change: Change) -> bool:
        """Whether the mark is still as this change left it."""
        state = mark_state(self.record, self.comment_row)
        return all(state.get(part) == v for part, v in change.after.items() if part != "basis")

    def can(self, action: str) -> bool:
        """Whether its held mark can be kept, or rescaled."""
        return kept_mark(self.record, action, is_named=True) is not None


def label(grade_id: str) -> str:
    """What an answer is called where its author is not named."""
    return f"Answer {grade_id[:5]}"


def read_answer(gradebook: Gradebook, question: Question, grade_id: str) -> Answer:
    """In a few look-ups by key, whatever the size of the class."""
    for record in cell_records(gradebook, question.id, grade_id):
        where = {"cell_id": question.comment_id, "notebook_id": record.grade.notebook_id}
        comment = gradebook.db.query(Comment).filter_by(**where).one_or_none()
        rubric = rubric_in_use(gradebook, question.id, question.model.items)
        return Answer(gradebook, question, record, comment, rubric)
    raise Clash("This answer is no longer in the gradebook.")


def save(answer: Answer, stamp: str, entry: Entry, marker: str) -> None:
    """Store the entry, if the answer is as its `stamp` says. Call it in a `transaction`."""
    record, grade = answer.record, answer.record.grade
    is_there = (
        entry.action == "save"
        and (entry.score, entry.extra_credit or 0) == (grade.manual_score, grade.extra_credit or 0)
        and (entry.ticks, entry.comment) == (answer.ticks, answer.comment.strip())
        and (record.score is not None or (entry.comment and not record.held))
    )
    changed = answer.changed_since(stamp)
    if is_there and changed in ([], ["The mark"]):  # A save is sent again if its reply was lost.
        return
    if changed:
        raise Clash(answer.clash(stamp))

    score, extra_credit = _checked(answer, entry)
    ticked = None
    if entry.action == "save" and score is not None and answer.rubric.items:
        question, items, ticks = answer.question, answer.rubric.items, sorted(entry.ticks)
        summed = score_for(items, Ticked(ticks, 0), record.points)
        ticked = Ticked(ticks, round(score - summed, 4))
        if answer.rubric.source is None:
            store_rubric(answer.gradebook, question.id, items, question.model.items, marker)
    set_mark(
        answer.gradebook,
        record,
        score,
        extra_credit,
        marker=marker,
        reason=entry.reason or ("" if entry.action == "save" else entry.action),
        ticked=ticked,
        comment=(answer.comment_row, entry.comment) if answer.comment_row else None,
    )


def _checked(answer: Answer, entry: Entry) -> tuple[float | None, float | None]:
    record, grade = answer.record, answer.record.grade
    if len(entry.comment) > MAX_COMMENT_CHARACTERS:
        raise Refused(f"A comment may have {MAX_COMMENT_CHARACTERS:,} characters.")
    if entry.action == "withdraw":
        return None, None
    if entry.action != "save":
        if mark := kept_mark(record, entry.action, is_named=True):
            return mark
        raise Refused("This mark cannot be kept or rescaled. Give it a new score.")
    if entry.score is None and grade.auto_score is None and not entry.comment:
        raise Refused("Tick an item or type a score.")
    if not 0 <= (entry.score or 0) <= record.points:
        raise Refused(
            f"The score must be between 0 and {record.points:g}. "
            "Points above the maximum belong in the extra credit."
        )
    if (entry.extra_credit or 0) < 0:
        raise Refused("Extra credit cannot be negative.")
    if not entry.ticks <= {item.id for item in answer.rubric.items}:
        raise Refused("A ticked item is not in the rubric.")
    is_other = (entry.score, entry.extra_credit or 0) != (
        grade.manual_score,
        grade.extra_credit or 0,
    )
    is_override = record.score is not None and (entry.is_regrade or answer.question.slot.is_test)
    if is_other and is_override and not entry.reason:
        raise Refused("Give a reason for changing this score.")
    return entry.score, entry.extra_credit or None
