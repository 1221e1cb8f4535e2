"""Rotating copies of the gradebook. Marks are the one thing that cannot be made again."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from autograder.course.files import replacing, write_atomically
from autograder.course.folder import Course
from autograder.records.fingerprints import digest
from autograder.records.tables import Extension, Member, RubricVersion, Settlement, Ticks

#: The newest copies are kept, and the last one of each of the newest days that have one.
NEWEST, DAYS = 10, 20

# A copy is made only when one of these has changed, so regrading never rotates a mark away.
BY_HAND = [
    "SELECT id, manual_score, extra_credit FROM grade"
    " WHERE manual_score IS NOT NULL OR extra_credit IS NOT NULL ORDER BY id",
    "SELECT id, manual_comment FROM comment WHERE manual_comment IS NOT NULL ORDER BY id",
    "SELECT id, extension FROM submitted_assignment ORDER BY id",
    "SELECT id, duedate FROM assignment WHERE duedate IS NOT NULL ORDER BY id",
]
BY_MARKERS = [
    f"SELECT * FROM {table.__tablename__} ORDER BY 1"
    for table in (RubricVersion, Ticks, Settlement, Extension, Member)
]


def backups(course: Course) -> list[Path]:
    """The gradebook's copies, oldest first."""
    return sorted(course.backups.glob("gradebook-*.db"))


def back_up(course: Course) -> None:
    """Copy the gradebook if it has submissions, and anything typed that the latest copy lacks."""
    if not (course.gradebook and course.gradebook.is_file()):
        return
    with closing(sqlite3.connect(course.gradebook)) as database:
        if not database.execute("SELECT 1 FROM submitted_assignment").fetchone():
            return
        has_ours = database.execute(f"PRAGMA table_info({Ticks.__tablename__})").fetchall()
        typed = [
            database.execute(query).fetchall() for query in BY_HAND + BY_MARKERS * bool(has_ours)
        ]
        content = digest([], *typed[: len(BY_HAND)], *filter(None, typed[len(BY_HAND) :]))[:8]
        if any(latest.stem.endswith(content) for latest in backups(course)[-1:]):
            return
        write_atomically(course.backups / ".gitignore", b"*\n")
        name = f"gradebook-{datetime.now():%Y-%m-%d-%H%M%S.%f}-{content}.db"
        with replacing(course.backups / name) as draft, closing(sqlite3.connect(draft)) as copy:
            database.backup(copy)
    _rotate(backups(course))


def _rotate(copies: list[Path]) -> None:
    last_of_day = {path.name[: len("gradebook-2027-01-31")]: path for path in copies}
    for path in set(copies[:-NEWEST]) - set(list(last_of_day.values())[-DAYS:]):
        path.unlink()
