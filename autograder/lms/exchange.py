"""nbgrader's exchange, through which students on a JupyterHub fetch their feedback."""

import glob
from pathlib import Path

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory

from autograder.course.errors import CourseError
from autograder.course.folder import Course


def secret(submission: Path) -> bytes:
    """What the exchange knows a submission's feedback by. Empty if it came another way."""
    path = submission / "submission_secret.txt"
    return path.read_bytes() if path.is_file() and (submission / "timestamp.txt").is_file() else b""


def release(course: Course, assignment: str, students: list[str]) -> Path:
    """Do what `nbgrader release_feedback` does, for these students alone. Return the exchange."""
    config = course.config
    factory, authenticator = ExchangeFactory(config=config), Authenticator(config=config)
    for student in students:
        directory = CourseDirectory(config=config)
        directory.assignment_id, directory.student_id = assignment, glob.escape(student)
        action = factory.ReleaseFeedback(
            coursedir=directory, authenticator=authenticator, config=config
        )
        try:
            action.start()
        except ExchangeError as error:
            raise CourseError(
                f"nbgrader's exchange refused the feedback: {error}. Set c.Exchange.root in "
                "nbgrader_config.py, or add --folder for pages to send."
            ) from None
    return Path(getattr(action, "root", ""))
