"""Copy each student's latest attempt from a download into `submitted/<student>/<assignment>/`.

A receipt lies beside each folder, where no file of the student's can land. A submission that is
replaced moves to `replaced/<assignment>/<student>/` among the grader's records.
"""

import hashlib
import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.intake.archives import DAMAGE, copy_entries
from autograder.intake.attempts import Attempt, Download
from autograder.intake.entries import Entry, is_archive, is_work, list_folder, list_zip, readable
from autograder.intake.folders import sort_plain_download
from autograder.intake.ids import usable_id

TIMESTAMP = "timestamp.txt"
NEVER_A_NOTEBOOK = (".pdf", ".html", ".htm", ".doc", ".docx", ".png", ".jpg", ".jpeg")

#: Sorts the files of an LMS's download by student. It returns None if no LMS labelled them.
LabelReader = Callable[[list[Entry]], Download | None]


@dataclass(frozen=True)
class Collected:
    """What a download held."""

    students: list[str]
    #: The files that are nobody's.
    ignored: list[str]
    #: The LMS that labelled it. Empty for a plain folder or zip.
    system: str = ""


@dataclass(frozen=True)
class Receipt:
    """What the LMS said of one submission, and what happened when it was taken in."""

    name: str = ""
    late: bool = False
    notes: list[str] = field(default_factory=list)
    problem: str = ""
    # The names at the top of the folder, oldest first, where the LMS tells.
    order: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Record:
    """A receipt as it is stored, with what the next collection needs to compare attempts."""

    receipt: Receipt = field(default_factory=Receipt)
    system: str = ""
    rank: float | None = None
    digest: str = ""
    sizes: dict[str, int] = field(default_factory=dict)
    replaced: str = ""
    passed_over: str = ""
    student: str = ""
    uploads: dict[str, int] = field(default_factory=dict)
    label: str = ""


@dataclass(frozen=True)
class Origin:
    """What is needed to send feedback back the way that a submission came."""

    system: str
    #: The id that it was taken in under. Empty if the receipt does not say.
    student: str
    uploads: dict[str, int]
    name: str
    label: str


def collect(course: Course, assignment: str, download: Path, read_labels: LabelReader) -> Collected:
    """Take in an LMS's bulk download, a plain folder or zip, or one notebook."""
    download = download.resolve()
    if download == course.submitted.resolve():
        folders = course.submitted.glob(f"*/{assignment}/")
        return Collected(sorted(folder.parent.name for folder in folders), [])
    if course.submitted.resolve().is_relative_to(download):
        raise CourseError(f"{download} holds the course. Name the download's own folder or zip.")
    if download.is_relative_to(course.submitted.resolve()) and (
        download.is_dir() or download.parent != course.submitted.resolve()
    ):
        raise CourseError(
            f"{download} lies in {course.submitted}, where submissions are written. "
            "Move it elsewhere, or leave it out to grade what is there already."
        )
    with (
        course.lock(),
        _sorted_download(course, assignment, download, read_labels) as (attempts, ignored),
    ):
        usable = [attempt for attempt in attempts if _is_folder_name(attempt.student)]
        ignored += [file for a in attempts if not _is_folder_name(a.student) for file in a.files]
        if not usable:
            raise CourseError(
                f"{download} holds no submissions for {assignment}. Give a bulk download from "
                "your LMS, or a folder with a folder or notebook a student."
            )
        taken = {attempt.student for attempt in usable}
        for attempt in usable:
            attempt.student = usable_id(attempt.student, taken)
            _take_in(course, assignment, attempt)
    return Collected(
        students=sorted(attempt.student for attempt in usable),
        ignored=sorted(readable(str(entry.path)) for entry in ignored),
        system=usable[0].system,
    )


def read_receipt(folder: Path) -> Receipt:
    """The receipt of `submitted/<student>/<assignment>`; empty if `collect` did not write it."""
    record = _read_record(folder)
    if record.digest and record.sizes != _sizes(folder):
        # The instructor has mended the folder, so what was wrong with it no longer holds.
        return Receipt(record.receipt.name, record.receipt.late)
    history = [note for note in (record.replaced, record.passed_over) if note]
    return replace(record.receipt, notes=record.receipt.notes + history)


def read_origin(folder: Path) -> Origin:
    """A Canvas receipt that lists no uploads still has the latest one's id, as its rank."""
    record = _read_record(folder)
    uploads = record.uploads
    if record.system == "Canvas" and record.rank and not uploads:
        uploads = dict.fromkeys(record.receipt.order[-1:], int(record.rank))
    return Origin(record.system, record.student, uploads, record.receipt.name, record.label)


def local_time(folder: Path) -> datetime | None:
    """A submission's time, if the LMS's download gave it: that is on the institution's clock."""
    if _read_record(folder).system in ("Blackboard", "Brightspace"):
        with suppress(OSError, ValueError):
            time = datetime.fromisoformat((folder / TIMESTAMP).read_text().strip())
            return None if time.tzinfo else time
    return None


@contextmanager
def _sorted_download(
    course: Course, assignment: str, download: Path, read_labels: LabelReader
) -> Iterator[Download]:
    with ExitStack() as stack:
        entries = _list_download(download, stack)
        found = read_labels(entries) or _sort_inner_zips(entries, stack, read_labels)
        if found and found.attempts and found.attempts[0].system == "Moodle" and download.is_dir():
            # Unpacking may have set the dates to the time of unpacking.
            found = Download([replace(a, rank=None) for a in found.attempts], found.ignored)
        others = set(course.assignments()) - {assignment}
        yield found or sort_plain_download(entries, download.name, assignment, others)


def _list_download(download: Path, stack: ExitStack) -> list[Entry]:
    if not download.exists():
        raise CourseError(f"{download} does not exist. Name the download's zip or folder.")
    if download.is_dir():
        return list(list_folder(download))
    if is_work(download.name) and not is_archive(download.name):
        return [Entry.of_file(download, download.name)]
    try:
        return list_zip(stack.enter_context(zipfile.ZipFile(download)))
    except DAMAGE as error:
        raise CourseError(
            f"{download} is not a folder, a notebook or a whole zip ({error}). "
            "Download it again, or unpack it and name the folder."
        ) from error


def _sort_inner_zips(
    entries: list[Entry], stack: ExitStack, read_labels: LabelReader
) -> Download | None:
    """An LMS's zips that lie in a folder or another zip would each pass for one student's."""
    inside: list[Entry] = []
    for entry in (entry for entry in entries if is_work(entry.path.name)):
        try:
            with entry.open() as file, zipfile.ZipFile(file) as inner:
                if not read_labels(list_zip(inner)):
                    return None
                # Every step back in a compressed file would decompress it from its start.
                copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                file.seek(0)
                shutil.copyfileobj(file, copy)
        except (CourseError, *DAMAGE):
            return None
        inside += list_zip(stack.enter_context(zipfile.ZipFile(copy)))
    return read_labels(inside)


def _is_folder_name(student: str) -> bool:
    return bool(student) and not student.startswith(".")


def _take_in(course: Course, assignment: str, attempt: Attempt) -> None:
    folder = course.submitted / attempt.student / assignment
    previous = _read_record(folder)
    with tempfile.TemporaryDirectory(dir=course.state, prefix="incoming-") as scratch:
        incoming = Path(scratch, assignment)
        record = _copy_attempt(attempt, incoming)
        is_there = folder.is_dir() and record.digest == _digest(folder)
        # An instructor's repair stays for as long as the LMS sends the same attempt.
        if is_there or (record.digest == previous.digest and _sizes(folder)):
            rank = max(filter(None, (record.rank, previous.rank)), default=None)
            if _is_earlier(record, previous):
                record = replace(record, uploads=previous.uploads)
            _write_record(folder, replace(record, rank=rank, replaced=previous.replaced))
        elif _is_earlier(record, previous):
            note = (
                f"A download held an earlier {record.system} attempt, which was passed over. "
                f"To grade that one, delete {folder.relative_to(course.submitted)} and collect it."
            )
            _write_record(folder, replace(previous, passed_over=note))
        else:
            _put_in_place(course, incoming, record, folder)


def _copy_attempt(attempt: Attempt, incoming: Path) -> _Record:
    problems = copy_entries(map(_away_from_timestamp, attempt.files), incoming)
    names = [entry.path.name for entry in list_folder(incoming)]
    if attempt.time:
        (incoming / TIMESTAMP).write_text(attempt.time.isoformat(sep=" "))
    notes, problem = attempt.notes + problems, ""
    if problems and not any(map(is_work, names)):
        notes, problem = attempt.notes, " ".join(problems)
    elif all(name.lower().endswith(NEVER_A_NOTEBOOK) for name in names):
        handed_in = f"only {', '.join(names[:5])}" if names else "no file"
        problem = f"The student handed in {handed_in}; ask for the .ipynb notebook."
    receipt = Receipt(readable(attempt.name), attempt.late, notes, problem, attempt.order)
    record = _Record(receipt, attempt.system, attempt.rank, _digest(incoming), _sizes(incoming))
    return replace(
        record, student=attempt.student, uploads=attempt.uploads, label=readable(attempt.label)
    )


def _away_from_timestamp(entry: Entry) -> Entry:
    """nbgrader takes this name for the time of submission, which is not the student's to state."""
    top, *below = entry.path.parts
    if top.lower() == TIMESTAMP:
        return replace(entry, path=PurePosixPath(f"student-{top}", *below))
    return entry


def _is_earlier(record: _Record, previous: _Record) -> bool:
    if record.rank is None or previous.rank is None:
        return False
    return record.system == previous.system and record.rank < previous.rank


def _put_in_place(course: Course, incoming: Path, record: _Record, folder: Path) -> None:
    """Old folder out, receipt, new folder in: at no moment has a folder another's receipt."""
    kept = None
    if folder.exists():
        history = course.state / "replaced" / folder.name / folder.parent.name
        history.mkdir(parents=True, exist_ok=True)
        numbers = (int(path.name) for path in history.iterdir() if path.name.isdecimal())
        kept = history / str(max(numbers, default=0) + 1)
        if doubt := _doubt(incoming, folder, record):
            where = kept.relative_to(course.root).as_posix()
            record = replace(record, replaced=f"{doubt} the work that it replaced, now in {where}.")
    previous = _read_record(folder)
    try:
        if kept:
            shutil.move(folder, kept)
        _write_record(folder, record)
        shutil.move(incoming, folder)
    except BaseException:
        if kept and kept.exists() and not folder.exists():
            shutil.move(kept, folder)
            _write_record(folder, previous)
        raise


def _doubt(incoming: Path, folder: Path, record: _Record) -> str:
    """Why a person should check that the new work is the one to grade, if they should."""
    new, old = (
        [entry.modified for entry in list_folder(place) if is_work(entry.path.name)]
        for place in (incoming, folder)
    )
    if old and not new:
        return "This submission has no notebook, unlike"
    if old and record.rank is None and max(new) < max(old):
        return "This submission's files have older dates than"
    return ""


def _sizes(folder: Path) -> dict[str, int]:
    sizes = {str(entry.path): entry.size for entry in list_folder(folder)}
    return {name: size for name, size in sizes.items() if name != TIMESTAMP}


def _digest(folder: Path) -> str:
    digests = []
    for entry in list_folder(folder):
        with (folder / entry.path).open("rb") as file:
            digests.append((str(entry.path), hashlib.file_digest(file, "sha256").hexdigest()))
    return hashlib.sha256(json.dumps(digests).encode()).hexdigest()


def _record_path(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.receipt.json")


def _read_record(folder: Path) -> _Record:
    if not (folder.is_dir() and _record_path(folder).is_file()):
        return _Record()
    try:
        stored = json.loads(_record_path(folder).read_bytes())
        return _Record(**stored | {"receipt": Receipt(**stored["receipt"])})
    except (ValueError, TypeError, KeyError):
        note = f"{_record_path(folder).name} is damaged. Give the download again to restore it."
        return _Record(Receipt(notes=[note]))


def _write_record(folder: Path, record: _Record) -> None:
    write_atomically(_record_path(folder), json.dumps(asdict(record), indent=1).encode())
