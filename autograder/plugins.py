"""What a course's nbgrader_config.py plugs into nbgrader's commands and formgrader's buttons."""

import csv
import io
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.api import Gradebook, SubmittedNotebook
from nbgrader.converters import GenerateAssignment
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import SaveCells
from traitlets.config import Config

from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.judging.whole_class import grade_class
from autograder.records.corrections import SaveCellsKeepingMarks
from autograder.records.gradebook import open_gradebook
from autograder.release.assignment import release_if_stale
from autograder.release.handout import write_handout
from autograder.release.proofreading import Proofread
from autograder.reports.pages import feedback_page
from autograder.reports.standings import Standing, standings

Resources = dict[str, Any]


def use_our_release(config: Config) -> None:
    config.GenerateAssignment.pre_convert_hook = _write_handout
    # Otherwise a fresh checkout's committed assignments are skipped, and the gradebook stays empty.
    config.GenerateAssignment.force = True
    config.GenerateAssignment.preprocessors = [
        SaveCellsKeepingMarks if step is SaveCells else step
        for step in GenerateAssignment.preprocessors.default_args[0]
    ] + [Proofread]


def use_our_grader(config: Config) -> None:
    config.Autograde.pre_convert_hook = _expect_the_courses_notebooks
    config.Autograde.exporter_class = ConfinedGrader
    config.Autograde.sanitize_preprocessors = []
    config.Autograde.autograde_preprocessors = []


def use_our_feedback(config: Config) -> None:
    config.GenerateFeedback.exporter_class = Feedback
    config.GenerateFeedback.preprocessors = []


def use_our_export(config: Config) -> None:
    config.ExportApp.plugin_class = ExportWithoutFalseZeros


def _write_handout(notebooks: list[str], **_: str) -> None:
    folder = Path(notebooks[0]).parent
    write_handout(Course.around(folder), folder.name)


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

    def from_filename(
        self, filename: str, resources: Any = None, **_: Any
    ) -> tuple[Any, Resources]:
        course, names = Course(Path(self.parent.coursedir.root)), resources["nbgrader"]
        text = self.make(course, names["assignment"], names["student"], Path(filename))
        return text, resources | {"output_extension": self.file_extension}

    def make(self, course: Course, assignment: str, student: str, notebook: Path) -> str:
        raise NotImplementedError


class ConfinedGrader(_CourseExporter):
    def _file_extension_default(self) -> str:
        return ".ipynb"

    def make(self, course: Course, assignment: str, student: str, notebook: Path) -> str:
        # nbgrader comes here twice for each notebook, and the first call grades them all.
        if notebook == Path(self.parent.notebooks[0]):
            release_if_stale(course, assignment)
            grade_class(course, assignment, [student], force=True)
            for reason in _standing(course, assignment, student).reasons:
                self.log.warning("%s: %s", student, reason)
        return (course.autograded(assignment, student) / notebook.name).read_text("utf-8")


class Feedback(_CourseExporter):
    def _file_extension_default(self) -> str:
        return ".html"

    def make(self, course: Course, assignment: str, student: str, notebook: Path) -> str:
        return feedback_page(assignment, _standing(course, assignment, student))


def _standing(course: Course, assignment: str, student: str) -> Standing:
    with open_gradebook(course) as gradebook:
        return standings(course, gradebook, assignment, student)[0]


class ExportWithoutFalseZeros(CsvExportPlugin):
    """nbgrader's columns, but with no score for work that was handed in and is not graded."""

    def export(self, gradebook: Gradebook) -> None:
        super().export(gradebook)
        graded = {
            (assignment.name, submission.student_id)
            for assignment in gradebook.assignments
            for submission in assignment.submissions
            if not any(map(_has_an_ungraded_test, submission.notebooks))
        }
        path = Path(self.to or "grades.csv")
        header, *rows = csv.reader(io.StringIO(path.read_text()))
        submitted = Course.around(Path.cwd()).submitted
        for row in rows:
            assignment, student = row[0], row[3]
            if (assignment, student) not in graded and (submitted / student / assignment).is_dir():
                row[-4] = row[-2] = ""  # raw_score and score
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([header, *rows])
        write_atomically(path, text.getvalue().encode())


def _has_an_ungraded_test(notebook: SubmittedNotebook) -> bool:
    written = {
        cell.name for cell in notebook.notebook.solution_cells + notebook.notebook.task_cells
    }
    tests = [grade for grade in notebook.grades if grade.name not in written]
    return any(grade.auto_score is None and grade.manual_score is None for grade in tests)
