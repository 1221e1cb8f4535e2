"""What grading found that the gradebook has no place for. Scores live in the gradebook alone."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course

FORMAT = 1


@dataclass(frozen=True)
class Mark:
    """Everything here but `doubt` is for the student, and holds nothing hidden."""

    #: None when the question could not be graded.
    points: float | None
    diagnosis: str = ""
    failed: tuple[str, ...] = ()
    traceback: str = ""
    #: The built-in exception that cost the points, if one did.
    error: str = ""
    #: Why a person should look.
    doubt: str = ""


@dataclass
class Result:
    """Cells are named `<notebook>/<grade id>`."""

    #: Of all that the grade was made from. Empty while the submission still needs grading.
    fingerprint: str = ""
    name: str = ""
    problem: str = ""
    repairs: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    tracebacks: list[str] = field(default_factory=list)
    marks: dict[str, Mark] = field(default_factory=dict)
    #: A digest of the work behind each score, to notice work that changes after it was marked.
    work: dict[str, str] = field(default_factory=dict)
    #: Cells whose manual score was given for other work.
    changed: list[str] = field(default_factory=list)


def load_result(course: Course, assignment: str, student: str) -> Result:
    path = _path(course, assignment, student)
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # Grading again restores it.
        return Result()
    if stored.pop("format") > FORMAT:
        raise CourseError(f"{path} was written by a later latent-course. Upgrade this one.")
    return Result(**stored | {"marks": {k: Mark(**m) for k, m in stored["marks"].items()}})


def save_result(course: Course, assignment: str, student: str, result: Result) -> None:
    text = json.dumps({"format": FORMAT, **asdict(result)}, indent=1)
    write_atomically(_path(course, assignment, student), text.encode())


def _path(course: Course, assignment: str, student: str) -> Path:
    return course.state / "results" / assignment / f"{student}.json"
