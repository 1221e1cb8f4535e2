"""What students write stays text, in every page and table that it reaches."""

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_markdown_cell

from autograder.reports.writing import overview_path
from tests.autograder.classroom import Work, feedback, grade, hand_in, new_course

TAG = "<script>alert(1)"
STUDENT = "=1+1 <img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("course"), "light")
    work = Work(course, "light").answer("centre", f"raise ValueError('{TAG}')")
    work.add(f"from IPython.display import *\ndisplay(HTML('{TAG}'), Javascript('alert(1)'))")
    work.add(f"display({{'image/png': '\">{TAG}'}}, raw=True); print('{TAG}')")
    work.add(f'{TAG} <img src="a.png" onerror="alert(1)"> $a<b$', new=new_markdown_cell)
    files = {f"{TAG}.ipynb": work.text(), f"{TAG}.pdf": "%PDF", "page.html": TAG}
    hand_in(course, "light", STUDENT, files)
    hand_in(course, "light", "lost", {f"{TAG}.txt": ""})
    return course


@pytest.fixture(scope="module")
def rows(course):
    return grade(course, "light")


def test_pages_escape_it(course, rows):
    pages = [feedback(course, "light", student) for student in (STUDENT, "lost")]
    for page in [*pages, overview_path(course, "light").read_text()]:
        assert "&lt;script&gt;" in page
        assert "<script" not in page
        assert "<img" not in page
        assert "http" not in page.replace("http-equiv", "")


def test_the_table_holds_no_formula(rows):
    assert rows[f"'{STUDENT}"]["score"] == "7"


def test_the_markers_notebook_is_valid_and_runs_nothing(course, rows):
    folder = course.autograded("light", STUDENT)
    notebook = nbformat.read(folder / "light.ipynb", 4)
    nbformat.validate(notebook)
    page = HTMLExporter(template_name="basic").from_notebook_node(notebook)[0]
    assert 'src="a.png"' in page
    assert "<script" not in page
    assert "onerror" not in page
    assert {path.suffix for path in folder.iterdir()} == {".ipynb", ".pdf", ".txt"}
