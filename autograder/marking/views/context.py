"""What every view has at hand."""

from typing import cast

from flask import current_app, request
from nbgrader.api import Student
from werkzeug.local import LocalProxy

from autograder.marking.access import Access
from autograder.marking.desk import Desk

desk = cast(Desk, LocalProxy(lambda: current_app.extensions["desk"]))
access = cast(Access, LocalProxy(lambda: current_app.extensions["access"]))

NAMES_COOKIE = "latent-names"


def shows_names() -> bool:
    """Marking is anonymous until a marker asks for names, in their own browser."""
    return request.cookies.get(NAMES_COOKIE) == "shown"


def full_name(student: Student) -> str:
    """Their id, after their name if that is known."""
    name = " ".join(filter(None, [student.first_name, student.last_name]))
    return f"{name} ({student.id})" if name else str(student.id)


def typed(field: str) -> str:
    """A field of the form, without the line ends that browsers add."""
    return request.form.get(field, "").replace("\r\n", "\n").strip()
