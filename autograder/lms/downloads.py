"""Tell whose files are whose in a bulk download from Canvas, Blackboard or Moodle."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.course.errors import CourseError
from autograder.intake.archives import DAMAGE
from autograder.intake.attempts import Attempt, Download
from autograder.intake.entries import Entry, is_work, safe_path

CANVAS = re.compile(
    r"(?:(?=(?:LATE_)?anon_)|(?P<name>[^\s.]*?)_)"  # Anonymous marking leaves out the name.
    r"(?P<late>(?:LATE|late)_)?(?P<id>[1-9]\d*|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?P<online>text\.html|link\.html))"
)
BLACKBOARD = re.compile(
    r"(?P<owner>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z0-9]+_?(?P<file>.*)")


class _Labelled(NamedTuple):
    """An entry with an LMS's label in its path: in its own name, or in a folder's."""

    entry: Entry
    label: re.Match[str]
    above: tuple[str, ...]
    below: tuple[str, ...]

    def unlabelled(self, file: str | None = None) -> Entry:
        path = safe_path(file or self.label["file"] or "").joinpath(*self.below)
        return replace(self.entry, path=path if path.parts else PurePosixPath("unnamed"))


def sort_lms_download(entries: list[Entry]) -> Download | None:
    """Each student's latest attempt, or None if the files do not come from an LMS."""
    for pattern, read in ((MOODLE, _moodle), (BLACKBOARD, _blackboard), (CANVAS, _canvas)):
        labelled, others = [], []
        for entry in entries:
            if found := _find_label(entry, pattern):
                labelled.append(found)
            else:
                others.append(entry)
        # One student's choice of file name must not decide how the whole class is read.
        labels = {item.label[0] for item in labelled}
        rivals = sum(is_work(entry.path.name) for entry in others)
        if len(labels) > rivals and (attempts := read(labelled)):
            return Download(attempts, others)
    return None


def _find_label(entry: Entry, pattern: re.Pattern[str]) -> _Labelled | None:
    parts = entry.path.parts
    for depth, part in enumerate(parts):
        label = pattern.fullmatch(part)
        if label and (pattern is not CANVAS or _could_be_canvas(label)):
            return _Labelled(entry, label, parts[:depth], parts[depth + 1 :])
    return None


def _could_be_canvas(label: re.Match[str]) -> bool:
    """Canvas writes names in lower case."""
    name = label["name"] or ""
    if label["upload"] and re.fullmatch(r"20\d\d_\d\d?", f"{label['id']}_{label['upload']}"):
        return False  # A year and a month, as in alice_2026_11_30.ipynb.
    return name == name.lower()


def _grouped(
    items: Iterable[_Labelled], key: Callable[[_Labelled], str]
) -> dict[str, list[_Labelled]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _canvas(labelled: list[_Labelled]) -> list[Attempt]:
    """Canvas sends only the latest attempt, with no time. Upload ids grow with time."""
    by_student = _grouped(labelled, lambda item: item.label["id"])
    # Names such as alice_1_2_final.ipynb fit the pattern too, but put several people under one
    # id, or lie in a folder for each student.
    people = {(item.label["id"], item.label["name"]) for item in labelled}
    folders = {item.above for item in labelled}
    places = {(item.above, item.label["id"]) for item in labelled}
    if len(people) > len(by_student) or len(places) == len(folders) > 1:
        return []

    attempts = []
    for student, items in by_student.items():
        items.sort(key=lambda item: int(item.label["upload"] or 0))
        files: dict[PurePosixPath, Entry] = {}
        for item in items:
            file = item.unlabelled(item.label["online"])
            if earlier := files.pop(file.path, None):
                path = PurePosixPath(f"before-{item.label['upload']}-{earlier.path}")
                files[path] = replace(earlier, path=path)
            files[file.path] = file
        latest = items[-1].label
        attempts.append(
            Attempt(
                student,
                list(files.values()),
                system="Canvas",
                name=latest["name"] or "",
                late=bool(latest["late"]),
                rank=int(latest["upload"]) if latest["upload"] else None,
                order=list(dict.fromkeys(path.parts[0] for path in files)),
            )
        )
    return attempts


def _moodle(labelled: list[_Labelled]) -> list[Attempt]:
    """Moodle sends only the latest attempt. Its files' dates say which download is newer."""
    attempts = []
    for student, items in _grouped(labelled, lambda item: item.label["id"]).items():
        files = [item.unlabelled() for item in sorted(items, key=lambda item: item.entry.modified)]
        attempts.append(
            Attempt(
                student,
                list({file.path: file for file in files}.values()),
                system="Moodle",
                name=items[0].label["name"],
                rank=files[-1].modified,
            )
        )
    return attempts


def _blackboard(labelled: list[_Labelled]) -> list[Attempt]:
    """Blackboard can send every attempt, each with its time and a receipt in a text file."""
    receipts = {
        (item.label["owner"], item.label["time"]): _read_text(item.entry)
        for item in labelled
        if item.label["file"] is None
    }
    by_owner = _grouped(labelled, lambda item: item.label["owner"])
    people = _blackboard_people(list(by_owner), receipts)
    attempts = []
    for owner, items in by_owner.items():
        by_time = _grouped(items, lambda item: item.label["time"])
        latest = max(by_time)
        files = [item.unlabelled() for item in by_time[latest] if item.label["file"]]
        username, name = people[owner]
        attempt = Attempt(username, files, system="Blackboard", name=name)
        attempt.rank = int(latest.replace("-", ""))
        with suppress(ValueError):
            attempt.time = datetime.strptime(latest, "%Y-%m-%d-%H-%M-%S")
        dates_of_work = {item.label["time"] for item in items if is_work(item.entry.path.name)}
        if dates_of_work and latest not in dates_of_work:
            attempt.notes.append(
                f"The latest attempt has no notebook, but that of {max(dates_of_work)} has one."
            )
        receipt = receipts.get((owner, latest), "")
        comment = re.search(r"^Comments:\s*?\n(.*?)^Files:", receipt, re.MULTILINE | re.DOTALL)
        if comment and comment[1].strip() and "are no student comments" not in comment[1]:
            attempt.notes.append(f"The student commented: {' '.join(comment[1].split())[:500]}")
        attempts.append(attempt)
    return attempts


def _blackboard_people(
    owners: list[str], receipts: dict[tuple[str, str], str]
) -> dict[str, tuple[str, str]]:
    """Split each `{title}_{username}` into the username and, from its receipt, the full name.

    Both halves may hold underscores. A receipt's first line, `Name: Ada Byron (abyron)`, settles
    it in any language; without one, the title is what all the labels share.
    """
    names, titles = {}, set()
    for (owner, _), receipt in receipts.items():
        person = re.match(r"[^:\uff1a\n]*[:\uff1a]\s*(.*?)\s*\(([^()\n]+)\)\s*$", receipt, re.M)
        if person and owner.endswith(f"_{person[2]}"):
            names[owner] = person[1]
            titles.add(owner.removesuffix(person[2]))
    if len(titles) > 1:
        raise CourseError(
            "The download mixes several Blackboard assignments "
            f"({', '.join(sorted(title[:-1] for title in titles))}). Give one at a time."
        )
    columns = zip(*(owner.split("_")[:-1] for owner in owners), strict=False)
    alike = takewhile(lambda words: len(set(words)) == 1, columns)
    shared = titles.pop() if titles else "_".join(words[0] for words in alike) + "_"
    if strangers := [owner for owner in owners if not owner.startswith(shared)]:
        raise CourseError(
            f"The download mixes several Blackboard assignments: {strangers[0]} does not begin "
            "like the other files. Give one assignment at a time."
        )
    return {owner: (owner.removeprefix(shared), names.get(owner, "")) for owner in owners}


def _read_text(entry: Entry) -> str:
    """A receipt only adds detail, so an unreadable one must not stop the class."""
    with suppress(CourseError, OSError, *DAMAGE), entry.open() as file:
        return file.read(2**16).decode("utf-8-sig", errors="replace")
    return ""
