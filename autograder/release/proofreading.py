"""Refusing to release a notebook whose slips would give away an answer or a hidden test."""

import re
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from nbgrader.utils import find_all_files, is_grade, is_solution
from traitlets import Bool

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.intake.releases import remember_release
from autograder.notebooks.reading import parse_cells, read_cells
from autograder.release.leaks import Secrets

MARKER = re.compile(r"(?im)^\W*(BEGIN|END)[ _]+(SOLUTION|HIDDEN[ _]+TESTS?|MARK[ _]+SCHEME)\W*$")
#: What Jupyter, Colab, browsers and file managers call a copy.
COPY = r"(?i)copy of {0}|{0}[ _-]*(copy ?\d*|\(.*\))"


class Proofread(Preprocessor):
    """The last step of a release. nbgrader would only log an error that a hook raises."""

    enabled = Bool(True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        """Refuse the notebook and the files beside it, or note them as released."""
        path = Path(resources["metadata"]["path"], f"{resources['nbgrader']['notebook']}.ipynb")
        course, folder = Course.around(path.parent), path.parent
        check_sources(folder)
        _check_released(nb, path)
        text, secrets = nbformat.writes(nb).encode(errors="replace"), Secrets(course)
        secrets.refuse(path.as_posix(), text, any_region=False)
        # nbgrader ignores nothing in a path such as "ML [2027]", so this asks it what it copies.
        copied = find_all_files(str(folder), [*course.directory.ignore, "*.ipynb"])
        secrets.refuse_files(sorted(set(map(Path, copied)) - set(folder.glob("*.ipynb"))))
        remember_release(course, folder.name, parse_cells(text, path.name))
        return nb, resources


def check_sources(folder: Path) -> None:
    """Refuse an assignment's folder if a notebook has a slip, or is a stray copy of another."""
    answers: dict[Path, set[tuple[str, str]]] = {}
    for path in sorted(folder.glob("*.ipynb"), key=lambda p: (p.stem != folder.name, len(p.name))):
        _check_source(path)
        cells = read_cells(path)
        own = {(cell.grade_id, cell.source) for cell in cells if cell.grade_id}
        for original, theirs in answers.items():
            is_named_so = re.fullmatch(COPY.format(re.escape(original.stem)), path.stem)
            if is_named_so or (own and 4 * len(own & theirs) >= 3 * len(own)):
                raise CourseError(
                    f"{path} is a copy of {original.name}, and would be handed out and graded as "
                    "a second notebook. Move one of them out of that folder."
                )
        answers[path] = own


def _check_source(path: Path) -> None:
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
