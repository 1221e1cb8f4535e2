"""Copy a student's files and unpack their archives, within fixed limits.

Whatever cannot be taken is left out and described, and the rest is still copied: a broken zip or
a huge data file must not cost a student the notebook that lies beside it.
"""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from autograder.course.errors import CourseError, is_machine_fault
from autograder.intake.entries import (
    Entry,
    is_archive,
    is_notebook,
    is_work,
    list_folder,
    list_tar,
    list_zip,
    readable,
)

# For one submission. An archive counts both as a file and by what comes out of it.
MAX_BYTES = 250 * 2**20
MAX_FILES = 2_000
MAX_NESTING = 3
# For one folder or archive: how many names are looked through for the files worth taking.
MAX_LISTED = 50_000
MAX_INDEX_BYTES = 8 * 2**20
MAX_FOLDER_DEPTH = 32
MAX_PROBLEMS = 5

_TOO_LARGE = f"takes the submission past the limit of {MAX_BYTES // 2**20} MB unpacked"
_TOO_LONG = f"lists too many files (the limit is {MAX_LISTED:,})"
_CURE = "ask for the notebook alone"

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, ValueError, OverflowError, NotImplementedError, RecursionError),
)


def unpack(folder: Path, target: Path, skip: Collection[str] = ()) -> list[str]:
    """Copy `folder` to `target`, and return a sentence for each thing that had to be left out.

    An archive becomes a folder of its own name, as in `work.zip/gmm/gmm.ipynb`. `skip` names files
    that came with the assignment, relative to its folder; they are passed over at any depth.
    """
    copier = _Copier(target, skip, open_archives=True)
    with copier.reporting(PurePosixPath("The submission")):
        copier.copy_all(_listed(list_folder(folder)), PurePosixPath(), nesting=0)
    return copier.summary()


def copy_entries(entries: Iterable[Entry], target: Path) -> list[str]:
    """Like `unpack`, but archives stay as they are."""
    copier = _Copier(target, skip=(), open_archives=False)
    copier.copy_all(entries, PurePosixPath(), nesting=0)
    return copier.summary()


class _Copier:
    """Writes the files of one submission and keeps count of what it may still write."""

    def __init__(self, target: Path, skip: Collection[str], open_archives: bool) -> None:
        target.mkdir(parents=True, exist_ok=True)
        self.target = target
        self.open_archives = open_archives
        # An LMS drops folders, so a corpus that is handed back is known by its name alone.
        self.skip = tuple(
            "/" + (name.rpartition("/")[2] if is_archive(name) else name) for name in skip
        )
        self.bytes_left = MAX_BYTES
        self.files_left = MAX_FILES
        self.problems: list[str] = []

    def summary(self) -> list[str]:
        more = len(self.problems) - MAX_PROBLEMS
        return self.problems[:MAX_PROBLEMS] + [f"{more} more files were left out."] * (more > 0)

    @contextmanager
    def reporting(self, path: PurePosixPath) -> Iterator[None]:
        try:
            yield
        except CourseError as refusal:
            self.problems.append(f"{path} {refusal}.")
        except (OSError, *DAMAGE) as error:
            if is_machine_fault(error):
                raise
            cause = getattr(error, "strerror", None) or str(error)[:100]
            self.problems.append(f"{path} is corrupt or unreadable ({cause}); ask for it again.")

    def copy_all(self, entries: Iterable[Entry], parent: PurePosixPath, nesting: int) -> None:
        wanted = [entry for entry in entries if not f"/{entry.path}".endswith(self.skip)]
        wanted = [replace(e, path=PurePosixPath(readable(str(e.path)))) for e in wanted]
        for entry in sorted(wanted, key=_importance):
            if self.files_left == 0:
                self.problems.append(
                    f"{parent / entry.path} and the files after it are past the limit of "
                    f"{MAX_FILES:,} files; {_CURE}."
                )
                return
            self.files_left -= 1
            with self.reporting(parent / entry.path):
                self.copy(entry, parent / entry.path, nesting)

    def copy(self, entry: Entry, path: PurePosixPath, nesting: int) -> None:
        if entry.size > self.bytes_left:
            raise CourseError(f"{_TOO_LARGE}; {_CURE}")
        if len(path.parts) > MAX_FOLDER_DEPTH:
            raise CourseError(f"lies more than {MAX_FOLDER_DEPTH} folders deep; {_CURE}")
        with entry.open() as source:
            if self.open_archives and is_work(path.name):
                # Students rename a notebook to .zip, or a zip to .ipynb, to get it past the LMS.
                start = source.read(2)
                source.seek(0)
                if start.startswith(b"{"):
                    path = path if is_notebook(path.name) else path.with_name(f"{path.name}.ipynb")
                elif start == b"PK" or is_archive(path.name):
                    self.extract(source, start, path, nesting + 1)
                    return
            self.write(source, self.target / path, entry.modified)

    def write(self, source: IO[bytes], destination: Path, modified: float) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        if destination.exists():
            raise CourseError(f"occurs twice, and only one was taken; {_CURE}")
        try:
            with destination.open("xb") as sink:
                self.pour(source, sink)
        except BaseException:
            destination.unlink(missing_ok=True)
            raise
        with suppress(OverflowError, ValueError):
            os.utime(destination, (modified, modified))

    def pour(self, source: IO[bytes], sink: IO[bytes]) -> None:
        """Count bytes as they come, because an archive may lie about their number."""
        while chunk := source.read(2**16):
            self.bytes_left -= len(chunk)
            if self.bytes_left < 0:
                raise CourseError(f"{_TOO_LARGE}; {_CURE}")
            sink.write(chunk)

    def extract(self, source: IO[bytes], start: bytes, path: PurePosixPath, nesting: int) -> None:
        if nesting > MAX_NESTING:
            raise CourseError(f"is past the limit of {MAX_NESTING} nested archives; {_CURE}")
        if start in (b"Ra", b"7z") and not path.name.lower().endswith(".tar"):
            raise CourseError("is a RAR or 7-Zip archive, which cannot be opened; ask for a zip")
        if start in _DECOMPRESSORS:
            source = _DECOMPRESSORS[start](source)
        with _BoundedReads(tempfile.TemporaryFile(buffering=0)) as plain:
            self.pour(source, plain)
            plain.seek(0)
            if start == b"PK" or path.name.lower().endswith(".zip"):
                with zipfile.ZipFile(plain) as zipped:
                    self.copy_all(_listed(list_zip(zipped)), path, nesting)
            else:
                with tarfile.open(fileobj=plain, mode="r:") as tarred:
                    self.copy_all(list_tar(tarred, _listed(tarred)), path, nesting)


class _BoundedReads(io.BufferedRandom):
    """zipfile and tarfile read an index in one call, and hold many times its size in memory."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > MAX_INDEX_BYTES:
            raise CourseError(f"{_TOO_LONG}; {_CURE}")
        return super().read(size)


def _listed(items: Iterable[Any]) -> list[Any]:
    listed = list(islice(items, MAX_LISTED + 1))
    if len(listed) > MAX_LISTED:
        raise CourseError(f"{_TOO_LONG}; {_CURE}")
    return listed


def _importance(entry: Entry) -> tuple[bool, bool, int]:
    """Code first, then archives, then the rest, so that a limit falls on what matters least."""
    name = entry.path.name
    return not (is_notebook(name) or name.endswith(".py")), not is_archive(name), entry.size
