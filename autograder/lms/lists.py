"""Reading the instructor's own tables: of extensions, and of groups."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import timedelta
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.intake.entries import readable
from autograder.intake.times import read_duration, read_time
from autograder.lms.spreadsheets import MAX_TITLE_ROWS, header_names, readings
from autograder.records.groups import Groups
from autograder.records.tables import Extension

#: The headers that say who a row is about, best first.
IDS = ("username", "user name", "login", "id", "student id", "email", "e-mail", "email address")
NAMES = ("student", "name", "full name", "student name")
UNITS = re.compile(r"(?:extra |extension )?\(?(days|hours)\)?")
DATES = ("until", "extension", "extended until", "new due date", "new deadline")
#: A table may have the old due date beside the new one.
PLAIN_DATES = ("due", "due date", "deadline")
GROUP = re.compile(r"(group|team)( name| number| id)?")
MEMBER = re.compile(r"(group |team )?(members?|students|(member|student|partner) ?\d+)")

Row = dict[str, str]


def read_extension(assignment: str, student: str, time: str, name: str = "") -> Extension:
    """`time` is a length of time, a new due date, or "none"."""
    extra = timedelta() if time.strip().lower() == "none" else read_duration(time)
    if re.fullmatch(r"[\d.,]{1,4}", time.strip()):
        raise CourseError(f"{time!r} has no unit. Write '{time} days' or '{time} hours'.")
    until = str(read_time(time)) if extra is None else ""
    return Extension(
        assignment=assignment, student=student, name=name, until=until, extra=extra or timedelta()
    )


def read_extensions(path: Path, assignment: str, assignments: Collection[str]) -> list[Extension]:
    """Those for this assignment, if the table has a column that names one for each row."""

    def time_columns(names: Collection[str]) -> list[str]:
        granted = [name for name in names if name in DATES or UNITS.fullmatch(name)]
        return granted or [name for name in names if name in PLAIN_DATES]

    rows = _read_rows(
        path,
        lambda names: bool(time_columns(names)) and _has_person(names),
        'the columns "student", and "until", "days" or "hours"',
    )
    found: dict[str, Extension] = {}
    for row in rows:
        (student, name), columns = _person(row), time_columns(row)
        where = f"{path}, the row {', '.join(filter(None, row.values()))!r}"
        meant = row.get("assignment", "").lower() or assignment.lower()
        if meant not in map(str.lower, assignments):
            raise CourseError(f"{where}: the course has no assignment {meant!r}.")
        if meant != assignment.lower():
            continue
        times = [_with_unit(row[column], column) for column in columns if row[column]]
        if not student or len(times) != 1:
            raise CourseError(f"{where}: it needs a student, and one date or length of time.")
        try:
            new = read_extension(assignment, student, times[0], name)
        except CourseError as error:
            raise CourseError(f"{where}: {error}") from None
        old = found.setdefault(student.casefold(), new)
        if (old.until, old.extra) != (new.until, new.extra):
            raise CourseError(f"{where}: {student} has another extension above. Keep one.")
    return list(found.values())


def read_groups(path: Path) -> Groups:
    """A table with a row for each member, or a row for each group."""

    def is_header(names: Collection[str]) -> bool:
        has_members = any(map(MEMBER.fullmatch, names))
        return has_members or (any(map(GROUP.fullmatch, names)) and _has_person(names))

    rows = _read_rows(path, is_header, 'the columns "group" and "student", or "members"')
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for number, row in enumerate(rows, start=1):
        labels = [cell for column, cell in row.items() if GROUP.fullmatch(column)]
        group = labels[0] if labels else f"of row {number}"
        cells = [cell for column, cell in row.items() if MEMBER.fullmatch(column)]
        members = {member: "" for cell in cells for member in _members(cell)}
        student, name = _person(row)
        if not (cells and labels) and student:
            members[student] = name
        if not (group and members):
            raise CourseError(
                f"{path}, the row {', '.join(filter(None, row.values()))!r}: it needs a group and "
                "a member. Name the group in every row, and leave out students who work alone."
            )
        plain = " ".join(unicodedata.normalize("NFKC", group).casefold().split()).rstrip(".")
        groups[spellings.setdefault(plain, group)] |= members
    return dict(groups)


def _read_rows(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> list[Row]:
    """The rows below the header, by its names. A title may look like a header, but is narrower."""
    tables = [
        (header_names(row), reading.rows[start + 1 :])
        for reading in readings(path)
        for start, row in enumerate(reading.rows[:MAX_TITLE_ROWS])
        if is_header(header_names(row))
    ]
    names, rows = max(tables, key=lambda table: sum(map(bool, table[0])), default=([], []))
    if not rows:
        raise CourseError(f"{path} needs a header with {wanted}, and rows below it.")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise CourseError(f"{path} has two columns called {twice[0]!r}. Rename or number them.")
    for row in rows:
        if any(map(str.strip, row[len(names) :])):
            raise CourseError(f"{path}: the row that begins {row[0]!r} is longer than the header.")
    cells = ([readable(cell).strip() for cell in row] + [""] * len(names) for row in rows)
    return [dict(zip(names, row, strict=False)) for row in cells]


def _has_person(names: Collection[str]) -> bool:
    return any(name in names for name in (*IDS, *NAMES, "last name"))


def _person(row: Row) -> tuple[str, str]:
    """The best that the row has to tell its student by, and their name if that is not it."""
    halves = f"{row.get('first name', '')} {row.get('last name', '')}".strip()
    given = [*filter(None, (*map(row.get, IDS), *map(row.get, NAMES), halves))] or [""]
    has_name = halves or any(map(row.get, NAMES))
    return given[0], given[-1] if has_name and given[-1] != given[0] else ""


def _with_unit(cell: str, column: str) -> str:
    unit = UNITS.fullmatch(column)
    return f"{cell} {unit[1]}" if unit and re.fullmatch(r"[\d.,]+", cell) else cell


def _members(cell: str) -> list[str]:
    """Commas part the members only where nothing else does: a name may be "Byron, Ada"."""
    parts = re.split(r"[;\n]" if re.search(r"[;\n]", cell) else ",", cell)
    return [part.strip() for part in parts if part.strip()]
