"""Passing an assignment's final grades on to the LMS, and saying all that happened to them."""

from pathlib import Path

from autograder.course.folder import Course
from autograder.judging.whole_class import require_current
from autograder.lms.gradebooks import Exported, FinalGrade, fill_gradebook, find_destination
from autograder.records.classes import doubt_other_classes, note_export
from autograder.records.gradebook import gradebook_to_change
from autograder.release.assignment import release_if_stale
from autograder.reports.changes import penalties
from autograder.reports.standings import standings
from autograder.reports.writing import write_reports


def export_grades(
    course: Course,
    assignment: str,
    template: Path,
    output: Path,
    column: str | None = None,
    partial: bool = False,
    trust_names: bool = False,
    out_of: float | None = None,
) -> Exported:
    """Write a copy of the LMS's gradebook file, `template`, with the grades that are final."""
    with gradebook_to_change(course) as gradebook:
        release_if_stale(course, assignment)
        require_current(course, assignment)
        names = {s.student: s.result.name for s in standings(course, gradebook, assignment)}
        destination = find_destination(template, assignment, names, column, trust_names)
        doubt_other_classes(gradebook, assignment, destination)
        everyone = write_reports(course, assignment)
        grades = [
            FinalGrade(s.student, s.result.name, s.score, s.max_score, s.pending) for s in everyone
        ]
        report = fill_gradebook(
            template, output, assignment, grades, column, partial, trust_names, out_of
        )
        scores = {s.student: s.score or 0 for s in everyone if s.student in report.written}
        earlier = note_export(gradebook, assignment, destination, scores)
    report.changed = {s: f"{score:g} -> {scores[s]:g}" for s, score in earlier.items()}
    report.penalties = penalties(everyone)
    return report
