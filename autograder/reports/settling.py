"""The instructor's word on marks and grades that are held back."""

import getpass
from collections.abc import Collection

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.judging.whole_class import require_current
from autograder.records.classes import admit
from autograder.records.gradebook import gradebook_to_change
from autograder.records.marks import settle_marks
from autograder.release.assignment import release_if_stale
from autograder.reports.standings import Standing, standings
from autograder.reports.writing import write_reports


def settle_held(
    course: Course,
    assignment: str,
    action: str | None,
    students: Collection[str] = (),
    questions: Collection[str] = (),
) -> tuple[int, list[Standing]]:
    """Do `action`, if there is one. Return how many it settled, and where everyone then stands."""
    with gradebook_to_change(course) as gradebook:
        release_if_stale(course, assignment)
        require_current(course, assignment)  # Or the word would be given for what nobody has seen.
        everyone = standings(course, gradebook, assignment)
        keys = {item.name: item.key for standing in everyone for item in standing.items}
        _require(students, {standing.student for standing in everyone}, "submission", assignment)
        _require(questions, keys, "cell with points", assignment)
        count = 0
        if action == "admit":
            count = admit(gradebook, assignment, students)
        elif action:
            chosen = [keys[name] for name in questions]
            count = settle_marks(gradebook, assignment, action, getpass.getuser(), students, chosen)
        return count, write_reports(course, assignment)


def _require(names: Collection[str], known: Collection[str], kind: str, assignment: str) -> None:
    if unknown := sorted(set(names) - set(known)):
        raise CourseError(
            f"{assignment} has no {kind} called {unknown[0]!r}. "
            f"The names are those in grades/{assignment}.csv."
        )
