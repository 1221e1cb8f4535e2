"""Brightspace: its download of an assignment's submissions, and its export of grades."""

import re
from contextlib import suppress
from datetime import datetime

from autograder.course.errors import CourseError
from autograder.intake.attempts import Attempt
from autograder.intake.entries import is_work
from autograder.intake.times import read_time
from autograder.lms.labels import LabelledFile, grouped
from autograder.lms.layouts import Column, Layout, Person, Rows, ids_in_row

# The label names a folder, or begins a file's name. A group's has the member who handed in too.
LABEL = re.compile(
    r"(?P<id>\d+-\d+) - (?P<name>.+?)(?: - .+?)?? ?- "
    r"(?P<time>(?:(?! - ).)*?(?<!\d)2\d{3}(?!\d)(?:(?! - ).)*)(?: - (?P<file>.+))?"
)
# A file's name cannot hold the colon of 9:26.
CLOCK = re.compile(
    r"(?P<day>.*\d{4}.*?),? (?P<hour>\d\d?)[_.]?(?P<rest>\d\d(?:\s?[AaPp]\.?[Mm]\.?)?)"
)
COLUMN = re.compile(r"(?P<title>.*) Points Grade(?: <(?P<about>.*)>)?", re.DOTALL | re.IGNORECASE)
OWN_IDS = ("orgdefinedid", "org defined id", "username")


def read_label(name: str) -> re.Match[str] | None:
    """Read `{user}-{assignment} - {name} - {time}`. Neither number is in the gradebook file."""
    return LABEL.fullmatch(name)


def read_attempts(labelled: list[LabelledFile]) -> list[Attempt]:
    """Brightspace sends every attempt. The id keeps both numbers, and so is no student number."""
    by_student = grouped(labelled, lambda item: item.label["id"])
    if all(len({student.split("-")[half] for student in by_student}) > 1 for half in (0, 1)):
        raise CourseError("The download mixes several Brightspace assignments. Give one at a time.")
    return [_latest_attempt(student, items) for student, items in by_student.items()]


def _latest_attempt(student: str, items: list[LabelledFile]) -> Attempt:
    by_time = grouped(items, lambda item: item.label["time"])
    times = {text: time for text in by_time if (time := _read_time(text))}
    with_work = [t for t in by_time if any(is_work(i.entry.path.name) for i in by_time[t])]
    if len(times) == len(by_time):
        latest = max(times, key=times.__getitem__)
    else:
        latest = max(by_time, key=lambda text: max(item.entry.modified for item in by_time[text]))
    label = by_time[latest][0].label
    attempt = Attempt(student, [item.unlabelled() for item in by_time[latest]], "Brightspace")
    attempt.name, attempt.label = label["name"], label.string[: label.end("time")]
    if time := times.get(latest):
        attempt.time, attempt.rank = time, int(f"{time:%Y%m%d%H%M}")
    if len(times) < len(by_time) > 1:
        attempt.notes.append(
            f"The dates of the attempts ({'; '.join(by_time)}) cannot be read. "
            f"Check that {latest}, which was graded, is the latest."
        )
    if with_work and latest not in with_work:
        attempt.notes.append(
            f"The latest attempt has no notebook, but that of {with_work[-1]} has one."
        )
    return attempt


def _read_time(text: str) -> datetime | None:
    if clock := CLOCK.fullmatch(text):
        with suppress(CourseError):
            return read_time(f"{clock['day']} {clock['hour']}:{clock['rest']}")
    return None


def read_layout(rows: Rows, names: list[str]) -> Layout | None:
    """The table as Brightspace's export of grades, or None if it is not one."""
    keys = [names.index(name) for name in OWN_IDS if name in names]
    if not keys or "end-of-line indicator" not in names:
        return None
    name_cells = [names.index(name) for name in ("last name", "first name") if name in names]
    people = []
    for number, row in enumerate(rows[1:], start=1):
        cells = [cell.strip().removeprefix("#") for cell in row]
        if ids := ids_in_row(cells, names, cells[keys[0]]):
            people.append(Person(number, ", ".join(cells[index] for index in name_cells), ids))
    columns = []
    for index, cell in enumerate(rows[0]):
        if header := COLUMN.fullmatch(cell.strip()):
            about = (header["about"] or "numeric").lower()
            points = re.search(r"maxpoints:\s*([\d.,]+)", about)
            obstacle = "" if about.startswith("numeric") else "is not numeric. Use a numeric item"
            columns.append(Column(index, header["title"], points[1] if points else "", obstacle))
    return Layout("Brightspace", columns, people)


def feedback_name(label: str) -> str:
    """*Add Feedback Files* tells whose a file is by the download's own folder."""
    return f"{label}/feedback.html"
