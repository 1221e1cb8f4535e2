"""Open a text file, gzipped or not, and find how the lines of a table divide into cells."""

import csv
import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def open_text(
    path: str | Path, encoding: str = "utf-8-sig", newline: str | None = None
) -> Iterator[TextIO]:
    """Open a file for reading, whatever its line ends. A name that ends in `.gz` means gzip."""
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(Path(path).expanduser(), "rt", encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not UTF-8 text. Save it as UTF-8 or, if it is gzipped, end its name in "
            ".gz. Unpack any other archive."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(
            f"{path} is damaged or cut short, and cannot be unpacked ({error}). Get it again, "
            "or if it is unpacked already, take .gz off its name."
        ) from None


def read_lines(path: str | Path) -> Iterator[str]:
    """Yield the lines of the UTF-8 file that `open_text` opens."""
    with open_text(path) as file:
        yield from file


def split_cells(line: str, separator: str) -> list[str]:
    """Return the cells of one line, without quotes. The separator " " is any run of spaces."""
    spaced = " ".join(line.split()) if separator == " " else line
    try:
        cells = next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # A cell of over 100 kB: this is not the separator.
        return [line]
    return [cell.strip() for cell in cells]


def recognised_rows(
    lines: Iterable[str], separators: str, recognise: Callable[[list[str]], bool]
) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the index, separator and cells of each line that a separator makes recognisable.

    Knowing what a row must hold is what `csv.Sniffer` lacks: titles above a table, ragged rows and
    decimal commas mislead it.
    """
    for index, line in enumerate(lines):
        for separator in separators:
            if recognise(cells := split_cells(line, separator)):
                yield index, separator, cells
                break
