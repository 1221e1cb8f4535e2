"""Recording the extensions and the groups that an instructor arranges, and saying whom they fit."""

from collections.abc import Iterable

from nbgrader.api import Gradebook

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.records.backups import back_up
from autograder.records.extensions import describe, store_extensions
from autograder.records.gradebook import gradebook_to_change
from autograder.records.groups import (
    Groups,
    group_doubts,
    handed_in_by,
    store_groups,
    stored_groups,
)
from autograder.records.tables import Extension
from autograder.reports.lateness import extensions_for, submitters_names
from autograder.reports.writing import write_reports


def extend(course: Course, assignment: str, extensions: list[Extension]) -> list[str]:
    """Record these, and return a line for each extension that the assignment now has."""
    with gradebook_to_change(course) as gradebook:
        known = [extension.student for extension in extensions_for(course, gradebook, assignment)]
        for student in [new.student for new in extensions if not (new.until or new.extra)]:
            if len(extensions) == 1 and student.casefold() not in map(str.casefold, known):
                raise CourseError(
                    f"There is no extension under {student!r} to withdraw. "
                    f"There are: {', '.join(known) or 'none'}."
                )
        store_extensions(gradebook, extensions)
        _renew(course, gradebook, assignment)
        fits = extensions_for(course, gradebook, assignment)
        return [f"{describe(extension)}; {_whose(fits[extension])}" for extension in fits]


def form_groups(course: Course, assignment: str, groups: Groups | None) -> list[str]:
    """Record these, unless they are None, and return a line for each of the assignment's groups."""
    with gradebook_to_change(course) as gradebook:
        if groups is not None:
            store_groups(gradebook, assignment, groups)
            _renew(course, gradebook, assignment)
        groups = stored_groups(gradebook, assignment)
    work = handed_in_by(groups, submitters_names(course, assignment))
    doubts = group_doubts(groups, work)
    lines = []
    for group, members in groups.items():
        doubt = next((f"in doubt, as {doubts[s]}" for s in sorted(work[group]) if s in doubts), "")
        lines.append(f"{group}: {'; '.join(members)} ({doubt or _whose(work[group])})")
    return lines


def _renew(course: Course, gradebook: Gradebook, assignment: str) -> None:
    back_up(course)
    if any(entry.name == assignment and entry.submissions for entry in gradebook.assignments):
        write_reports(course, assignment)


def _whose(students: Iterable[str]) -> str:
    listed = " or ".join(sorted(students))
    return f"for the work of {listed}" if listed else "fits no submission so far"
