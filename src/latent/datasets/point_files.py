"""Tables of points, as programs and spreadsheets save them."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from latent.arrays import Array
from latent.datasets.text_files import open_text, read_lines, recognised_rows, split_cells

MOST_BYTES = 500_000_000
#: The comma comes last, as it may be a decimal mark.
_SEPARATORS = "\t;| ,"
_NUMBER = re.compile(r"[-+]?(\d+\.?|\d*[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_LABEL_NAMES = {"label", "labels", "class", "cluster", "target", "species"}


def read_points(
    path: str | Path, *, labelled: bool | None = None, decimal_comma: bool = False
) -> tuple[Array, Any]:
    """Read a UTF-8 table of up to 500 MB with a point on each line: its features, then its label.

    Returns the features (N, D) and the labels (N,), which are integers or text. Tabs, commas,
    semicolons, bars or spaces may separate the columns. Titles, a header, empty rows, comments
    after "# " and a first column of row names under an empty heading are skipped. A name that
    ends in `.gz` means gzip.

    With `labelled=False` every column is a feature, and the labels are None. A last column of whole
    numbers that could be either is read only with `labelled` given, or a heading such as "label".
    Decimal commas that could all group thousands, as in 1,250, need `decimal_comma`.
    """
    with open_text(path, "utf-8", newline="") as file:
        head = list(islice(file, 500))
        if file.buffer.seek(MOST_BYTES) and file.buffer.read(1):
            raise ValueError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB. Split it.")
        lines = list(map(_tidy, head))
        separator, width = _layout(path, lines, labelled)
        start, n_skipped, names = _first_point(path, lines, separator, width)
        features = range(n_skipped, width - (labelled is not False))
        file.buffer.seek(len("".join(head[:start]).encode()))
        points = _read_clean(file.buffer, separator, width, features)
    X, last = points or _read_by_line(path, start, separator, width, features, decimal_comma)
    if labelled is False:
        return X, None

    labels = _labels(path, last)
    if labelled is None and names[-1] not in _LABEL_NAMES and _could_be_feature(labels, X):
        raise ValueError(
            f"{path} ends in a column of whole numbers that could be labels or a feature. "
            "Pass labelled=True or labelled=False."
        )
    return X, labels


def _could_be_feature(labels: Array, X: Array) -> bool:
    """Labels are few. Beside whole numbers they are also fewer than any feature's values."""
    if labels.dtype.kind != "i":
        return False
    n_labels = len(pd.unique(labels))
    are_many = n_labels > max(2, len(X) ** 0.5)
    if (X[:500] % 1).any():  # Here even many will do, if they are numbered without gaps.
        return are_many and (labels.min() > 1 or np.ptp(labels) >= n_labels)
    return are_many or X.shape[1] == 1 or n_labels >= min(len(pd.unique(x)) for x in X.T)


def _tidy(line: str) -> str:
    # A comment needs its space: without one, # starts a spreadsheet's error, such as #DIV/0!.
    line = line.removeprefix("\ufeff")
    return "" if line[:2] == "# " else line.rstrip("\r\n\t;|, \xa0")


def _is_numbers(text: str) -> bool:
    """Whether `text` is several numbers, whatever separates them."""
    pieces = re.split(r"[\s;|]+", text.strip())
    return len(pieces) > 1 and all(map(_NUMBER.fullmatch, pieces))


def _layout(path: str | Path, lines: list[str], labelled: bool | None) -> tuple[str, int]:
    """The separator and number of columns that most lines of a sample have."""

    def is_point(cells: list[str]) -> bool:
        if len(cells) < 2:  # A comma in a lone number is more likely to separate two.
            return labelled is False and bool(_NUMBER.fullmatch("".join(cells).replace(",", " ")))
        features = cells[1:-1] or cells[:-1]  # The first of several may be a row's name.
        return all(map(_NUMBER.fullmatch, features)) and not _is_numbers(cells[-1])

    filled = [line for line in lines if line]
    rows = recognised_rows(filled[:: -1 - len(filled) // 12], _SEPARATORS, is_point)
    if not (votes := Counter((separator, len(cells)) for _, separator, cells in rows)):
        raise ValueError(
            f"{path} holds no points. Each line needs one or more plain numbers and then a label, "
            "separated by tabs, commas, semicolons or spaces."
        )
    return votes.most_common(1)[0][0]


def _first_point(
    path: str | Path, lines: list[str], separator: str, width: int
) -> tuple[int, int, list[str]]:
    """The index of the first point's line, its columns of row names (0 or 1), and the headings."""
    header: list[str] = []
    for start in range(len(lines)):
        cells = split_cells(lines[start], separator)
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
    return start, int(width > 2 and bool(has_empty_heading or lacks_heading)), names


def _read_clean(stream: IO, separator: str, width: int, features: range) -> tuple | None:
    """The features and the last column, quickly, or None unless every line is a plain point."""
    try:
        table = pd.read_csv(
            stream, sep=separator.replace(" ", r"\s+"), header=None, na_filter=False,
            dtype=dict.fromkeys(features, np.float64), skipinitialspace=separator == ",",
            low_memory=False,
        )  # fmt: skip
        X = np.column_stack([table[column].to_numpy() for column in features])
    except (ValueError, KeyError):
        return None
    last = table.iloc[:, -1].to_numpy()
    # A short line leaves an empty label, and a stray quotation mark swallows line ends.
    names = pd.unique(last) if last.dtype == object else ()
    is_whole = all(re.fullmatch(r".*[^\s;|,]", str(name)) for name in names)
    return (X, last) if is_whole and table.shape[1] == width and np.isfinite(X).all() else None


def _read_by_line(
    path: str | Path, start: int, separator: str, width: int, features: range, decimal_comma: bool
) -> tuple[Array, Array]:
    """The features and the last column of an untidy file, or an error that places its fault."""
    values, last = [], []
    marks: dict[str, str] = {}
    for number, line in enumerate(map(_tidy, islice(read_lines(path), start, None)), start + 1):
        if not line:
            continue
        place, cells = f"{path}, line {number}", split_cells(line, separator)
        if line.count('"') % 2 and '"' not in "".join(cells):
            raise ValueError(f"{place} has a stray quotation mark. Remove it.")
        if len(cells) != width:
            raise ValueError(
                f"{place}: found {len(cells)} values where the other lines have {width}. "
                "Give each point all of its features and a label, or delete the line."
            )
        last.append(cells[-1])
        for column, cell in enumerate(cells[features.start : features.stop], 1):
            values.append(_number(cell))
            if not abs(values[-1]) < np.inf:
                raise ValueError(
                    f"{place}, feature {column}: {cell[:40]!r} is not a plain, finite number. "
                    "Write it like -1234.5, or delete the line."
                )
            if "," in cell or "." in cell:
                mark = "doubtful" if _THOUSANDS.fullmatch(cell) else "," if "," in cell else "."
                marks.setdefault(mark, f"{place}: the comma in {cell!r}")
    if ("." in marks or separator == ",") and marks.keys() - {"."}:
        raise ValueError(f"{path} mixes decimal points and commas. Use points, and no commas.")
    if marks.keys() == {"doubtful"} and not decimal_comma:
        raise ValueError(
            f"{marks['doubtful']} could mark decimals or thousands. "
            "Pass decimal_comma=True for decimals, or save the file without grouped digits."
        )
    return np.reshape(values, (len(last), -1)), np.array(last, dtype=object)


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan


def _labels(path: str | Path, cells: Array) -> Array:
    if cells.dtype.kind == "i":
        return cells.copy()
    places, spellings = pd.factorize(cells)
    distinct = np.array([str(spelling).strip() for spelling in spellings])
    numbers = np.array([_number(name) for name in distinct])
    if np.isnan(numbers).any():
        return distinct[places]
    if (fractional := numbers != numbers.round()).any():
        raise ValueError(
            f"{path}: the last column holds {distinct[fractional][0]}, which looks like a feature. "
            "End each line with a label: a whole number or a name. Or pass labelled=False."
        )
    # Beyond 2^53 two labels could round to one number.
    return (distinct if abs(numbers).max() >= 2**53 else numbers.astype(np.int64))[places]
