"""The front page, and the history of all marks."""

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.marking import history
from autograder.marking.views.context import NAMES_COOKIE, desk, shows_names

pages = Blueprint("assignment", __name__)
pages.add_app_template_global(shows_names)


@pages.get("/")
def front() -> str:
    """The questions, each with its progress."""
    return render_template("front.html", questions=list(desk.questions.values()))


@pages.post("/names")
def toggle_names() -> ResponseReturnValue:
    """Show students' names in this browser, or hide them again."""
    response = redirect(url_for(".front"))
    response.set_cookie(NAMES_COOKIE, "" if shows_names() else "shown", samesite="Lax")
    return response


@pages.get("/history")
def changes() -> str:
    """The history of changes to marks."""
    actions = history.actions(desk, request.args.get("before", type=int))
    return render_template("history.html", actions=actions, page_size=history.PAGE_SIZE)


@pages.post("/history/<batch>/undo")
def undo(batch: str) -> ResponseReturnValue:
    """Take back one save."""
    answers = [desk.answer(grade_id) for grade_id in history.undo(desk, batch, g.marker)]
    desk.writes += 1
    for answer in answers:
        desk.note(answer)
    if request.accept_mimetypes.best == "application/json":
        return {"answers": [answer.id for answer in answers]}
    return redirect(url_for(".changes"), 303)
