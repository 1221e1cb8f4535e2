"""Bringing every report up to date with the gradebook."""

import csv
import io
from pathlib import Path

from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.intake.attachments import NBGRADER_FILES
from autograder.records.gradebook import gradebook_to_change
from autograder.reports.pages import feedback_page, overview_page
from autograder.reports.standings import Standing, standings


def table_path(course: Course, assignment: str) -> Path:
    return course.root / "grades" / f"{assignment}.csv"


def overview_path(course: Course, assignment: str) -> Path:
    return course.root / "grades" / f"{assignment}.html"


def feedback_path(course: Course, assignment: str, student: str) -> Path:
    return course.feedback(assignment, student) / f"{assignment}.html"


def write_reports(course: Course, assignment: str) -> list[Standing]:
    with gradebook_to_change(course) as gradebook:
        everyone = standings(course, gradebook, assignment)
        for standing in everyone:
            _write(
                feedback_path(course, assignment, standing.student),
                feedback_page(assignment, standing),
            )
            for name in NBGRADER_FILES:
                if (path := course.autograded(assignment, standing.student) / name).is_file():
                    folder = course.feedback(assignment, standing.student)
                    write_atomically(folder / name, path.read_bytes())
        _write(
            overview_path(course, assignment),
            overview_page(assignment, everyone, course.directory.feedback_directory),
        )
        _write(table_path(course, assignment), _table(everyone))
    return everyone


def _write(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="replace"))


def _table(everyone: list[Standing]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    questions = [item.name for standing in everyone[:1] for item in standing.items]
    table.writerow(
        ["student", "status", "score", "max_score", "late_penalty", "name", *questions, "notes"]
    )
    for standing in everyone:
        row = [
            *(standing.student, standing.status, standing.score, standing.max_score),
            *(standing.late_penalty, standing.name),
            *(item.score for item in standing.items),
            " ".join(" ".join(standing.reasons).split()),
        ]
        table.writerow(map(spreadsheet_cell, row))
    return text.getvalue()


def spreadsheet_cell(value: str | float | None) -> str:
    if isinstance(value, str):
        # A spreadsheet would run text that starts like this as a formula.
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if value is None else f"{value:g}"
