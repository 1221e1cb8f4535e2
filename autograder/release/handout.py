"""The files that students get beside the notebook: data and the self-check."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import nbformat
from nbgrader.utils import is_grade

from autograder import selfcheck
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.judging.cases import visible_cases
from autograder.questions import Assignment
from autograder.topics.library import find_download, missing_downloads


def write_handout(course: Course, name: str) -> None:
    """Write both into the source folder, whose files nbgrader hands out."""
    assignment = course.questions(name)
    folder = course.source(name)
    write_data(assignment, folder / "data")
    if assignment.questions:
        files = _selfcheck(assignment, name, folder)
        for stale in (folder / "selfcheck").glob("*.*"):
            if stale.name not in files:
                stale.unlink()
        for filename, text in files.items():
            write_atomically(folder / "selfcheck" / filename, text.encode())


def write_data(assignment: Assignment, folder: Path) -> None:
    if assignment.write_data or assignment.downloads:
        folder.mkdir(exist_ok=True)
    if assignment.write_data:
        assignment.write_data(folder)
    for name in assignment.downloads:
        if path := find_download(name):
            shutil.copyfile(path, folder / name)


def _selfcheck(assignment: Assignment, name: str, source: Path) -> dict[str, str]:
    files = {p.name: p.read_text("utf-8") for p in Path(selfcheck.__file__).parent.glob("*.py")}
    probes = Path(str(assignment.probes.__file__)).read_text("utf-8") if assignment.probes else ""
    files["probes.py"] = probes.replace("autograder.selfcheck", "selfcheck")

    points = {
        cell.metadata.nbgrader.grade_id: cell.metadata.nbgrader.points
        for path in source.glob("*.ipynb")
        for cell in nbformat.read(path, as_version=4).cells
        if is_grade(cell)
    }
    for question in assignment.questions:
        if f"test_{question.name}" not in points:
            continue  # The instructor has dropped this question from the notebook.
        visible = visible_cases(question, assignment.probes)
        if missing_downloads(question.needs):
            visible.draws = []
        stored = {
            "assignment": name,
            "points": points[f"test_{question.name}"],
            "banned": list(question.banned),
            "cases": [asdict(case) for case in visible.cases],
            "mistakes": {
                diagnosis: [{"value": outcome.value, "error": outcome.error} for outcome in theirs]
                for diagnosis, theirs in visible.mistakes.items()
            },
        }
        files[f"{question.name}.json"] = json.dumps(stored)
    return files
