"""The labels by which an LMS says, in a file's name or its folder's, whose file it is."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.intake.entries import Entry, safe_path


class LabelledFile(NamedTuple):
    """An entry with an LMS's label in its path: in its own name, or in a folder's."""

    entry: Entry
    label: re.Match[str]
    above: tuple[str, ...]
    below: tuple[str, ...]

    def unlabelled(self, file: str | None = None) -> Entry:
        """The entry under the name that the student gave it."""
        path = safe_path(file or self.label["file"] or "").joinpath(*self.below)
        return replace(self.entry, path=path if path.parts else PurePosixPath("unnamed"))


def find_label(entry: Entry, read: Callable[[str], re.Match[str] | None]) -> LabelledFile | None:
    """The entry with the outermost part of its path that `read` takes for a label."""
    parts = entry.path.parts
    for depth, part in enumerate(parts):
        if label := read(part):
            return LabelledFile(entry, label, parts[:depth], parts[depth + 1 :])
    return None


def grouped(
    items: Iterable[LabelledFile], key: Callable[[LabelledFile], str]
) -> dict[str, list[LabelledFile]]:
    """The items by their key, in their order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
