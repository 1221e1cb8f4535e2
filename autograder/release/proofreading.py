"""Refusing to release a notebook whose slips would give away an answer or a hidden test."""

import re
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution
from traitlets import Bool

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.intake.releases import remember_release
from autograder.notebooks.reading import parse_cells

MARKER = re.compile(r"(?im)^\W*(BEGIN|END)[ _]+(SOLUTION|HIDDEN[ _]+TESTS?|MARK[ _]+SCHEME)\W*$")


class Proofread(Preprocessor):
    """The last step of a release. nbgrader would only log an error that a hook raises."""

    enabled = Bool(True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        path = Path(resources["metadata"]["path"], f"{resources['nbgrader']['notebook']}.ipynb")
        check_source(path)
        _check_released(nb, path)
        cells = parse_cells(nbformat.writes(nb).encode(), path.name)
        remember_release(Course.around(path.parent), path.parent.name, cells)
        return nb, resources


def check_source(path: Path) -> None:
    try:
        cells = nbformat.read(path, as_version=4).cells
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a readable notebook: {error}") from None
    for number, cell in enumerate(cells, start=1):
        ends = [marker[1].upper() for marker in MARKER.finditer(cell.source)]
        if ends != ["BEGIN", "END"] * (len(ends) // 2):
            raise CourseError(
                f"{path}, cell {number}: its BEGIN and END markers do not pair up. "
                "Check their spelling."
            )
    ids = [cell.metadata.nbgrader.grade_id for cell in cells if is_grade(cell) or is_solution(cell)]
    if repeated := sorted({name for name in ids if ids.count(name) > 1}):
        raise CourseError(f"{path}: several cells have the id {repeated[0]}. Give each its own.")


def _check_released(notebook: NotebookNode, source: Path) -> None:
    """nbgrader passes over a marker with a slip in it, and hands out what it was to hide."""
    for number, cell in enumerate(notebook.cells, start=1):
        if marker := MARKER.search(cell.source):
            raise CourseError(
                f"{source}, cell {number}: nbgrader did not act on "
                f"{marker[0].strip()!r}, so students would see what it hides. Check its spelling, "
                "and the cell's type."
            )
