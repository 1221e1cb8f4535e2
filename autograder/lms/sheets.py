"""Read a gradebook file of an LMS, and write it back for upload."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.lms import blackboard, brightspace, canvas, moodle
from autograder.lms.layouts import Layout, Rows
from autograder.lms.spreadsheets import MAX_TITLE_ROWS, header_names, readings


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
        """The point or comma that the file's own grades are written with."""
        cells = [row[column.index] for row in self.rows for column in self.layout.columns]
        for cell in [column.points for column in self.layout.columns] + cells:
            if number := re.fullmatch(r"[\d.,]+([.,])\d\d?", cell.strip()):
                return number[1]
        return "," if self.delimiter == ";" else "."

    def to_bytes(self) -> bytes:
        """The table, saved as it was."""
        text = io.StringIO()
        csv.writer(
            text,
            delimiter=self.delimiter,
            lineterminator=self.line_end,
            quoting=csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL,
        ).writerows(self.rows)
        return text.getvalue().encode(self.encoding, errors="surrogateescape")


def read_sheet(path: Path) -> Sheet:
    """Read a gradebook file, or raise `CourseError` with the reason that it is none."""
    for rows, delimiter, encoding, text in readings(path):
        for start, table, layout in _recognised(rows):
            line_end = "\r\n" if "\r" in text else "\n"
            quote_all = f'"{table[0][0]}"{delimiter}"' in text
            sheet = Sheet(table, layout, delimiter, encoding, line_end, quote_all)
            _refuse_long_rows(path, table)
            _make_uploadable(sheet, title_rows=start, text=text)
            return sheet
    raise CourseError(
        f"{path} is not a gradebook file that can be filled in, or a quotation mark in it is not "
        "closed. Download the gradebook of Canvas, Blackboard or Brightspace, or the assignment's "
        "grading worksheet from Moodle, and keep its header row."
    )


def _recognised(rows: Rows) -> Iterator[tuple[int, Rows, Layout]]:
    """Each way to read the rows as a gradebook, below any title and right of any margin."""
    readers: list[Callable[[Rows, list[str]], Layout | None]]
    readers = [
        brightspace.read_layout,
        canvas.read_layout,
        blackboard.read_layout,
        moodle.read_export,
        moodle.read_worksheet,
    ]
    for read in readers:
        for start, header in enumerate(rows[:MAX_TITLE_ROWS]):
            filled = [index for index, cell in enumerate(header) if cell.strip()]
            if len(filled) < 2:
                continue
            margin = filled[0]
            table = [row[margin:] + [""] * (len(header) - len(row)) for row in rows[start:]]
            if layout := read(table, header_names(table[0])):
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
