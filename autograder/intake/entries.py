"""List the files of a folder, a zip or a tar in one way, under names that are safe to write."""

import os
import re
import stat
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from autograder.course.errors import CourseError

ARCHIVE_ENDING = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz)|rar|7z)$", re.IGNORECASE)

# What operating systems, editors and package managers leave beside a student's work.
CLUTTER = frozenset(
    {
        *("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"),
        *(".ipynb_checkpoints", ".virtual_documents", ".git", ".idea", ".vscode"),
        *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
        *(".venv", ".conda", ".pixi", "site-packages", "node_modules"),
    }
)
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})

_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800


@dataclass(frozen=True)
class Entry:
    """A regular file that has not been read yet. Its size is only what its container claims."""

    path: PurePosixPath
    size: int
    modified: float
    open: Callable[[], IO[bytes]]

    @classmethod
    def of_file(cls, file: Path, name: str) -> "Entry":
        """The entry for a file on disk."""
        status = file.stat()
        return cls(PurePosixPath(name), status.st_size, status.st_mtime, lambda: file.open("rb"))


def is_archive(name: str) -> bool:
    """Whether the name ends like a zip's, a tar's, a RAR's or a 7-Zip's."""
    return ARCHIVE_ENDING.search(name) is not None


def is_notebook(name: str) -> bool:
    """Browsers and Colab append .json or .txt to a notebook's name."""
    return ".ipynb" in name.lower() and not name.lower().endswith((".pdf", ".html"))


def is_work(name: str) -> bool:
    """Whether a file of this name is a notebook or may hold one."""
    return is_notebook(name) or is_archive(name)


def readable(name: str) -> str:
    """A file's name as text. One that is not UTF-8 comes from an older system, in Latin-1."""
    try:
        return os.fsencode(name).decode()
    except UnicodeDecodeError:
        return os.fsencode(name).decode("latin-1")


def safe_path(name: str) -> PurePosixPath:
    """Drop the root, drives and `..`, so that the path stays inside any folder it is joined to."""
    parts = (re.sub(r"^([A-Za-z]:)+", "", part) for part in re.split(r"[/\\]", name))
    return PurePosixPath(*(part for part in parts if part.strip(". ")))


def list_folder(folder: Path) -> Iterator[Entry]:
    """Walk lazily, and never into a link or into clutter."""
    for parent, folders, files in os.walk(folder):
        if parent != str(folder) and not ENVIRONMENT_MARKERS.isdisjoint(folders + files):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        for name in sorted(files):
            path = Path(parent, name)
            if stat.S_ISREG(path.lstat().st_mode) and not _is_clutter(name):
                yield Entry.of_file(path, path.relative_to(folder).as_posix())


def list_zip(archive: zipfile.ZipFile) -> list[Entry]:
    """The zip's regular files, without clutter."""
    return _without_clutter(
        Entry(
            safe_path(_name_in_zip(member)),
            member.file_size,
            time.mktime((*member.date_time, 0, 0, -1)),
            partial(_open_in_zip, archive, member),
        )
        for member in archive.infolist()
        # Zips from Windows record no file type, and some end a folder's name with a backslash.
        if stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
        and not member.filename.endswith(("/", "\\"))
    )


def list_tar(archive: tarfile.TarFile, members: Iterable[tarfile.TarInfo]) -> list[Entry]:
    """The regular files among `members`, without clutter."""
    return _without_clutter(
        Entry(
            safe_path(member.name),
            member.size,
            member.mtime,
            partial(tarfile.ExFileObject, archive, member),
        )
        for member in members
        if member.isfile()
    )


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith("._")


def _without_clutter(entries: Iterable[Entry]) -> list[Entry]:
    listed = [entry for entry in entries if entry.path.parts]
    environments = {
        entry.path.parts[: entry.path.parts.index(marker)]
        for entry in listed
        for marker in ENVIRONMENT_MARKERS.intersection(entry.path.parts[1:])
    }
    depths = {len(environment) for environment in environments if environment}
    return [
        entry
        for entry in listed
        if not any(map(_is_clutter, entry.path.parts))
        and not any(entry.path.parts[:depth] in environments for depth in depths)
    ]


def _name_in_zip(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without the flag that says so, and zipfile reads them as CP437."""
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode("utf-8")
    return member.filename


def _open_in_zip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise CourseError("is encrypted; ask for a zip without a password")
    # zipfile expands bzip2 and LZMA in memory without a bound, before a byte can be counted.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise CourseError("is not compressed with Deflate; ask for an ordinary zip")
    return archive.open(member)
