"""Tables of labelled points, as programs and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from io import BytesIO, StringIO, TextIOWrapper
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from latent.arrays import Array

MOST_BYTES = 500_000_000
#: `None` is any run of spaces. The comma comes last, as it may be a decimal mark.
_SEPARATORS = ("\t", ";", "|", None, ",")
_NUMBER = re.compile(r"[-+]?(\d+\.?|\d*[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_LABEL_NAMES = {"label", "labels", "class", "cluster", "target", "species"}


def read_points(path: str | PathLike[str], *, decimal_comma: bool = False) -> tuple[Array, Array]:
    """Read a UTF-8 table of up to 500 MB with a point on each line: its features, then its label.

    Returns the features (N, D) and the labels (N,), which are integers or text. Tabs, commas,
    semicolons, bars or spaces may separate the columns. Titles, a header, empty rows, comments
    after "# " and a first column of row names under an empty heading are skipped.

    Decimal commas are recognised, unless all of them could group thousands, as in 1,250. Such a
    file is read only with `decimal_comma=True`.
    """
    path = Path(path).expanduser()
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB. Split it.")
    with path.open("rb") as stream:
        head = b"".join(islice(stream, 500))
        first_lines = _tidy_lines(path, head)
        separator, width = _layout(path, first_lines)
        start, n_skipped = _first_point(path, first_lines, separator, width)
        parse = partial(_parse, separator=separator, width=width, n_skipped=n_skipped)
        stream.seek(sum(map(len, head.splitlines(keepends=True)[:start])))
        points = parse(stream)

    # Tidying every line takes longer than parsing, so it waits until a file proves to need it.
    if points is None:
        lines = _tidy_lines(path, path.read_bytes())[start:]
        rows = (
            (number, _cells(line, separator)[n_skipped:])
            for number, line in enumerate(lines, start + 1)
            if line
        )
        text = "\n".join(lines)
        if (points := parse(StringIO(text))) is None:
            if separator == "," or (points := parse(StringIO(text), decimal=",")) is None:
                raise ValueError(f"{path}{_fault(rows, width - n_skipped)}")
            if not decimal_comma and (doubt := _doubtful_comma(rows)):
                raise ValueError(f"{path}{doubt}")
    return points[0], _labels(path, points[1])


def _parse(
    stream: IO, separator: str | None, width: int, n_skipped: int, decimal: str = "."
) -> tuple[Array, Array] | None:
    """The features and the labels, or None unless every line is a sound point."""
    features = range(n_skipped, width - 1)
    try:
        table = pd.read_csv(
            stream,
            sep=separator or r"\s+",
            decimal=decimal,
            header=None,
            dtype=dict.fromkeys(features, np.float64),
            na_filter=False,
            skipinitialspace=separator == ",",
            low_memory=False,
        )
    except ValueError:
        return None
    if table.shape[1] != width:
        return None
    X = np.column_stack([table[column].to_numpy() for column in features])
    labels = table[width - 1].to_numpy()
    # A short line leaves an empty label, and a stray quotation mark swallows line ends.
    names = () if labels.dtype.kind == "i" else pd.unique(labels)
    is_whole = all(re.fullmatch(r".*[^\s;|,]", str(name)) for name in names)
    return (X, labels) if is_whole and np.isfinite(X).all() else None


def _tidy_lines(path: Path, content: bytes) -> list[str]:
    """The lines without their trailing empty cells. Comments become empty lines.

    A comment needs its space: without one, # starts a spreadsheet's error, such as #DIV/0!.
    """
    try:
        text = TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    return ["" if line[:2] == "# " else line.rstrip("\t;|, \xa0") for line in text.split("\n")]


def _cells(line: str, separator: str | None) -> list[str]:
    spaced = line if separator else " ".join(line.split())
    try:
        cells = next(csv.reader([spaced], delimiter=separator or " "))
    except csv.Error:  # A cell of over 100 kB: this is not the separator.
        return [line]
    return [cell.strip() for cell in cells]


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))


def _is_numbers(text: str) -> bool:
    """Whether `text` is several numbers, whatever separates them."""
    pieces = re.split(r"[\s;|]+", text.strip())
    return len(pieces) > 1 and all(map(_NUMBER.fullmatch, pieces))


def _layout(path: Path, lines: list[str]) -> tuple[str | None, int]:
    """The separator and number of columns that most lines of a sample have."""
    votes: Counter[tuple[str | None, int]] = Counter()
    filled = [line for line in lines if line]
    for line in filled[:: -1 - len(filled) // 12]:
        for separator in _SEPARATORS:
            cells = _cells(line, separator) if (separator or "") in line else []
            # The first of several cells may be a row's name.
            features = cells[1:-1] or cells[:-1]
            if features and all(map(_NUMBER.fullmatch, features)) and not _is_numbers(cells[-1]):
                votes[separator, len(cells)] += 1
                break
    if not votes:
        raise ValueError(
            f"{path} holds no points. Each line needs one or more plain numbers and then a label, "
            "separated by tabs, commas, semicolons or spaces."
        )
    return votes.most_common(1)[0][0]


def _first_point(
    path: Path, lines: list[str], separator: str | None, width: int
) -> tuple[int, int]:
    """The index of the first point's line, and how many columns of row names it starts with."""
    header: list[str] = []
    for start in range(len(lines)):
        cells = _cells(lines[start], separator)
        is_number = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
        # pandas heads columns that have no names 0, 1, 2, and so on.
        is_numbering = width > 2 and cells == ["", *map(str, range(width - 1))]
        # A damaged point must not pass for a title, so a line that looks like one ends the search.
        is_point = any(is_number) and (len(cells) == width or (is_number[0] and len(cells) > 1))
        if (is_point or _is_numbers(lines[start])) and not is_numbering:
            break
        header = cells or header
    names = [name.lower() for name in header] if len(header) == width else [""]
    if names[-1] not in _LABEL_NAMES and (misplaced := _LABEL_NAMES.intersection(names)):
        raise ValueError(f"{path}: the column {misplaced.pop()!r} must come last. Move it.")
    if not header and width > 2 and cells[:-1] == [str(column) for column in range(width - 1)]:
        raise ValueError(
            f"{path}, line {start + 1}: this could be a point or the numbers of the columns. "
            "Delete it if it is no point. Otherwise put a header with names above it."
        )
    # Row names have an empty heading or, from R, none at all and quotes around each.
    has_empty_heading = len(header) == width and not header[0]
    lacks_heading = len(header) == width - 1 and re.match(r'"[^"]*"\W[^"]', lines[start])
    return start, int(width > 2 and bool(has_empty_heading or lacks_heading))


def _fault(rows: Iterator[tuple[int, list[str]]], width: int) -> str:
    for number, cells in rows:
        if len(cells) != width:
            return (
                f", line {number}: found {len(cells)} values where the other lines have {width}. "
                "Give each point all of its features and a label, or delete the line."
            )
        for column, cell in enumerate(cells[:-1], 1):
            if not (_NUMBER.fullmatch(cell) and np.isfinite(_number(cell))):
                return (
                    f", line {number}, feature {column}: {cell[:40]!r} is not a plain, finite "
                    "number. Write it like -1234.5, or delete the line."
                )
    return (
        " has a stray quotation mark, or mixes decimal points and commas. "
        "Remove the mark, or write every number with a decimal point."
    )


def _doubtful_comma(rows: Iterator[tuple[int, list[str]]]) -> str:
    doubt = ""
    for number, cells in rows:
        for cell in (cell for cell in cells[:-1] if "," in cell):
            if not _THOUSANDS.fullmatch(cell):
                return ""
            doubt = doubt or (
                f", line {number}: the comma in {cell!r} could mark decimals or thousands. "
                "Pass decimal_comma=True for decimals, or save the file without grouped digits."
            )
    return doubt


def _labels(path: Path, cells: Array) -> Array:
    if cells.dtype.kind == "i":
        return cells.copy()
    places, spellings = pd.factorize(cells)
    distinct = np.array([str(spelling).strip() for spelling in spellings])
    if not all(map(_NUMBER.fullmatch, distinct)):
        return distinct[places]
    numbers = np.array([_number(name) for name in distinct])
    if (fractional := numbers != numbers.round()).any():
        raise ValueError(
            f"{path}: the last column holds {distinct[fractional][0]}, which looks like a feature. "
            "End each line with a label: a whole number or a name."
        )
    # Beyond 2^53 two labels could round to one number.
    return (distinct if abs(numbers).max() >= 2**53 else numbers.astype(np.int64))[places]
