"""Moodle: its download of submissions, its grading worksheet and its export of grades."""

import re
from collections.abc import Collection

from autograder.intake.attempts import Attempt
from autograder.lms.labels import LabelledFile, grouped
from autograder.lms.layouts import NUMBER, Column, Layout, Person, Rows, ids_in_row

LABEL = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z0-9]+_?(?P<file>.*)")
COLUMN = re.compile(r"(?:[^:]*: )?(?P<title>.*) \(Real\)", re.IGNORECASE)
EXTENSION = re.compile(r"Extension granted until:?\s*(.+?)\s*(?: - |$)", re.IGNORECASE)
PARTICIPANT = re.compile(r"(?P<word>\D+)(?P<id>\d+)")


def read_label(name: str) -> re.Match[str] | None:
    """Read `{name}_{id}_assignsubmission_file`. For a group's work, both are the group's."""
    return LABEL.fullmatch(name)


def read_attempts(labelled: list[LabelledFile]) -> list[Attempt]:
    """Moodle sends only the latest attempt. Its files' dates say which download is newer."""
    attempts = []
    for student, items in grouped(labelled, lambda item: item.label["id"]).items():
        files = [item.unlabelled() for item in sorted(items, key=lambda item: item.entry.modified)]
        attempts.append(
            Attempt(
                student,
                list({file.path: file for file in files}.values()),
                system="Moodle",
                name=items[0].label["name"],
                rank=files[-1].modified,
            )
        )
    return attempts


def read_export(rows: Rows, names: list[str]) -> Layout | None:
    """The whole course's grades. They carry neither participant ids nor points possible."""
    columns = [
        Column(index, header["title"])
        for index, cell in enumerate(rows[0])
        if (header := COLUMN.fullmatch(cell.strip())) and not header["title"].endswith(" total")
    ]
    if not columns:
        return None
    people = [
        Person(number, f"{row[0].strip()} {row[1].strip()}", ids_in_row(row, names, ""))
        for number, row in enumerate(rows[1:], start=1)
    ]
    return Layout("Moodle export", columns, people)


def read_worksheet(rows: Rows, names: list[str]) -> Layout | None:
    """One assignment's grades. The headers are translated, so the columns' contents decide."""
    own = names.index("identifier") if "identifier" in names else 0
    participants = {
        number: participant
        for number, row in enumerate(rows[1:], start=1)
        if (participant := PARTICIPANT.fullmatch(row[own].strip()))
    }
    if not participants or ("identifier" not in names and 1 not in participants):
        return None
    if sum(map(bool, names)) < 4:
        return None
    cells = [{rows[row][index].strip() for row in participants} for index in range(len(names))]
    if {"grade", "scale"} <= set(names):
        obstacle = "uses a scale. Set the assignment's grade type to Point in Moodle"
        columns = [Column(names.index("grade"), "Grade", obstacle=obstacle)]
    elif {"grade", "maximum grade"} <= set(names):
        columns = [Column(names.index("grade"), "Grade", max(cells[names.index("maximum grade")]))]
    else:
        # The grade, empty or a number, comes just before the maximum, which is everyone's.
        columns = [
            Column(index, rows[0][index], max(cells[index + 1]))
            for index in range(1, len(names) - 1)
            if all(NUMBER.fullmatch(cell) for cell in cells[index] - {""})
            and len(cells[index + 1]) == 1
            and NUMBER.fullmatch(max(cells[index + 1]))
        ]
    people = []
    for number, participant in participants.items():
        row = dict(zip(names, map(str.strip, rows[number]), strict=False))
        name = row.get("full name", rows[number][1].strip())
        locked = row.get("grade can be changed", "").lower() == "no"
        ids = ids_in_row(rows[number], names, participant["id"])
        group, alias = row.get("group", ""), participant["word"]
        people.append(Person(number, name, ids, locked, group, alias, *_times(row)))
    return Layout("Moodle worksheet", columns, people) if columns else None


def _times(row: dict[str, str]) -> tuple[str | None, tuple[str, ...]]:
    """When the work came, and when it was due. A translated worksheet's cannot be read."""
    extension = EXTENSION.search(row.get("status", ""))
    due = [row.get("due date"), row.get("extension due date"), extension and extension[1]]
    handed_in = row.get("last modified (submission)", None if "identifier" in row else "")
    if handed_in and ":" not in handed_in:  # A dash, or a date that has lost its time.
        handed_in = ""
    return handed_in, tuple(time for time in due if time and time != "-")


def feedback_obstacle(student: str, others: Collection[str]) -> str:
    """Why a zip cannot carry this feedback, if it cannot. `others` are other participants' ids."""
    if not student.isdecimal():
        return "its folder is not named by Moodle's id"
    # A Moodle that does not know groups' ids in a zip takes them for participants' ids.
    return "the group's id is also another participant's" if student in others else ""


def feedback_name(student: str, name: str) -> str:
    """Moodle takes what follows the first underscore for the id, so the name holds none."""
    words = " ".join(re.findall(r"[^\W_]+", name))[:80] or "Participant"
    return f"{words}_{student}_assignsubmission_file_/feedback.html"
