"""The banks of answers, and judging one of them among the model notebook's other cells."""

import contextlib
import functools
import io
import linecache
import runpy
import tempfile
from pathlib import Path

import nbformat
from nbgrader.utils import is_grade

from autograder.course.folder import Course
from autograder.judging.cases import hidden_cases, visible_cases
from autograder.release.handout import write_data

COURSE = Course(Path(__file__).parents[2])
BANKS = {p.stem: runpy.run_path(str(p)) for p in sorted(Path(__file__).parent.glob("banks/*.py"))}
#: The topics whose surviving mutants have been examined. The stricter tests apply to them.
EXAMINED = [topic for topic, bank in BANKS.items() if "EQUIVALENT" in bank]


@functools.cache
def assignment(topic):
    return COURSE.questions(topic)


def question(topic, name):
    return next(question for question in assignment(topic).questions if question.name == name)


@functools.cache
def source_cells(topic):
    return nbformat.read(COURSE.source(topic) / f"{topic}.ipynb", as_version=4).cells


def source_cell(topic, grade_id):
    cells = source_cells(topic)
    return next(c for c in cells if c.metadata.get("nbgrader", {}).get("grade_id") == grade_id)


def points(topic, name):
    return source_cell(topic, f"test_{name}").metadata.nbgrader.points


@functools.cache
def cases(topic, name):
    """The grader's cases, and the self-check's."""
    arguments = question(topic, name), assignment(topic).probes
    return hidden_cases(*arguments), visible_cases(*arguments)


def run_cell(source, namespace):
    """As in a notebook, the text of what was run can be looked up."""
    filename = f"<cell {hash(source)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(source, filename, "exec"), namespace)


@functools.cache
def _model(topic):
    names = {question.name for question in assignment(topic).questions}
    cells = [cell for cell in source_cells(topic) if cell.cell_type == "code"]
    ids = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in cells]
    last = max(index for index, grade_id in enumerate(ids) if grade_id in names)
    namespace = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_data(assignment(topic), Path("data"))
        Path("selfcheck").mkdir()
        for cell in cells[: last + 1]:
            if not is_grade(cell):
                run_cell(cell.source.replace("import selfcheck", "pass"), namespace)
    return namespace, dict(namespace)


def notebook(topic, *sources):
    """The variables after the model notebook's cells, and then the given ones."""
    namespace, pristine = _model(topic)
    namespace.clear()
    namespace.update(pristine)
    for source in sources:
        run_cell(source, namespace)
    return namespace
