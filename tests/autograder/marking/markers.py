"""A small graded class, and markers who use the app as its script does."""

import contextlib
import functools
import html
import re
import shutil
import tempfile
from pathlib import Path

from nbformat.v4 import new_markdown_cell

from autograder.course.folder import Course
from autograder.marking.access import Access
from autograder.marking.app import create_app
from autograder.marking.desk import Desk
from autograder.marking.groups import Sorter
from autograder.records.gradebook import open_gradebook
from autograder.records.markers import issue_token
from autograder.reports.standings import standings
from tests.autograder.classroom import Work, editing, grade, hand_in, new_course

RUBRIC = "**Rubric.** 2: names overflow. 2: one term is $1$. 1: an example."
#: An address of the app itself, so that a test can see whether anything asked for it.
BAIT = "/bait"
HOSTILE = f"""\
Overflow. <script>window.ran = 1</script><img src="{BAIT}.png" onerror="window.ran = 1">
![]({BAIT}.png) [click](javascript:window.ran=1) <iframe src="{BAIT}"></iframe>
<style>@import "{BAIT}.css";</style><form><input name="score" value="5"><button data-key="f">x
</button></form> $\\href{{javascript:window.ran=1}}{{x}} \\text{{<img src=x onerror=window.ran=1>}}$
"""
DRAWING = f"""<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="top.ran = 1">
<script>top.ran = 1</script><image href="{BAIT}.png"/><rect width="9" height="9"/></svg>"""
WRITTEN = {
    "ada": "The largest term is $e^0 = 1$, so nothing overflows.",
    "ben": "It is faster.",
    "cy": "It avoids overflow.",
    "dee": "It avoids overflow.\n",
}
#: All wait for a mark but "nil", who wrote nothing at all.
WAITING = 8


def graded_course(root):
    shutil.copytree(_original().name, root)
    return Course(root)


@functools.cache
def _original():
    folder = tempfile.TemporaryDirectory()
    course = new_course(Path(folder.name), "plain")
    for student, text in WRITTEN.items():
        Work(course, "plain").write("why", text).hand_in(student)
    for student in ("eli", "fox"):
        Work(course, "plain").add(f"Greetings from {student}", new=new_markdown_cell).hand_in(
            student
        )
    Work(course, "plain").hand_in("nil")
    files = {
        "plain.ipynb": Work(course, "plain").write("why", HOSTILE).text(),
        "<img src=x onerror=window.ran=1>.svg": DRAWING,
        "page.html": "<script>window.ran = 1</script>",
        "false.pdf": "<script>window.ran = 1</script>",
        "mal's proof.pdf": "%PDF-1.4",
    }
    hand_in(course, "plain", "mal", files)
    hand_in(course, "plain", "cut", {"plain.ipynb": Work(course, "plain").text()[:500]})
    set_rubric(course, RUBRIC)
    grade(course, "plain")
    return folder


def set_rubric(course, rubric):
    with editing(course, "plain") as cells:
        cells["why"].source = f"### BEGIN SOLUTION\nOne term is 1.\n\n{rubric}\n### END SOLUTION"


def standing(course, student):
    with open_gradebook(course) as gradebook:
        return standings(course, gradebook, "plain", student)[0]


def written(course, student):
    """The student's score for the written question, as reports and exports see it."""
    return standing(course, student).items[-1]


@contextlib.contextmanager
def running(course, url=None):
    """Give a function that lets a marker in."""
    with open_gradebook(course) as gradebook:
        desk = Desk(course, gradebook, "plain")
        Sorter(desk).sort()
        app = create_app(desk, Access("Olga", url))
        app.testing = True
        yield lambda name: Marker(app, desk, name)


class Marker:
    def __init__(self, app, desk, name):
        self.desk, self.name, self.client = desk, name, app.test_client()
        self.token = issue_token(desk.gradebook, name)
        self.client.get(f"/enter/{self.token}")
        self.questions = {q.slot.grade_id: f"/questions/{q.id}" for q in desk.questions.values()}
        self.address = self.questions["why"]

    def post(self, address, accept="application/json", **fields):
        headers = {"Origin": "http://localhost", "Accept": accept}
        return self.client.post(address, data={"tab": self.name, **fields}, headers=headers)

    def submit(self, address, **fields):
        return self.post(address, "text/html", **fields)

    def page(self, address):
        response = self.client.get(address, follow_redirects=True)
        assert response.status_code == 200, response.text
        return html.unescape(response.text)

    def next(self, **fields):
        return self.post(f"{self.address}/next", **fields).json

    def answer_id(self, student):
        pile = self.desk.piles[self.address.rpartition("/")[2]]
        return next(answer for answer in pile.order if self.desk.students[answer] == student)

    def open(self, student, **fields):
        return self.post(f"{self.address}/open", id=self.answer_id(student), **fields).json

    def save(self, sheet, **fields):
        answers = re.findall(r'name="answer" value="([^"]+)"', sheet["html"])
        return self.post(f"{self.address}/save", **{"answer": answers, **fields})

    def mark(self, student, **fields):
        response = self.save(self.open(student), **fields)
        assert response.status_code == 200, response.json
        return response.json["batch"]

    def undo(self, batch):
        return self.post(f"/history/{batch}/undo")


def form_fields(page):
    """What a browser would send for the inputs of a page."""
    fields = {}
    for name, value in re.findall(r'<input[^>]* name="(\w+)"[^>]* value="([^"]*)"', page):
        fields.setdefault(name, []).append(html.unescape(value))
    return fields
