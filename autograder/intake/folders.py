"""Tell whose files are whose where no LMS has labelled them: a folder or a file a student."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.intake.attempts import Attempt, Download
from autograder.intake.entries import ARCHIVE_ENDING, Entry, is_work

# What students hand in when they export their notebook instead of saving it.
EXPORTS = (".pdf", ".html", ".htm", ".py", ".doc", ".docx")


def sort_plain_download(
    entries: list[Entry], download_name: str, assignment: str, other_assignments: Collection[str]
) -> Download:
    """Sort the files by the folder, or else the file name, that stands for a student."""
    ignored: list[Entry] = []
    depth, holder = 0, stem(download_name)
    while True:
        tops = _tops_with_work(entries, depth)
        if len(tops) != 1:
            break
        top = tops.pop()
        inside = [entry for entry in entries if entry.path.parts[depth] == top]
        is_folder = len(inside[0].path.parts) > depth + 1
        outside = [entry for entry in entries if entry.path.parts[depth] != top]
        # With other folders beside it, a folder of one piece of work is just one more student.
        among_folders = any(len(entry.path.parts) > depth + 1 for entry in outside)
        if is_folder and among_folders and len(_tops_with_work(inside, depth + 1)) == 1:
            break
        if is_folder and _wraps_a_class(inside, depth + 1, assignment):
            ignored += outside
            entries, depth, holder = inside, depth + 1, top
        elif stem(top) == assignment:
            # Nobody is called after the assignment, so all of this is one student's.
            return _as_attempts({holder: entries}, depth, ignored, assignment, other_assignments)
        else:
            break

    loose, folders = defaultdict(list), defaultdict(list)
    for entry in entries:
        top, *below = entry.path.parts[depth:]
        if top.startswith("."):
            ignored.append(entry)
        elif below:
            folders[top].append(entry)
        else:
            loose[stem(top)].append(entry)
    # Among folders, a loose PDF is the instructor's. Among loose notebooks, it is a student's.
    a_file_each = any(is_work(entry.path.name) for files in loose.values() for entry in files)
    attempts, ignored = _as_attempts(folders, depth + 1, ignored, assignment, other_assignments)
    by_student = {attempt.student: attempt for attempt in attempts}
    for student, files in loose.items():
        names = [entry.path.name.lower() for entry in files]
        if any(is_work(name) or (a_file_each and name.endswith(EXPORTS)) for name in names):
            by_student.setdefault(student, Attempt(student, [])).files += _below(files, depth)
        else:
            ignored += files
    return Download(list(by_student.values()), ignored)


def stem(name: str) -> str:
    """`alice` for alice.ipynb, alice.ipynb.json, alice.tar.gz and alice.pdf."""
    if (position := name.lower().find(".ipynb")) > 0:
        return name[:position]
    if name.lower().endswith(EXPORTS):
        return PurePosixPath(name).stem
    return ARCHIVE_ENDING.sub("", name)


def _tops_with_work(entries: list[Entry], depth: int) -> set[str]:
    return {entry.path.parts[depth] for entry in entries if is_work(entry.path.name)}


def _wraps_a_class(entries: list[Entry], depth: int, assignment: str) -> bool:
    """Whether a lone folder holds students, rather than being one student's."""
    tops = _tops_with_work(entries, depth)
    files = {entry.path.name for entry in entries if len(entry.path.parts) == depth + 1}
    named_after_assignment = {top for top in tops if stem(top) == assignment}
    if tops - files - named_after_assignment - {"data"}:
        return not named_after_assignment or len(tops - files) > 2
    if named_after_assignment:
        # A folder that is called after the assignment may itself hold the class.
        inside = [entry for entry in entries if entry.path.parts[depth] == assignment]
        is_lone_folder = tops == {assignment} and assignment not in files
        return is_lone_folder and _wraps_a_class(inside, depth + 1, assignment)
    return len(tops & files) > 1


def _as_attempts(
    folders: dict[str, list[Entry]],
    depth: int,
    ignored: list[Entry],
    assignment: str,
    other_assignments: Collection[str],
) -> Download:
    """Take each folder whole, or only this assignment from nbgrader's `student/assignment/`."""
    attempts, ignored = [], list(ignored)
    for student, entries in folders.items():
        files = []
        for entry in entries:
            top, *below = entry.path.parts[depth:]
            if below and top in other_assignments:
                ignored.append(entry)
            elif below or not top.endswith(".receipt.json"):
                files.append(entry)
        in_place = all(entry.path.parts[depth:-1][:1] == (assignment,) for entry in files)
        if files:
            attempts.append(Attempt(student, _below(files, depth + in_place)))
    return Download(attempts, ignored)


def _below(entries: list[Entry], depth: int) -> list[Entry]:
    return [replace(entry, path=PurePosixPath(*entry.path.parts[depth:])) for entry in entries]
