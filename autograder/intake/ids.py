"""Students' ids, which are the names of their folders in `submitted/`."""

import hashlib
import os
import re
from collections.abc import Collection

from autograder.course.folder import Course
from autograder.intake.entries import readable

#: An id names files with an ending, and a file's name has at most 255 bytes.
MAX_ID_BYTES = 250


def usable_id(student: str, taken: Collection[str]) -> str:
    """The id as text that the gradebook can hold, and short enough to name a file."""
    text = re.sub(r"[\x00-\x1f]", "_", readable(student))
    if len(text.encode()) <= MAX_ID_BYTES and (text == student or text not in taken):
        return text
    start = text.encode()[:100].decode(errors="ignore")
    return f"{start}~{hashlib.sha256(os.fsencode(student)).hexdigest()[:8]}"


def rename_unusable_folders(course: Course) -> None:
    """Give a usable id to each folder that was put into `submitted/` without one."""
    taken = {folder.name for folder in course.submitted.glob("[!.]*/")}
    for name in sorted(taken):
        if (usable := usable_id(name, taken)) != name:
            (course.submitted / name).rename(course.submitted / usable)
