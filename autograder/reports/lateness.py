"""Late penalties, and the clock that Blackboard's times are read on."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from nbgrader.api import SubmittedAssignment, SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.intake.collect import local_time

#: How far the world's clocks are behind UTC and ahead of it.
WEST, EAST = timedelta(hours=12), timedelta(hours=14)


def assign_late_penalties(
    course: Course, assignment: str, submissions: Iterable[SubmittedAssignment]
) -> dict[str, str]:
    """Bring the penalties up to date. Return, by student, why one cannot be told.

    nbgrader keeps a due date in UTC, and does not record whether it was given with a zone.
    """
    penalties = AssignLatePenalties(config=course.config)
    penalties.init_plugin()
    zone, doubts = _zone(course), {}

    def penalty(notebook: SubmittedNotebook, time: datetime | None) -> float | None:
        submission = notebook.assignment
        if not (time and submission.duedate and time > submission.duedate):
            return None
        seconds = (time - submission.duedate).total_seconds()
        assess = penalties.plugin_inst.late_submission_penalty
        points: float | None = assess(submission.student_id, notebook.score, seconds)
        return points and min(max(points, 0), notebook.score)

    for submission in submissions:
        student = submission.student_id
        local = local_time(course.submitted / student / assignment) if submission.duedate else None
        if local:
            utc = local.replace(tzinfo=zone or UTC).astimezone(UTC)
            submission.timestamp = utc.replace(tzinfo=None)
        for notebook in submission.notebooks:
            notebook.late_submission_penalty = penalty(notebook, submission.timestamp)
            ends = [local - EAST, local + WEST] if local and not zone else []
            if len({penalty(notebook, time) or 0 for time in ends}) > 1:
                doubts[student] = (
                    f"Its late penalty depends on a time zone: Blackboard says {local}, and the "
                    f"due date is {submission.duedate} UTC. Set c.Latent.timezone to Blackboard's "
                    'zone, such as "America/Chicago", or to "UTC" if those two are on one clock.'
                )
    return doubts


def _zone(course: Course) -> ZoneInfo | None:
    name = course.config.Latent.get("timezone")
    try:
        return ZoneInfo(str(name)) if name else None
    except (KeyError, ValueError, OSError):
        raise CourseError(
            f'c.Latent.timezone is {name!r}. Name a zone such as "America/Chicago".'
        ) from None
