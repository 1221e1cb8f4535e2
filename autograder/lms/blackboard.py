"""Blackboard: its download of an assignment's files, and its Grade Centre."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from autograder.course.errors import CourseError
from autograder.intake.archives import DAMAGE
from autograder.intake.attempts import COMMENTED, Attempt
from autograder.intake.entries import Entry, is_work
from autograder.lms.labels import LabelledFile, grouped
from autograder.lms.layouts import Column, Layout, Person, Rows, ids_in_row

# The word before the time is "attempt" in the language of the course.
LABEL = re.compile(
    r"(?P<owner>.+?_.+?)_(?P<word>[^\W\d_]+)_(?P<time>2[0-9]{3}(?:-[0-9]{2}){5})"
    r"(?:_(?P<file>.+)|\.txt)"
)
# Without receipts, only a known word tells a label from a student's own way to name a file.
ATTEMPT = ("attempt", "poging", "tentative", "intento", "tentativa", "tentativo", "versuch")
# How a column may be displayed other than as a score, in the same languages.
NOT_POINTS = re.compile(
    "p(er|or|our)cent|pro[cz]ent|lett|letra|buchstabe|te(x|ks|s)t|compl|voltooi"
)
# The parts of a receipt that a student can write in, and what Blackboard puts into an empty one.
STUDENTS_TEXT = re.compile(r"(?ms)^(?:Submission Field|Comments):\s*?\n(.*?)^(?=Comments:|Files:)")
NO_TEXT = re.compile(r"There (is|are) no student (submission text data|comments)")
COMMENT_HEADERS = ("Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format")
TEXT_FORMAT = "SMART_TEXT"
MAX_COMMENT = 2_000
COLUMN = re.compile(
    r"(?P<title>.*?)\s*(?:\[[^\[\]:]*:\s*(?P<up_to>[^\d\[\]]*)(?P<points>\d[\d.,]*)\s*"
    r"(?P<display>[^\[\]]*)\])?\s*\|\s*\d+",
    re.DOTALL,
)


def read_label(name: str) -> re.Match[str] | None:
    """Read `{assignment}_{username}_attempt_{time}_{file}`, or the name of a receipt."""
    return LABEL.fullmatch(name)


def read_attempts(labelled: list[LabelledFile]) -> list[Attempt]:
    """Blackboard can send every attempt, each with its time and a receipt in a text file."""
    receipts = {
        (item.label["owner"], item.label["time"]): _read_text(item.entry)
        for item in labelled
        if item.label["file"] is None
    }
    if not receipts and any(item.label["word"].lower() not in ATTEMPT for item in labelled):
        return []
    by_owner = grouped(labelled, lambda item: item.label["owner"])
    people = _people(list(by_owner), receipts)
    attempts = []
    for owner, items in by_owner.items():
        by_time = grouped(items, lambda item: item.label["time"])
        latest = max(by_time)
        files = [item.unlabelled() for item in by_time[latest] if item.label["file"]]
        username, name = people[owner]
        attempt = Attempt(username, files, system="Blackboard", name=name)
        attempt.rank = int(latest.replace("-", ""))
        with suppress(ValueError):
            attempt.time = datetime.strptime(latest, "%Y-%m-%d-%H-%M-%S")
        dates_of_work = {item.label["time"] for item in items if is_work(item.entry.path.name)}
        if dates_of_work and latest not in dates_of_work:
            attempt.notes.append(
                f"The latest attempt has no notebook, but that of {max(dates_of_work)} has one."
            )
        typed = STUDENTS_TEXT.findall(receipts.get((owner, latest), ""))
        if text := " ".join(w for part in typed if not NO_TEXT.search(part) for w in part.split()):
            attempt.notes.append(f"{COMMENTED} {text[:MAX_COMMENT]}")
        attempts.append(attempt)
    return attempts


def _people(owners: list[str], receipts: dict[tuple[str, str], str]) -> dict[str, tuple[str, str]]:
    """Split each `{title}_{username}` into the username and, from its receipt, the full name.

    Both halves may hold underscores. A receipt's first line, `Name: Ada Byron (abyron)`, settles
    it in any language; without one, the title is what all the labels share.
    """
    names, titles = {}, set()
    for (owner, _), receipt in receipts.items():
        person = re.match(r"[^:\uff1a\n]*[:\uff1a]\s*(.*?)\s*\(([^()\n]+)\)\s*$", receipt, re.M)
        if person and owner.endswith(f"_{person[2]}"):
            names[owner] = person[1]
            titles.add(owner.removesuffix(person[2]))
    if len(titles) > 1:
        raise CourseError(
            "The download mixes several Blackboard assignments "
            f"({', '.join(sorted(title[:-1] for title in titles))}). Give one at a time."
        )
    columns = zip(*(owner.split("_")[:-1] for owner in owners), strict=False)
    alike = takewhile(lambda words: len(set(words)) == 1, columns)
    shared = titles.pop() if titles else "_".join(words[0] for words in alike) + "_"
    if strangers := [owner for owner in owners if not owner.startswith(shared)]:
        raise CourseError(
            f"The download mixes several Blackboard assignments: {strangers[0]} does not begin "
            "like the other files. Give one assignment at a time."
        )
    return {owner: (owner.removeprefix(shared), names.get(owner, "")) for owner in owners}


def _read_text(entry: Entry) -> str:
    """A receipt only adds detail, so an unreadable one must not stop the class."""
    with suppress(CourseError, OSError, *DAMAGE), entry.open() as file:
        return file.read(2**16).decode("utf-8-sig", errors="replace")
    return ""


def read_layout(rows: Rows, names: list[str]) -> Layout | None:
    """The table as Blackboard's gradebook, or None if it is not one."""
    headers = [COLUMN.fullmatch(cell.strip()) for cell in rows[0]]
    if not any(headers) or ("username" not in names and any(headers[:3])):
        return None
    # In another language, the first three columns are still the two names and the username.
    own = names.index("username") if "username" in names else 2
    name_cells = [names.index(n) for n in ("last name", "first name") if n in names] or range(own)
    people = [
        Person(number, ", ".join(row[index].strip() for index in name_cells), ids)
        for number, row in enumerate(rows[1:], start=1)
        if (ids := ids_in_row(row, names, row[own]))
    ]
    columns = []
    for index, header in enumerate(headers):
        if header and not header["up_to"]:  # "up to" marks a total that Blackboard calculates.
            display = header["display"] or ""
            shows_points = not NOT_POINTS.match(display.lower())
            obstacle = f"is displayed as {display}. Set its primary display to Score in Blackboard"
            points = header["points"] or ""
            columns.append(Column(index, header["title"], points, "" if shows_points else obstacle))
    return Layout("Blackboard", columns, people)


def with_feedback(rows: Rows, column: str, texts: Mapping[int, str]) -> Rows:
    """The rows that have some HTML, cut down to the one grade column that feedback can go with."""
    header = [cell.strip() for cell in rows[0]]
    grade = header.index(column)
    first = next(index for index, cell in enumerate(header) if COLUMN.fullmatch(cell))
    # A download with comments has their four headers after its one column, in its own language.
    has_comments = grade == first and len(header) == grade + 5
    has_comments &= not any(COLUMN.fullmatch(cell) for cell in header[grade + 1 :])
    table = [[*rows[0][:first], column, *(header[-4:] if has_comments else COMMENT_HEADERS)]]
    for number, text in texts.items():
        row = rows[number]
        notes = row[grade + 1 : grade + 3] if has_comments else ["", TEXT_FORMAT]
        shown = re.sub(r"(?<=>)\n(?=<)|(?<=<br>)\n", "", text.strip()).replace("\n", "<br>")
        # Entities keep every letter, whatever the file's encoding.
        shown = shown.encode("ascii", "xmlcharrefreplace").decode()
        table.append([*row[:first], row[grade], *notes, shown, TEXT_FORMAT])
    return table
