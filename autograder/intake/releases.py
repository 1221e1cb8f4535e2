"""What every release of an assignment held, so that none of it is taken for a student's work."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.intake.archives import DAMAGE
from autograder.intake.entries import Entry, list_folder, list_zip
from autograder.notebooks.reading import Cell, parse_cells

FORMAT = 1
MAX_REWORDED = 3
PLACEHOLDER = re.compile(r"(?i)_|\.\.|…|\b(todo|tbd|x+|here|your|answer|blank|fill)\b")


@dataclass
class Releases:
    """The cells and files of all known releases of one assignment."""

    #: The text of the cells that students are not to fill in.
    given: set[str] = field(default_factory=set)
    #: The text of the answer cells.
    stubs: set[str] = field(default_factory=set)
    #: The SHA-256 of every file.
    files: set[str] = field(default_factory=set)
    #: False if the assignment may have had releases before this record began.
    is_complete: bool = True

    def add(self, cells: Iterable[Cell]) -> None:
        """Note the cells of a released notebook."""
        for cell in cells:
            (self.stubs if cell.is_solution else self.given).add(cell.source)

    def handed_out(self, cell: Cell) -> bool:
        """Whether the student's cell is just as some release had it."""
        if cell.attachments and "attachment:" not in cell.source:
            return False  # A picture was pasted, and its link was lost.
        if cell.fits_checksum or self.holds(cell.source):
            return True
        is_unknowable = not self.is_complete and cell.fits_checksum is None and not cell.is_code
        return is_unknowable and any(_is_reworded(text, cell.source) for text in self.given)

    def holds(self, text: str) -> bool:
        """Whether a cell of a known release has this text, but for its spaces."""
        return tuple(text.split()) in self._words

    @cached_property
    def _words(self) -> set[tuple[str, ...]]:
        return {tuple(text.split()) for text in self.given | self.stubs}


def load_releases(course: Course, assignment: str) -> Releases:
    """The record of the releases. Without one, only the last release is known."""
    try:
        stored = json.loads(record_path(course, assignment).read_bytes())
        given, stubs, files = (set(stored[name]) for name in ("given", "stubs", "files"))
        return Releases(given, stubs, files, stored["is_complete"])
    except (FileNotFoundError, ValueError, KeyError):
        releases = Releases()
        _add_last_release(releases, course, assignment)
        releases.is_complete = not releases.files
        return releases


def _add_last_release(releases: Releases, course: Course, assignment: str) -> None:
    for entry in _released_files(course, assignment):
        with suppress(CourseError, *DAMAGE), entry.open() as file:
            content = file.read()
            releases.files.add(hashlib.sha256(content).hexdigest())
            if entry.path.suffix == ".ipynb":
                releases.add(parse_cells(content, entry.path.name))


def remember_release(course: Course, assignment: str, cells: Iterable[Cell] = ()) -> None:
    """Add the last release to the record, and the `cells` of one that is being made."""
    releases = load_releases(course, assignment)
    _add_last_release(releases, course, assignment)
    releases.add(cells)
    stored = {name: sorted(getattr(releases, name)) for name in ("given", "stubs", "files")}
    text = json.dumps({"format": FORMAT, "is_complete": releases.is_complete, **stored}, indent=1)
    write_atomically(record_path(course, assignment), text.encode())


def record_path(course: Course, assignment: str) -> Path:
    """Where the record is kept."""
    return course.state / "released" / f"{assignment}.json"


def _released_files(course: Course, assignment: str) -> Iterator[Entry]:
    yield from list_folder(course.release(assignment))
    # nbgrader deletes the folder before any of our code runs, but it leaves the zip.
    with suppress(FileNotFoundError, *DAMAGE), zipfile.ZipFile(course.zip(assignment)) as archive:
        yield from list_zip(archive)


def _is_reworded(ours: str, theirs: str) -> bool:
    """Whether a few words differ as in a correction. An answer ends a line, or fills a gap."""
    old, new = (re.findall(r"\w+|[^\w\s]+|\n", f"{text.strip()}\n") for text in (ours, theirs))
    if abs(len(old) - len(new)) > MAX_REWORDED or len(set(old) ^ set(new)) > 2 * MAX_REWORDED:
        return False
    changes = [
        (" ".join(old[a:b]), new[c:d], old[b : b + 1])
        for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if kind != "equal"
    ]
    added = [word for _, words, _ in changes for word in words]
    return (
        len(added) <= min(MAX_REWORDED, len(old) // 4)
        and "\n" not in added
        and not any(PLACEHOLDER.search(gone) for gone, _, _ in changes)
        and all(re.search(r"\w", gone) or after != ["\n"] for gone, _, after in changes)
    )
