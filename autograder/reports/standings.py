"""Where each student stands now: the gradebook's scores, with what grading found."""

from collections import defaultdict
from dataclasses import dataclass

from nbgrader.api import Comment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties

from autograder.course.folder import Course
from autograder.intake.template import Slot, Template, load_templates
from autograder.records.results import Mark, Result, load_result


@dataclass(frozen=True)
class Item:
    """One student's score for one cell that has points."""

    #: The grade id, after the notebook's name if there are several.
    name: str
    slot: Slot
    score: float | None
    mark: Mark | None
    comments: list[str]
    is_overridden: bool
    #: The work changed after it was marked.
    is_outdated: bool


@dataclass(frozen=True)
class Standing:
    student: str
    result: Result
    items: list[Item]
    late_penalty: float

    @property
    def max_score(self) -> float:
        return sum(item.slot.points for item in self.items)

    @property
    def score(self) -> float | None:
        """The points so far, or None if nothing has been graded or marked."""
        scores = [item.score for item in self.items if item.score is not None]
        return round(max(sum(scores) - self.late_penalty, 0), 4) if scores else None

    @property
    def ungraded(self) -> list[str]:
        return [item.name for item in self.items if item.slot.is_test and item.score is None]

    @property
    def unmarked(self) -> list[str]:
        waiting = [
            i for i in self.items if i.is_outdated or (i.score is None and not i.slot.is_test)
        ]
        return [item.name for item in waiting]

    @property
    def status(self) -> str:
        if self.score is None and (self.ungraded or self.result.problem):
            return "not graded"
        if self.ungraded:
            return "partly graded"
        return "needs marking" if self.unmarked else "graded"

    @property
    def pending(self) -> str:
        """Why the score is not final, if it is not."""
        if self.status == "not graded":
            return f"not graded: {self.result.problem or ' '.join(self.reasons)}"
        if self.ungraded:
            return f"not graded: {', '.join(self.ungraded)}"
        return f"not marked yet: {', '.join(self.unmarked)}" if self.unmarked else ""

    @property
    def reasons(self) -> list[str]:
        """Why the submission needs a person, apart from the usual marking."""
        outdated = [
            f"{item.name} changed after it was marked." for item in self.items if item.is_outdated
        ]
        return [*filter(None, [self.result.problem]), *self.result.doubts, *outdated]


def standings(
    course: Course, gradebook: Gradebook, assignment: str, student: str | None = None
) -> list[Standing]:
    """Everyone's, or one student's. Late penalties are brought up to date with the marks first."""
    templates = load_templates(course, gradebook, assignment)
    record = gradebook.find_assignment(assignment)
    submissions = [s for s in record.submissions if student in (None, s.student_id)]
    wanted = [SubmittedAssignment.assignment_id == record.id]
    if student is not None:
        wanted.append(SubmittedAssignment.student_id == student)
    _assign_late_penalties(course, gradebook, submissions)

    # A few queries for the whole class: a query for each cell would take longer than grading.
    db = gradebook.db
    cells = {
        cell.id: f"{notebook.name}/{cell.name}"
        for notebook in record.notebooks
        for cell in notebook.grade_cells + notebook.solution_cells + notebook.task_cells
    }
    grades: dict[str, dict[str, Grade]] = defaultdict(dict)
    comments: dict[str, dict[str, Comment]] = defaultdict(dict)
    for table, rows in ((Grade, grades), (Comment, comments)):
        query = db.query(table, SubmittedAssignment.student_id).join(table.notebook)
        for row, whose in query.join(SubmittedNotebook.assignment).filter(*wanted):
            rows[whose][cells[row.cell_id]] = row
    penalties = db.query(
        SubmittedAssignment.student_id, SubmittedAssignment.late_submission_penalty
    )

    table_of_standings = []
    for whose, penalty in sorted(penalties.filter(*wanted)):
        result = load_result(course, assignment, whose)
        items = _items(templates, result, grades[whose], comments[whose])
        table_of_standings.append(Standing(whose, result, items, penalty))
    return table_of_standings


def _assign_late_penalties(
    course: Course, gradebook: Gradebook, submissions: list[SubmittedAssignment]
) -> None:
    penalties = AssignLatePenalties(config=course.config)
    penalties.init_plugin()
    for submission in submissions:
        late = submission.total_seconds_late
        for notebook in submission.notebooks:
            penalty = None
            if late > 0:
                assess = penalties.plugin_inst.late_submission_penalty
                penalty = assess(submission.student_id, notebook.score, late)
            notebook.late_submission_penalty = penalty and min(max(penalty, 0), notebook.score)
    gradebook.db.commit()


def _items(
    templates: list[Template],
    result: Result,
    grades: dict[str, Grade],
    comments: dict[str, Comment],
) -> list[Item]:
    items = []
    for template in templates:
        # A comment on code is written at the answer, and belongs with the test that follows.
        remarks: list[str] = []
        for slot in template.slots:
            key = f"{template.name}/{slot.grade_id}"
            if key in comments and comments[key].manual_comment:
                remarks.append(comments[key].manual_comment)
            if grade := grades.get(key):
                is_scored = grade.manual_score is not None or grade.auto_score is not None
                item = Item(
                    name=key if len(templates) > 1 else slot.grade_id,
                    slot=slot,
                    score=grade.score if is_scored else None,
                    mark=result.marks.get(key),
                    comments=remarks,
                    is_overridden=grade.manual_score is not None,
                    is_outdated=key in result.changed and grade.needs_manual_grade,
                )
                items.append(item)
                remarks = []
        if items:
            items[-1].comments.extend(remarks)
    return items
