"""Opening nbgrader's gradebook."""

import os
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbgrader.api import Gradebook, InvalidEntry
from sqlalchemy.exc import DatabaseError

from autograder.course.errors import CourseError
from autograder.course.folder import Course


@contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    url, course_id = course.directory.db_url, course.directory.course_id
    try:
        path = Path(url.removeprefix("sqlite:///"))
        if url.startswith("sqlite:///") and not path.exists():
            _create(path, course_id)
        with Gradebook(url, course_id) as gradebook:
            yield gradebook
    except (DatabaseError, InvalidEntry) as error:
        cause = getattr(error, "orig", error)
        raise CourseError(f"The gradebook {url} could not be used: {cause}") from None


def _create(path: Path, course_id: str) -> None:
    """nbgrader makes a gradebook in several steps, one of which runs `alembic` from the PATH."""
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    os.environ["PATH"] = os.pathsep.join(
        [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    )
    Gradebook(f"sqlite:///{draft}", course_id).close()
    draft.replace(path)
