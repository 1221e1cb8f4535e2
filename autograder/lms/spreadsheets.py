"""The cells of a table, however a spreadsheet program saved it."""

import codecs
import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from autograder.course.errors import CourseError
from autograder.lms.layouts import Rows

MAX_BYTES = 20 * 2**20
MAX_CELLS = 2_000_000
MAX_TITLE_ROWS = 30


class Reading(NamedTuple):
    """One way to split a file into cells. Empty rows are left out."""

    rows: Rows
    delimiter: str
    encoding: str
    #: A workbook's is that of its sheet as CSV.
    text: str


def readings(path: Path) -> Iterator[Reading]:
    """The file as split at each separator in turn. Its header tells which is right."""
    text, encoding = _read_text(path)
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a student's whole online text in one cell.
    for delimiter in ",;\t":
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
            rows = [row for row in reader if any(map(str.strip, row))]
            yield Reading(rows, delimiter, encoding, text)


def header_names(row: list[str]) -> list[str]:
    """The headers in lower case, with single spaces between their words."""
    return [" ".join(cell.replace("_", " ").split()).lower() for cell in row]


def upload_suffix(path: Path) -> str:
    """The ending for a filled-in copy of this file. No LMS takes a workbook."""
    return ".csv" if zipfile.is_zipfile(path) else path.suffix


def _read_text(path: Path) -> tuple[str, str]:
    if not path.is_file():
        raise CourseError(f"{path} is not a file. Name the table's own file.")
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"{path} is over {MAX_BYTES // 2**20} MB. Download fewer columns.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook_as_csv(path, io.BytesIO(data)), "utf-8"
    # Blackboard's .xls download is tab-separated UTF-16.
    marks = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16", b"\xef\xbb": "utf-8-sig"}
    encoding = marks.get(data[:2], "utf-8")
    try:
        return data.decode(encoding, errors="surrogateescape"), encoding
    except UnicodeError as error:
        raise CourseError(f"{path} is cut short or damaged. Download it again.") from error


def _workbook_as_csv(path: Path, file: io.BytesIO) -> str:
    """The sheet that was open when the workbook was saved."""
    import openpyxl  # Slow to load, and most tables are text.

    text, cells = io.StringIO(), 0
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > 5 * MAX_BYTES:
                raise ValueError(f"it unpacks to over {5 * MAX_BYTES // 2**20} MB")
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
            workbook.active.reset_dimensions()  # Some programs state them wrongly.
            for row in workbook.active.iter_rows():
                if (cells := cells + len(row) + 1) > MAX_CELLS:
                    raise ValueError(f"it has over {MAX_CELLS:,} cells")
                csv.writer(text).writerow(map(_as_text, row))
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise CourseError(
            f'{path} cannot be read as an .xlsx workbook ({error}). Save it as "CSV UTF-8".'
        ) from error
    return text.getvalue()


def _as_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format:
        return str(value.date())
    return "" if value is None else str(value)
