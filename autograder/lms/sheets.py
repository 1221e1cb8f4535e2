"""Read a gradebook file of Canvas, Blackboard or Moodle, and write it back for upload."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.errors import CourseError

MAX_BYTES = 20 * 2**20
MAX_TITLE_ROWS = 30
NUMBER = re.compile(r"\d[\d.,]*")

CANVAS_COLUMN = re.compile(r"(?P<title>.*) \(\d+\)", re.DOTALL)
BLACKBOARD_COLUMN = re.compile(
    r"(?P<title>.*?)\s*(?:\[[^\[\]:]*:\s*(?P<up_to>[^\d\[\]]*)(?P<points>\d[\d.,]*)\s*"
    r"(?P<display>[^\[\]]*)\])?\s*\|\s*\d+",
    re.DOTALL,
)
MOODLE_COLUMN = re.compile(r"(?:[^:]*: )?(?P<title>.*) \(Real\)", re.IGNORECASE)
MOODLE_PARTICIPANT = re.compile(r"\D+(\d+)")
OTHER_IDS = ("sis user id", "sis login id", "integration id", "username", "student id", "id number")

Rows = list[list[str]]


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    # The points possible as the file writes them; empty where it does not say.
    points: str = ""
    # Why points cannot be written here, if they cannot.
    obstacle: str = ""


@dataclass(frozen=True)
class Person:
    row: int
    name: str
    # By kind, the LMS's own id first.
    ids: dict[str, str]
    locked: bool = False


@dataclass(frozen=True)
class Layout:
    system: str
    columns: list[Column]
    people: list[Person]


@dataclass
class Sheet:
    """A table whose first row is its header, with the way in which it was saved."""

    rows: Rows
    layout: Layout
    delimiter: str
    encoding: str
    line_end: str
    quote_all: bool
    notes: list[str] = field(default_factory=list)

    def decimal_mark(self) -> str:
        cells = [row[column.index] for row in self.rows for column in self.layout.columns]
        for cell in [column.points for column in self.layout.columns] + cells:
            if number := re.fullmatch(r"[\d.,]+([.,])\d\d?", cell.strip()):
                return number[1]
        return "," if self.delimiter == ";" else "."

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(
            text,
            delimiter=self.delimiter,
            lineterminator=self.line_end,
            quoting=csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL,
        ).writerows(self.rows)
        return text.getvalue().encode(self.encoding, errors="surrogateescape")


def read_sheet(path: Path) -> Sheet:
    text, encoding = _read_text(path)
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a student's whole online text in one cell.
    for delimiter in ",;\t":
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
            rows = [row for row in reader if any(map(str.strip, row))]
            for start, table, layout in _recognised(rows):
                line_end = "\r\n" if "\r" in text else "\n"
                quote_all = f'"{table[0][0]}"{delimiter}"' in text
                sheet = Sheet(table, layout, delimiter, encoding, line_end, quote_all)
                _refuse_long_rows(path, table)
                _make_uploadable(sheet, title_rows=start, text=text)
                return sheet
    raise CourseError(
        f"{path} is not a gradebook file that can be filled in, or a quotation mark in it is not "
        "closed. Download Canvas's gradebook export, Blackboard's Grade Centre or gradebook, or "
        "the assignment's grading worksheet from Moodle, and keep its header row."
    )


def _read_text(path: Path) -> tuple[str, str]:
    if not path.is_file():
        raise CourseError(f"{path} is not a file. Name the gradebook file that you downloaded.")
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"{path} is over {MAX_BYTES // 2**20} MB. Download fewer columns.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CourseError(f'{path} is a workbook or a zip. Save the gradebook as "CSV UTF-8".')
    # Blackboard's .xls download is tab-separated UTF-16.
    marks = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16", b"\xef\xbb": "utf-8-sig"}
    encoding = marks.get(data[:2], "utf-8")
    try:
        return data.decode(encoding, errors="surrogateescape"), encoding
    except UnicodeError as error:
        raise CourseError(f"{path} is cut short or damaged. Download it again.") from error


def _recognised(rows: Rows) -> Iterator[tuple[int, Rows, Layout]]:
    """Each way to read the rows as a gradebook, below any title and right of any margin."""
    readers: list[Callable[[Rows, list[str]], Layout | None]]
    readers = [_canvas, _blackboard, _moodle_export, _moodle_worksheet]
    for read in readers:
        for start, header in enumerate(rows[:MAX_TITLE_ROWS]):
            filled = [index for index, cell in enumerate(header) if cell.strip()]
            if len(filled) < 2:
                continue
            margin = filled[0]
            table = [row[margin:] + [""] * (len(header) - len(row)) for row in rows[start:]]
            names = [" ".join(cell.replace("_", " ").split()).lower() for cell in table[0]]
            if layout := read(table, names):
                yield start, table, layout


def _refuse_long_rows(path: Path, table: Rows) -> None:
    for row in table:
        if any(map(str.strip, row[len(table[0]) :])):
            raise CourseError(
                f"{path}: the row that begins {row[0]!r} has more cells than the header, so its "
                "columns cannot be told apart. Download the file again."
            )


def _make_uploadable(sheet: Sheet, title_rows: int, text: str) -> None:
    if title_rows:
        sheet.notes.append("Rows above the header were left out, as the LMS would refuse them.")
    if sheet.layout.system == "Canvas" and (sheet.delimiter == "\t" or sheet.encoding == "utf-16"):
        sheet.delimiter, sheet.encoding = ",", "utf-8"
        sheet.notes.append("The copy is comma-separated UTF-8, which Canvas needs.")
    if sheet.layout.system.startswith("Moodle") and sheet.delimiter != ",":
        separator = "semicolon" if sheet.delimiter == ";" else "tab"
        sheet.notes.append(f"Choose the {separator} as separator when you upload it.")
    if re.search("[\udc80-\udcff]", text):
        sheet.notes.append(
            "The file is not UTF-8, and its accented letters were kept as they are. "
            'If the LMS refuses it, save it as "CSV UTF-8".'
        )


def _ids(row: list[str], names: list[str], own: str) -> dict[str, str]:
    ids = {"own": own} | {name: row[names.index(name)] for name in OTHER_IDS if name in names}
    for cell in row:
        if address := re.fullmatch(r"([^@\s]+)@[^@\s]+", cell.strip()):
            ids |= {"address": address[0], "mailbox": address[1]}
            break
    return {kind: value.strip() for kind, value in ids.items() if value.strip()}


def _canvas(rows: Rows, names: list[str]) -> Layout | None:
    if "id" not in names or not {"student", "lastname"} & set(names):
        return None
    own = names.index("id")
    name_cells = [names.index(n) for n in ("student", "lastname", "firstname") if n in names]
    points, people = [""] * len(names), []
    for number, row in enumerate(rows[1:], start=1):
        name = ", ".join(row[index].strip() for index in name_cells)
        if name.lower().startswith("points possible"):
            points = [cell.strip() for cell in row]
        elif ids := _ids(row, names, row[own]):
            people.append(Person(number, name, ids))
    columns = [
        Column(index, header["title"], points[index])
        for index, cell in enumerate(rows[0])
        if (header := CANVAS_COLUMN.fullmatch(cell.strip()))
        # Totals end in their grading period, which may be a year.
        and not re.search(r"(Current|Final|Override) (Score|Points|Grade)$", header["title"])
    ]
    return Layout("Canvas", columns, people)


def _blackboard(rows: Rows, names: list[str]) -> Layout | None:
    headers = [BLACKBOARD_COLUMN.fullmatch(cell.strip()) for cell in rows[0]]
    if not any(headers) or ("username" not in names and any(headers[:3])):
        return None
    # In another language, the first three columns are still the two names and the username.
    own = names.index("username") if "username" in names else 2
    name_cells = [names.index(n) for n in ("last name", "first name") if n in names] or range(own)
    people = [
        Person(number, ", ".join(row[index].strip() for index in name_cells), ids)
        for number, row in enumerate(rows[1:], start=1)
        if (ids := _ids(row, names, row[own]))
    ]
    columns = []
    for index, header in enumerate(headers):
        if header and not header["up_to"]:  # "up to" marks a total that Blackboard calculates.
            display = header["display"] or ""
            shows_points = not re.match("percent|letter|text|complete", display, re.IGNORECASE)
            obstacle = f"is displayed as {display}. Set its primary display to Score in Blackboard"
            points = header["points"] or ""
            columns.append(Column(index, header["title"], points, "" if shows_points else obstacle))
    return Layout("Blackboard", columns, people)


def _moodle_export(rows: Rows, names: list[str]) -> Layout | None:
    """The whole course's grades. They carry neither participant ids nor points possible."""
    columns = [
        Column(index, header["title"])
        for index, cell in enumerate(rows[0])
        if (header := MOODLE_COLUMN.fullmatch(cell.strip()))
        and not header["title"].endswith(" total")
    ]
    if not columns:
        return None
    people = [
        Person(number, f"{row[0].strip()} {row[1].strip()}", _ids(row, names, ""))
        for number, row in enumerate(rows[1:], start=1)
    ]
    return Layout("Moodle export", columns, people)


def _moodle_worksheet(rows: Rows, names: list[str]) -> Layout | None:
    """One assignment's grades. The headers are translated, so the columns' contents decide."""
    own = names.index("identifier") if "identifier" in names else 0
    participants = {
        number: participant[1]
        for number, row in enumerate(rows[1:], start=1)
        if (participant := MOODLE_PARTICIPANT.fullmatch(row[own].strip()))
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
    for number, participant_id in participants.items():
        row = dict(zip(names, map(str.strip, rows[number]), strict=False))
        name = row.get("full name", rows[number][1].strip())
        locked = row.get("grade can be changed", "").lower() == "no"
        people.append(Person(number, name, _ids(rows[number], names, participant_id), locked))
    return Layout("Moodle worksheet", columns, people) if columns else None
