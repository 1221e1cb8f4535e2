"""All that the app keeps between requests. None of it is lost when the app is killed."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from nbgrader.api import Comment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import select

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.intake.template import load_templates
from autograder.marking.answers import Answer, read_answer
from autograder.marking.piles import Pile
from autograder.marking.questions import Question, load_questions
from autograder.marking.refusals import Clash
from autograder.reports.work import Work, read_work


class Desk:
    """One assignment's questions and piles. Each thread has its own session of the gradebook."""

    def __init__(self, course: Course, gradebook: Gradebook, assignment: str) -> None:
        self.course, self.gradebook, self.assignment = course, gradebook, assignment
        self.piles: dict[str, Pile] = defaultdict(Pile)
        #: Each answer's id -> its student.
        self.students: dict[str, str] = {}
        #: How many requests have changed the gradebook.
        self.writes = 0
        #: How many students needed a person when the reports were last written.
        self.cases: int | None = None
        #: What went wrong in the last turn of each job of the upkeep, if anything did.
        self.troubles: dict[str, str] = {}
        self._load(self._notebook_times())
        self.refresh()

    @property
    def questions(self) -> dict[str, Question]:
        """Read again when a notebook changes. While a release is half written, the last stand."""
        with suppress(OSError, ValueError, CourseError):
            if (times := self._notebook_times()) != self._times:
                self._load(times)
        return self._questions

    def question(self, cell_id: str) -> Question:
        if question := self.questions.get(cell_id):
            return question
        raise Clash(f"This question is not part of {self.assignment}.")

    def answer(self, grade_id: str) -> Answer:
        """As the gradebook has it now."""
        cell_id = self.gradebook.db.scalar(select(Grade.cell_id).filter_by(id=grade_id))
        return read_answer(self.gradebook, self.question(cell_id), grade_id)

    def work(self, student: str) -> Work:
        folder = self.course.autograded(self.assignment, student)
        return read_work(folder, self._templates, self.course.release(self.assignment))

    def note(self, answer: Answer) -> None:
        """Bring the answer's place in its pile up to date."""
        self.piles[answer.question.id].note(answer.id, answer.record.score is None, answer.comment)

    def refresh(self) -> None:
        """Fill the piles from the gradebook, which formgrader and `latent grade` also change."""
        db, questions, writes = self.gradebook.db, self.questions, self.writes
        present = set(self.course.submitters(self.assignment))
        columns = Grade.id, Grade.cell_id, Grade.manual_score, Grade.auto_score
        grades = select(*columns, Grade.needs_manual_grade, SubmittedAssignment.student_id)
        grades = grades.join(Grade.notebook).join(SubmittedNotebook.assignment)
        is_waiting: dict[str, dict[str, bool]] = defaultdict(dict)
        students = {}
        for row in db.execute(grades.where(Grade.cell_id.in_(questions))).all():
            if row.student_id in present:
                score = row.auto_score if row.manual_score is None else row.manual_score
                is_valid = 0 <= (row.manual_score or 0) <= questions[row.cell_id].slot.points
                is_counted = score is not None and is_valid and not row.needs_manual_grade
                is_waiting[row.cell_id][row.id], students[row.id] = not is_counted, row.student_id
        comments = defaultdict(list)
        typed = select(Comment.cell_id, Comment.manual_comment).where(Comment.manual_comment != "")
        for cell_id, text in db.execute(typed).all():
            comments[cell_id].append(text)
        if writes == self.writes:  # Or a save has overtaken these rows, and the next turn has it.
            self.students = students
            for question in questions.values():
                self.piles[question.id].fill(is_waiting[question.id], comments[question.comment_id])

    def _load(self, times: dict[Path, int]) -> None:
        where = self.course, self.gradebook, self.assignment
        self._templates = templates = load_templates(*where)
        self._questions, self._times = load_questions(*where, templates), times

    def _notebook_times(self) -> dict[Path, int]:
        folders = self.course.source(self.assignment), self.course.release(self.assignment)
        return {path: path.stat().st_mtime_ns for f in folders for path in f.glob("*.ipynb")}
