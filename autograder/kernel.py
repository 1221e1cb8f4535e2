"""The hidden half of a test cell, for nbgrader's own executor and `nbgrader validate`.

It has the cases and the judge of `latent grade`, but runs beside the student's code, unconfined.
"""

import json
import sys
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.judging.cases import hidden_cases
from autograder.topics.library import missing_downloads

_FOLDER = Path.cwd()
#: Each question that this notebook has been through -> what it was told.
_DIAGNOSES: dict[str, str] = {}


def check(name: str) -> float:
    """The points that the calling notebook's function earns, which nbgrader reads as its score."""
    stored = json.loads((_FOLDER / "selfcheck" / f"{name}.json").read_text("utf-8"))
    assignment = Course.around(_FOLDER).questions(stored["assignment"])
    question = next(question for question in assignment.questions if question.name == name)
    if missing := missing_downloads(question.needs):
        raise CourseError(f"Not graded: this machine lacks {', '.join(missing)}.")
    cases = hidden_cases(question, assignment.probes)
    verdict = cases.judge_here(sys._getframe(1).f_globals, lambda name: _DIAGNOSES.get(name, ""))
    _DIAGNOSES[name] = verdict.diagnosis
    print(verdict.diagnosis)
    return verdict.points(float(stored["points"]))
