"""Titles of papers: the bundled ones, a file of your own, or AMiner's citation records."""

import csv
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latent.datasets.text_files import open_text, read_lines, recognised_rows

BUNDLED_TITLES = Path(__file__).with_name("dblp_titles.tsv.gz")

_MARKUP = re.compile(r"\\unicode\{\d+\}|\\[a-zA-Z]+|\\[^&#%_]|[\\{}]")
_COLUMNS = ("venue", "year", "title")
_HEADER_WITHIN = 20
# Some releases of AMiner spell the tags out, and add a count of citations.
_AMINER_TAG = re.compile(r"#(?:(?P<title>\*)|(?P<year>year|t)|(?P<venue>conf|c(?!itation)))")


def load_titles() -> pd.DataFrame:
    """Return 92,147 titles from dblp (CC0), in the columns `key`, `venue`, `year` and `title`."""
    table = pd.read_csv(BUNDLED_TITLES, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    table["title"] = [remove_markup(title) for title in table["title"].tolist()]
    return table.rename(columns={"dblp_key": "key"})


def remove_markup(title: str) -> str:
    """Remove BibTeX's braces and commands, which would cut words in two or count as words."""
    if "\\" in title:
        # \i is a letter, a dotless i that carries an accent.
        return _MARKUP.sub("", title.replace("{\\i}", "i"))
    return title.replace("{", "").replace("}", "")


def read_titles(path: str | Path) -> pd.DataFrame:
    """Read a UTF-8 file with one title on each line, or a table with a column headed `title`.

    A table is tab-separated or, if its name ends in `.csv` or `.tsv`, may use commas or
    semicolons. The result has the columns `venue`, `year` and `title`; what the file does not
    give is missing. Empty lines, and anything above a table's header, are skipped. A further
    `.gz` at the end of the name means that the file is gzipped.
    """
    top = list(islice(read_lines(path), _HEADER_WITHIN))
    if any(line.startswith("#*") for line in top):
        raise ValueError(f"{path} holds AMiner records, with titles after '#*': use read_aminer.")
    named_as_table = str(path).lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    separators, lowered = "\t,;" if named_as_table else "\t", map(str.lower, top)
    for index, separator, names in recognised_rows(lowered, separators, lambda row: "title" in row):
        # Further down a plain list, a line that reads "Title" is only a title.
        if named_as_table or len(names) > 1 or not "".join(top[:index]).strip():
            return _tidy(path, _read_table(path, index, separator, names))
    titles = list(filter(None, map(str.strip, read_lines(path))))
    if named_as_table or "\t" in "".join(titles):
        raise ValueError(
            f"{path} is named or laid out as a table, but no column is headed 'title'. Add that "
            "heading, or save the titles alone in a .txt file, one a line and without tabs."
        )
    return _tidy(path, pd.DataFrame({"title": titles}))


def read_aminer(path: str | Path) -> pd.DataFrame:
    """Read the `venue`, `year` and `title` of each record in a UTF-8 AMiner citation file.

    `#*` starts a title, and the `#t` (or `#year`) and `#c` (or `#conf`) lines below it give its
    year and venue. All other lines are passed over, so abstracts take no memory.
    """
    columns: dict[str, list[Any]] = {name: [] for name in _COLUMNS}
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if not (tag := _AMINER_TAG.match(line)):
            continue
        field, value = str(tag.lastgroup), line[tag.end() :].lstrip()
        if field == "title":
            for column in columns.values():
                column.append(None)
        elif not columns["title"] or columns[field][-1] is not None:
            raise ValueError(
                f"{path}, line {number}: this {field} has no title of its own above it. "
                "Put a '#*' line before each record's year and venue."
            )
        columns[field][-1] = value
    if not columns["title"]:
        raise ValueError(f"{path} has no line that starts with '#*'. For titles, use read_titles.")
    return _tidy(path, pd.DataFrame(columns))


def _read_table(path: str | Path, header: int, separator: str, names: list[str]) -> pd.DataFrame:
    # One column more than the header has catches the rest of a title cut at a separator.
    columns = [
        name if name in _COLUMNS and name not in names[:place] else f"column {place}"
        for place, name in enumerate(names)
    ] + ["surplus"]
    # Columns that we only test for emptiness need no more than a byte.
    kinds = dict.fromkeys(columns, "S1") | dict.fromkeys(_COLUMNS, object)
    cure = "Put quotation marks round a cell that holds a separator, and double those inside it."
    try:
        with open_text(path, newline="") as file:  # pandas finds the line ends itself.
            table = pd.read_csv(
                file, sep=separator, skiprows=header + 1, names=columns, dtype=kinds,
                na_filter=False, skipinitialspace=True, skip_blank_lines=False,
                # Programs rarely quote between tabs, so there a quotation mark may start a title.
                quoting=csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL,
            )  # fmt: skip
    except pd.errors.ParserError as error:
        raise ValueError(f"{path}: {str(error).strip()}. {cure}") from None
    # If the first row is longer still, pandas takes its leading cells as an index.
    too_long = (table["surplus"].to_numpy() != b"") | (not isinstance(table.index, pd.RangeIndex))
    if too_long.any():
        row = header + 2 + too_long.argmax()
        raise ValueError(f"{path}, row {row}: more cells than the header's {len(names)}. {cure}")
    if separator == "\t":
        table = table[[name for name in _COLUMNS if name in table]].map(_unquote)
    table["title"] = list(map(str.strip, table["title"].tolist()))
    untitled = table["title"].isin([""])
    for row, cells in table[untitled].iterrows():
        if any(cells):
            raise ValueError(
                f"{path}, row {header + 2 + row} has no title. Give it one or remove it."
            )
    return table[~untitled].reset_index(drop=True) if untitled.any() else table


def _unquote(cell: str) -> str:
    cell = cell.strip()
    inside = cell[1:-1]
    is_quoted = cell == f'"{inside}"' and '"' not in inside.replace('""', "")
    return inside.replace('""', '"') if is_quoted else cell


def _tidy(path: str | Path, table: pd.DataFrame) -> pd.DataFrame:
    """Return the three columns, with years as numbers and with what is not given as missing."""
    if table.empty:
        raise ValueError(f"{path} holds no titles.")

    def as_year(text: str) -> int | None:
        if year := re.fullmatch(r"(-?\d{1,4})(?:[.,]0+)?|", text.strip()):
            return int(year[1]) if year[1] else None
        title = table["title"][table["year"] == text].iloc[0]
        raise ValueError(
            f"{path}: the year of {title[:60]!r} is {text[:20]!r}. "
            "Write it in digits alone, or leave it empty."
        )

    def convert(name: str, parse: Callable[[str], Any], dtype: Any) -> Any:
        # Venues and years repeat, so each distinct one is parsed once. -1 marks a missing one.
        codes, texts = pd.factorize(table[name]) if name in table else (np.full(len(table), -1), [])
        return pd.array([*map(parse, texts), None], dtype=dtype)[codes]

    venues = convert("venue", lambda text: text.strip() or None, table["title"].dtype)
    years = convert("year", as_year, "Int64")
    return pd.DataFrame({"venue": venues, "year": years, "title": table["title"]}, copy=False)
