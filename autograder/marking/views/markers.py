"""Giving markers their links, and taking them back."""

from flask import Blueprint, abort, g, render_template, request, url_for

from autograder.marking.refusals import Refused
from autograder.marking.views.context import access, desk, typed
from autograder.records.markers import issue_token, markers, revoke_token

pages = Blueprint("markers", __name__)

MAX_NAME_CHARACTERS = 60


@pages.route("/markers", methods=["GET", "POST"])
def manage() -> str:
    """List the markers, and make or revoke their links."""
    if g.marker != access.owner:
        abort(403, f"Only {access.owner}, who started the app, gives out links.")
    name, link = " ".join(typed("name").split()), None
    if request.method == "POST":
        if not 0 < len(name) <= MAX_NAME_CHARACTERS or name == access.owner:
            raise Refused(
                f"Give a name other than yours, of up to {MAX_NAME_CHARACTERS} characters."
            )
        has_link = any(m.name == name and m.token_digest for m in markers(desk.gradebook))
        if typed("do") == "revoke":
            revoke_token(desk.gradebook, name)
        elif has_link and typed("do") != "replace":
            raise Refused(f"{name} has a link already. Replace it, or choose another name.")
        else:
            path = url_for("enter", token=issue_token(desk.gradebook, name))
            link = f"{access.url or request.origin}{path}"
    return render_template("markers.html", markers=markers(desk.gradebook), name=name, link=link)
