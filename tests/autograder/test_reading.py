"""Feedback sends students to sections that the book has."""

import tomllib

import nbformat
import pytest

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.reports.reading import Reading, readings
from tests.autograder.classroom import CHECKOUT


@pytest.mark.parametrize("assignment", Course(CHECKOUT).assignments())
def test_every_entry_names_a_question_and_a_section_that_exist(assignment):
    course = Course(CHECKOUT)
    entries = tomllib.loads((CHECKOUT / "book" / assignment / "reading.toml").read_text())
    cells = nbformat.read(course.source(assignment) / f"{assignment}.ipynb", 4).cells
    grading = [cell.metadata.get("nbgrader", {}) for cell in cells]
    assert entries
    assert set(entries) <= {cell["grade_id"] for cell in grading if "points" in cell}
    found = {question: place.section for question, place in readings(course, assignment).items()}
    assert found == {question: entry.partition(": ")[2] for question, entry in entries.items()}
    contents = (CHECKOUT / "_toc.yml").read_text()
    assert all(f"book/{entry.partition(':')[0]}\n" in contents for entry in entries.values())


def test_a_lost_heading_leaves_its_chapter_and_a_slip_is_named(tmp_path):
    (folder := tmp_path / "book" / "own").mkdir(parents=True)
    (folder / "one.md").write_text("# One\n```{code-cell}\n# Gone\n```\n## K-means: why?\n")
    entries = 'a = "own/one: K-means: why?"\nb = "own/one: Gone"\nc = "own/two"'
    (folder / "reading.toml").write_text(entries)
    course = Course(tmp_path)
    (tmp_path / "_config.yml").write_text("html: {baseurl: example.org/class/}")
    page = "https://example.org/class/book/own/one.html"
    assert readings(course, "own") == {
        "a": Reading("One", "K-means: why?", f"{page}#k-means-why"),
        "b": Reading("One", "", page),
    }
    (folder / "reading.toml").write_text("a = own/one")
    with pytest.raises(CourseError, match=r"reading\.toml cannot be read.*line 1"):
        readings(course, "own")
