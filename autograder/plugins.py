"""What a course's nbgrader_config.py plugs into nbgrader's commands and formgrader's buttons."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import SaveCells
from traitlets.config import Config

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.intake.template import load_templates
from autograder.judging.whole_class import grade_class, outdated_students
from autograder.records.classes import doubt_other_classes
from autograder.records.corrections import SaveCellsKeepingMarks
from autograder.records.gradebook import gradebook_to_change, open_gradebook
from autograder.release.assignment import release_if_stale
from autograder.release.handout import write_handout
from autograder.release.proofreading import Proofread
from autograder.reports.changes import penalties, take_changes
from autograder.reports.feedback import Explainer
from autograder.reports.pages import Pages
from autograder.reports.standings import Standing, standings
from autograder.reports.writing import spreadsheet_cell, write_reports

Resources = dict[str, Any]

EXPORT_COLUMNS = [
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
]


def use_our_release(config: Config) -> None:
    """Make nbgrader's Generate add the handout, keep marks and refuse leaks."""
    config.GenerateAssignment.pre_convert_hook = _write_handout
    # Otherwise a fresh checkout's committed assignments are skipped, and the gradebook stays empty.
    config.GenerateAssignment.force = True
    config.GenerateAssignment.preprocessors = [
        SaveCellsKeepingMarks if step is SaveCells else step
        for step in GenerateAssignment.preprocessors.default_args[0]
    ] + [Proofread]


def use_our_grader(config: Config) -> None:
    """Make nbgrader's Autograde confine students' code, and score it as `latent grade` does."""
    config.Autograde.pre_convert_hook = _expect_the_courses_notebooks
    config.Autograde.exporter_class = ConfinedGrader
    config.Autograde.sanitize_preprocessors = []
    config.Autograde.autograde_preprocessors = []


def use_our_feedback(config: Config) -> None:
    """Make nbgrader's Generate Feedback write our pages, which show no hidden test."""
    config.GenerateFeedback.exporter_class = Feedback
    config.GenerateFeedback.preprocessors = []
    # Otherwise the page that grading wrote is kept, without the marks that were given since.
    config.GenerateFeedback.force = True


def use_our_export(config: Config) -> None:
    """Make `nbgrader export` leave out the scores that are not final."""
    config.ExportApp.plugin_class = ExportFinalGrades


def _write_handout(notebooks: list[str], **_: str) -> None:
    folder = Path(notebooks[0]).parent
    with gradebook_to_change(course := Course.around(folder)):
        write_handout(course, folder.name)


def _expect_the_courses_notebooks(notebooks: list[str], **_: str) -> None:
    """nbgrader skips a notebook that was renamed. Our grader finds it by its content."""
    folder = Path(notebooks[0]).parent
    names = sorted(
        path.name for path in Course.around(Path.cwd()).source(folder.name).glob("*.ipynb")
    )
    notebooks[:] = [str(folder / name) for name in names]


class _CourseExporter(Exporter):
    """Ignores the file that nbgrader names, and makes its output from the student's submission."""

    parent: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # nbgrader's hooks run after each student. The class's reports are needed once, at the end.
        convert = self.parent.convert_notebooks
        self.parent.convert_notebooks = lambda: self._with_reports(convert)
        self.assignments: set[str] = set()

    def _with_reports(self, convert: Callable[[], None]) -> None:
        try:
            convert()
        finally:
            for assignment in sorted(self.assignments):
                write_reports(Course(Path(self.parent.coursedir.root)), assignment)

    def from_filename(
        self, filename: str, resources: Any = None, **_: Any
    ) -> tuple[Any, Resources]:
        course, names = Course(Path(self.parent.coursedir.root)), resources["nbgrader"]
        text = self.make(course, names["assignment"], names["student"], Path(filename))
        self.assignments.add(names["assignment"])
        return text, resources | {"output_extension": self.file_extension}

    def make(self, course: Course, assignment: str, student: str, notebook: Path) -> str:
        raise NotImplementedError


class ConfinedGrader(_CourseExporter):
    """Grades a submission in the place of nbgrader's executor."""

    def _file_extension_default(self) -> str:
        return ".ipynb"

    def make(self, course: Course, assignment: str, student: str, notebook: Path) -> str:
        # nbgrader comes here twice for each notebook, and the first call grades them all.
        if notebook == Path(self.parent.notebooks[0]):
            release_if_stale(course, assignment)
            grade_class(course, assignment, [student], force=True)
            with open_gradebook(course) as gradebook:
                [standing] = theirs = standings(course, gradebook, assignment, student)
                notes = take_changes(gradebook, assignment, theirs) + penalties(theirs)
            for note in notes + [f"{student}: {reason}" for reason in standing.reasons]:
                self.log.warning("%s", note)
        return (course.autograded(assignment, student) / notebook.name).read_text("utf-8")


class Feedback(_CourseExporter):
    """Gives nbgrader a student's feedback page."""

    def _file_extension_default(self) -> str:
        return ".html"

    def make(self, course: Course, assignment: str, student: str, notebook: Path) -> str:
        with open_gradebook(course) as gradebook:
            [standing] = standings(course, gradebook, assignment, student)
            pages = Pages(course, assignment, load_templates(course, gradebook, assignment))
        return pages.page(student, Explainer(course, assignment).explain(standing))


class ExportFinalGrades(ExportPlugin):
    """nbgrader's columns, but with no score for work that was handed in and is not final."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course.around(Path.cwd())
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        table.writerow(EXPORT_COLUMNS)
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            submissions = {entry.student_id: entry for entry in assignment.submissions}
            final = self._final_grades(course, assignment.name) if submissions else {}
            handed_in = {*submissions, *course.submitters(assignment.name)}
            for student in gradebook.students:
                if self.student and student.id not in map(str, self.student):
                    continue
                scores: list[Any] = ["" if student.id in handed_in else 0.0] * 3
                if standing := final.get(student.id):
                    penalty, score = float(standing.late_penalty), float(standing.score or 0)
                    scores = [score + penalty, penalty, score]
                time = submissions[student.id].timestamp if student.id in submissions else None
                texts = [student.id, student.last_name, student.first_name, student.email]
                start = [assignment.name, assignment.duedate, time, *map(spreadsheet_cell, texts)]
                table.writerow([*start, *scores, assignment.max_score])
        write_atomically(Path(self.to or "grades.csv"), text.getvalue().encode())

    def _final_grades(self, course: Course, assignment: str) -> dict[str, Standing]:
        try:
            release_if_stale(course, assignment)
            outdated_students(course, assignment)
        except CourseError as error:
            self.log.warning("%s has no scores: %s", assignment, error)
            return {}
        with gradebook_to_change(course) as gradebook:
            doubt_other_classes(gradebook, assignment)
            everyone = write_reports(course, assignment)
            notes = take_changes(gradebook, assignment, everyone) + penalties(everyone)
        for note in notes + [f"{s.label}: {s.pending}" for s in everyone if s.pending]:
            self.log.warning("%s: %s", assignment, note)
        return {standing.student: standing for standing in everyone if not standing.pending}
