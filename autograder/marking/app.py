"""The Flask application: its pages, its guard, and what it says when something fails."""

import mimetypes
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from flask import Flask, g, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException

from autograder.course.errors import CourseError
from autograder.marking.access import Access
from autograder.marking.answers import label
from autograder.marking.desk import Desk
from autograder.marking.refusals import Refused
from autograder.marking.views import assignment, files, markers, question, rubric, students
from autograder.reports.rendering import render_markdown

MAX_REQUEST_BYTES = 1_000_000


def create_app(desk: Desk, access: Access) -> Flask:
    """The app for one assignment."""
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may call it plain text.
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.extensions.update(desk=desk, access=access)
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(desk=desk, owner=access.owner)
    app.jinja_env.filters.update(
        markdown=lru_cache(1000)(render_markdown), number=_number, when=_when, label=label
    )
    access.guard(app, desk)
    for view in (assignment, files, markers, question, rubric, students):
        app.register_blueprint(view.pages)
    for kind in (HTTPException, Refused, CourseError, SQLAlchemyError, OSError):
        app.register_error_handler(kind, _explain)

    app.teardown_request(lambda _: desk.gradebook.db.remove())
    return app


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description
    elif isinstance(error, Refused):
        status, message = error.status, str(error)
    else:  # Such as a full disk, or a gradebook that another program keeps locked.
        status, message = 503, f"The course could not be used: {getattr(error, 'orig', error)}."
    if request.accept_mimetypes.best == "application/json":
        return {"error": message}, status
    g.setdefault("marker", None)
    return render_template("error.html", message=message), status


def _number(value: Any) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def _when(time: datetime) -> str:
    return f"{time.replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M}"
