"""A student's unpacked zip of the `light` assignment, with the cells that a real one has."""

import re
import zipfile

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from autograder.release.assignment import release
from tests.autograder.classroom import CHECKOUT, Work, new_course

GUIDES = "".join(path.read_text("utf-8") for path in CHECKOUT.glob("book/guides/*.md"))
#: The lines that the guide tells instructors to begin a notebook with.
(FIRST_LINES,) = re.findall(r"```python\n(from pathlib[^`]*import selfcheck\n)```", GUIDES)


def _cell(new, name, source, points=None):
    kind = {"grade": bool(points), "solution": bool(points), "locked": not points, "task": False}
    graded = {"grade_id": name, "schema_version": 3, **kind} | (
        {"points": points} if points else {}
    )
    return new(source, id=name, metadata={"nbgrader": graded})


def full_course(root):
    course = new_course(root)
    path = course.source("light") / "light.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[1].source = f"{FIRST_LINES}{notebook.cells[1].source}"
    notebook.cells += [
        _cell(new_code_cell, "supplied", "table = shares(np.eye(2))"),
        _cell(new_code_cell, "further", "print(table.round(2))"),
        new_markdown_cell("## Written: why shift? (2 points)"),
        _cell(new_markdown_cell, "why", "### BEGIN SOLUTION\nOverflow.\n### END SOLUTION", 2),
        new_markdown_cell("## An experiment"),
        _cell(new_code_cell, "plot", "size = 3\n### BEGIN SOLUTION\nsize\n### END SOLUTION", 1),
        _cell(new_code_cell, "summary", "from selfcheck import summary\nsummary()"),
    ]
    nbformat.write(notebook, path)
    release(course, "light")
    return course


def half_finished(course):
    """`centre` is wrong, `log_total` is blank, and `shares`, which calls it, is right."""
    work = Work(course, "light", blank=True)
    work.answer("centre", "print('shape', X.shape)\nreturn X - X.mean(axis=1, keepdims=True)")
    return work.answer("shares", "return np.exp(X - log_total(X)[:, None])")


def unpack(work, folder):
    """Return the path of the notebook, saved in its unpacked folder."""
    with zipfile.ZipFile(work.course.zip("light")) as archive:
        archive.extractall(folder)
    path = folder / "light/light.ipynb"
    path.write_text(work.text())
    return path
