"""Whole notebooks, students' other files, and the reports."""

import io
from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from autograder.marking.display import Display, File, is_pdf
from autograder.marking.views.context import desk
from autograder.reports.rendering import stylesheet
from autograder.reports.writing import feedback_path, overview_path

pages = Blueprint("files", __name__)

REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


@pages.get("/work.css")
def work_styles() -> Response:
    """The style sheet for students' work."""
    return Response(stylesheet(), mimetype="text/css")


@pages.get("/answers/<grade_id>/notebook")
def notebook(grade_id: str) -> str:
    """The whole notebook that an answer is in."""
    return render_template("notebook.html", display=Display(desk, desk.answer(grade_id)))


@pages.get("/answers/<grade_id>/files/<int:number>")
def attachment(grade_id: str, number: int) -> Response:
    """A PDF goes to the browser's own viewer. Anything else can only be downloaded."""
    work = desk.work(desk.answer(grade_id).record.student)
    if number >= len(work.attachments):
        abort(404, "The student has handed in other files since.")
    content = (work.folder / work.attachments[number]).read_bytes()
    return send_file(
        io.BytesIO(content),
        "application/pdf" if is_pdf(content) else "application/octet-stream",
        as_attachment=not is_pdf(content),
        download_name=File(number, work.attachments[number]).anonymous_name,
    )


@pages.get("/grades/overview")
def overview() -> Response:
    """It is served from the depth of its file, so that its relative links come to `linked`."""
    return _report(overview_path(desk.course, desk.assignment))


@pages.get("/<path:step>/<student>/<assignment>/<name>")
def linked(step: str, student: str, assignment: str, name: str) -> ResponseReturnValue:
    """A student's feedback page, and for any other file of theirs the app's page on them."""
    if assignment != desk.assignment or student not in desk.students.values():
        abort(404)
    if step == desk.course.directory.feedback_directory:
        return _report(feedback_path(desk.course, assignment, student))
    return redirect(url_for("students.student", id=student))


def _report(path: Path) -> Response:
    if not path.is_file():
        abort(404, "This report is not written yet. Try again in a moment.")
    headers = {"Content-Security-Policy": REPORT_POLICY}
    return Response(path.read_bytes(), headers=headers, mimetype="text/html")
