"""The files that students get beside the notebook: data and the self-check."""

import hashlib
import json
import re
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import ClearSolutions
from nbgrader.utils import is_grade, is_solution

from autograder import selfcheck
from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.judging.cases import Cases, tiny_cases, visible_cases
from autograder.questions import Assignment, Question
from autograder.selfcheck.outline import OUTLINE, text_digest
from autograder.topics.library import find_download, missing_downloads

#: Every release of the self-check begins so.
SIGNATURE = b'"""Checks your answers against stored examples'


def write_handout(course: Course, name: str) -> None:
    """Write both into the source folder, whose files nbgrader hands out.

    Only files that an earlier release wrote, and that nobody has changed since, are replaced.
    """
    folder, record = course.source(name), course.state / "handouts" / f"{name}.json"
    files = _handout(course, name)
    written = json.loads(record.read_bytes()) if record.is_file() else _earlier_selfcheck(folder)
    present = {
        path: _digest((folder / path).read_bytes())
        for path in (*files, *written)
        if (folder / path).is_file()
    }
    for path, content in list(files.items()):
        if present.get(path) not in (None, written.get(path), _digest(content)):
            if path.startswith("selfcheck/"):
                raise CourseError(
                    f"{folder / path} is not as a release left it, and the self-check needs that "
                    "name. Move the file elsewhere, or delete it."
                )
            print(
                f"{folder / path} is not the file that the assignment supplies. Yours is handed "
                "out: delete it to get the assignment's.",
                file=sys.stderr,
            )
            del files[path]
    for path, content in files.items():
        write_atomically(folder / path, content)
    for path in written.keys() - files.keys():
        if present.get(path) == written[path]:
            (folder / path).unlink()
    if files or written:
        digests = {path: _digest(content) for path, content in files.items()}
        write_atomically(record, json.dumps(digests).encode())


def write_data(assignment: Assignment, folder: Path) -> None:
    """Write an assignment's data, and those of its downloads that this machine has."""
    if assignment.write_data or assignment.downloads:
        folder.mkdir(exist_ok=True)
    if assignment.write_data:
        assignment.write_data(folder)
    for name in assignment.downloads:
        if path := find_download(name):
            shutil.copyfile(path, folder / name)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _earlier_selfcheck(folder: Path) -> dict[str, str]:
    """The self-check's files in a course that has no record of them, such as a copied one."""
    files = {path: path.read_bytes() for path in (folder / "selfcheck").glob("*.*")}
    if not files.get(folder / "selfcheck/__init__.py", b"").startswith(SIGNATURE):
        return {}
    code = {path.name for path in Path(selfcheck.__file__).parent.glob("*.py")}
    return {
        f"selfcheck/{path.name}": _digest(content)
        for path, content in files.items()
        if path.name in (*code, "probes.py", OUTLINE) or content.startswith(b'{"assignment": ')
    }


def _handout(course: Course, name: str) -> dict[str, bytes]:
    assignment = course.questions(name)
    with tempfile.TemporaryDirectory() as scratch:
        write_data(assignment, Path(scratch, "data"))
        data = filter(Path.is_file, Path(scratch).rglob("*"))
        files = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in data}
    if assignment.questions:
        texts = _selfcheck(course, assignment, name)
        files |= {f"selfcheck/{filename}": text.encode() for filename, text in texts.items()}
    return files


def _selfcheck(course: Course, assignment: Assignment, name: str) -> dict[str, str]:
    files = {p.name: p.read_text("utf-8") for p in Path(selfcheck.__file__).parent.glob("*.py")}
    probes = Path(str(assignment.probes.__file__)).read_text("utf-8") if assignment.probes else ""
    files["probes.py"] = probes.replace("autograder.selfcheck", "selfcheck")

    questions = {f"test_{question.name}": question for question in assignment.questions}
    clearer = ClearSolutions(config=course.config)
    outline: dict[str, list[dict[str, Any]]] = {}
    for path in sorted(course.source(name).glob("*.ipynb")):
        entries, heading = outline.setdefault(path.name, []), ""
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "markdown" and not (is_grade(cell) or is_solution(cell)):
                heading = [heading, *re.findall(r"(?m)^#+ +(.+)", _public(clearer, cell))][-1]
            if not is_grade(cell):
                continue
            grade_id, points = cell.metadata.nbgrader.grade_id, cell.metadata.nbgrader.points
            entries.append({"id": grade_id, "points": points, "title": heading or grade_id})
            if question := questions.get(grade_id):
                entries[-1]["question"] = question.name
                megabytes = course.config.Latent.get("megabytes", 2000)
                stored = {"assignment": name, "points": points, "megabytes": megabytes}
                files[f"{question.name}.json"] = json.dumps(stored | _stored(question, assignment))
            elif is_solution(cell):
                entries[-1]["blank"] = text_digest(_public(clearer, cell))
    stubs = [clearer.text_stub, *clearer.code_stub.get("python", "").splitlines()]
    files[OUTLINE] = json.dumps({"notebooks": outline, "stubs": stubs})
    return files


def _public(clearer: ClearSolutions, cell: nbformat.NotebookNode) -> str:
    """A cell's text as students get it."""
    copy = nbformat.from_dict(cell)
    try:
        has_region = clearer._replace_solution_region(copy, "python")
    except RuntimeError:  # Its markers do not pair up, which stops the release further on.
        return ""
    return copy.source if has_region or not is_solution(cell) else ""


def _stored(question: Question, assignment: Assignment) -> dict[str, Any]:
    visible = visible_cases(question, assignment.probes)
    tiny = tiny_cases(question, assignment.probes)
    unseen = Cases(question, assignment.probes, [(c, 0) for c in question.checks if not c.visible])
    if missing_downloads(question.needs):
        visible.draws = tiny.draws = unseen.draws = []
    # Drawing the grader's own checks too finds a fault in them now, and not on grading day.
    total = sum(case.weight for case in visible.cases) + sum(
        check.weight for (check, _), _ in zip(unseen.draws, unseen.cases, strict=True)
    )
    return {
        "rules": asdict(visible.rules),
        "visible_share": sum(case.weight for case in visible.cases) / (total or 1),
        "cases": [asdict(case) for case in visible.cases],
        "tiny": [asdict(case) for case in tiny.cases],
        "mistakes": {
            diagnosis: [{"value": outcome.value, "error": outcome.error} for outcome in theirs]
            for diagnosis, theirs in visible.mistakes.items()
        },
    }
