"""What a download turns out to hold, once its files are sorted by student."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from autograder.intake.entries import Entry

#: Begins the note that quotes what a student typed into the LMS.
COMMENTED = "The student commented:"


@dataclass
class Attempt:
    """What one student handed in at one time, under the file names that they chose."""

    student: str
    files: list[Entry]
    system: str = ""
    name: str = ""
    late: bool = False
    time: datetime | None = None
    # Larger for a later attempt of this student on this system; None where nothing tells.
    rank: float | None = None
    order: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The LMS's id for each uploaded file, by its name, where feedback goes back by it.
    uploads: dict[str, int] = field(default_factory=dict)
    # The name of its folder in the download, where feedback goes back by that.
    label: str = ""


class Download(NamedTuple):
    """Each student's latest attempt, and the files that are nobody's."""

    attempts: list[Attempt]
    ignored: list[Entry]
