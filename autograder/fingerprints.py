"""Digests that say whether a release or a grade is still what its sources would give."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from autograder.cases import missing_downloads
from autograder.course import Course
from autograder.intake.collect import read_receipt
from autograder.scheme import Scheme

PACKAGE = Path(__file__).parent


def of_release(course: Course, assignment: str) -> str:
    """Of contents, since a file that comes back from a backup keeps its old date."""
    files = [
        path
        for folder in (course.source(assignment), course.release(assignment))
        for path in sorted(folder.rglob("[!.]*"))
        if path.is_file() and not {"__pycache__", ".ipynb_checkpoints"} & set(path.parts)
    ]
    code = [*sorted(PACKAGE.glob("selfcheck/*.py")), *_question_code(course, assignment)]
    return _digest(files + code, missing_downloads(course.questions(assignment).downloads))


def of_scheme(scheme: Scheme) -> str:
    """Changes with anything but the submission that could change a grade."""
    code = [p for p in sorted(PACKAGE.rglob("*.py")) if not p.is_relative_to(PACKAGE / "topics")]
    code += _question_code(scheme.course, scheme.assignment)
    slots = [(t.name, slot.cell, slot.model) for t in scheme.templates for slot in t.slots]
    # The reference enters through what it returns.
    cases = [
        vars(case)
        for question in scheme.questions.values()
        if not question.missing
        for case in question.hidden.cases + question.example.cases
    ]
    files = [*code, *scheme.handout.values()]
    return _digest(files, slots, scheme.seconds, scheme.megabytes, *cases)


def of_submission(folder: Path) -> str:
    files = [p for p in sorted(folder.rglob("*")) if p.is_file() and not p.is_symlink()]
    return _digest([p for p in files if os.access(p, os.R_OK)], str(read_receipt(folder)))


def _question_code(course: Course, assignment: str) -> list[Path]:
    folders = (PACKAGE / "topics", course.root / "questions")
    return [path for folder in folders for path in sorted((folder / assignment).rglob("*.py"))]


def _digest(paths: Iterable[Path], *values: object) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(ascii(path.name).encode() + hashlib.file_digest(file, "sha256").digest())
    for value in values:
        digest.update(json.dumps(value).encode())
    return digest.hexdigest()
