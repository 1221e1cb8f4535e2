"""What a gradebook file's columns and rows stand for, whichever LMS wrote it."""

import re
from dataclasses import dataclass

NUMBER = re.compile(r"\d[\d.,]*")
OTHER_IDS = ("sis user id", "sis login id", "integration id", "username", "student id", "id number")

Rows = list[list[str]]


@dataclass(frozen=True)
class Column:
    """A column that holds one assignment's grades."""

    index: int
    title: str
    # The points possible as the file writes them; empty where it does not say.
    points: str = ""
    # Why points cannot be written here, if they cannot.
    obstacle: str = ""


@dataclass(frozen=True, eq=False)
class Person:
    """One student's row."""

    row: int
    name: str
    # By kind, the LMS's own id first.
    ids: dict[str, str]
    locked: bool = False
    # The group that hands in for them, if the assignment is done in groups.
    group: str = ""
    # What the LMS calls them while marking is blind.
    alias: str = ""
    # When the work came, as the file writes it, and None if it has no such column.
    handed_in: str | None = None
    # Their own due date and extension, where the file has them.
    due: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """A table, read as one system's gradebook."""

    system: str
    columns: list[Column]
    people: list[Person]


def ids_in_row(row: list[str], names: list[str], own: str) -> dict[str, str]:
    """A row's ids by kind. `names` are the headers in lower case."""
    ids = {"own": own} | {name: row[names.index(name)] for name in OTHER_IDS if name in names}
    for cell in row:
        if address := re.fullmatch(r"([^@\s]+)@[^@\s]+", cell.strip()):
            ids |= {"address": address[0], "mailbox": address[1]}
            break
    return {kind: value.strip() for kind, value in ids.items() if value.strip()}
