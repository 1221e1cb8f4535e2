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
from autograder.lms import blackboard, canvas, moodle
from autograder.lms.layouts import Layout, Rows

MAX_BYTES = 20 * 2**20
MAX_TITLE_ROWS = 30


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
    readers = [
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
