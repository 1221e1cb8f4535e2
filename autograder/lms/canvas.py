"""Canvas: its download of submissions, and its gradebook export."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from statistics import median

from autograder.intake.attempts import Attempt
from autograder.intake.collect import Origin
from autograder.intake.entries import Entry
from autograder.lms.labels import LabelledFile, grouped
from autograder.lms.layouts import Column, Layout, Person, Rows, ids_in_row

# What follows the name in a label. Anonymous marking leaves out the name.
AFTER_THE_NAME = (
    r"(?P<late>(?:LATE|late)_)?(?P<id>[1-9]\d{0,19}|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<upload>[1-9]\d{0,19})_(?P<file>.+)|(?P<online>text\.html|link\.html))"
)
LABEL = re.compile(r"(?:(?=(?:LATE_)?anon_)|(?P<name>[^\s.]*?)_)" + AFTER_THE_NAME)
# Canvas takes a number between underscores out of a name, but leaves one at its end: group_1.
NUMBERED_LABEL = re.compile(r"(?P<name>[^\s.]*?_\d+)_" + AFTER_THE_NAME)
#: Feedback reaches a student under the name of a file of theirs. We can write these, best first.
FEEDBACK_FORMATS = (".html", ".htm", ".ipynb", ".zip", ".md", ".txt", ".py")
MAX_GROUP_NUMBER = 99
COLUMN = re.compile(r"(?P<title>.*) \(\d+\)", re.DOTALL)


def read_label(name: str) -> re.Match[str] | None:
    """Read `{name}[_LATE]_{user}_{upload}_{file}`, taking the first number for the user."""
    label = LABEL.fullmatch(name)
    if not label or re.fullmatch(r"20\d\d_\d\d?", f"{label['id']}_{label['upload']}"):
        return None  # A year and a month, as in alice_2026_11_30.ipynb.
    return label if (label["name"] or "") == (label["name"] or "").lower() else None


def read_attempts(labelled: list[LabelledFile]) -> list[Attempt]:
    """Canvas sends only the latest attempt, with no time. Upload ids grow with time."""
    labelled, unsettled = _settle_numbers(labelled)
    by_student = grouped(labelled, lambda item: item.label["id"])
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
        name = latest["name"] or ""
        attempts.append(
            Attempt(
                student,
                list(files.values()),
                system="Canvas",
                # An export trusts the id beside a name in Canvas's own form, and checks any other.
                name=name.capitalize() if {i.label[0] for i in items} <= unsettled else name,
                late=bool(latest["late"]),
                rank=int(latest["upload"]) if latest["upload"] else None,
                order=list(dict.fromkeys(path.parts[0] for path in files)),
                uploads={
                    i.label["file"]: int(i.label["upload"]) for i in items if i.label["upload"]
                },
            )
        )
    return attempts


def _settle_numbers(labelled: list[LabelledFile]) -> tuple[list[LabelledFile], set[str]]:
    """Tell group_1_101_5001_hw from ada_101_5001_1_hw, and name the labels that stay in doubt."""
    other = {item.label[0]: _numbered(item.label) for item in labelled}
    uploads = [
        int(i.label["upload"]) for i in labelled if i.label["upload"] and not other[i.label[0]]
    ]
    typical = median(uploads) if uploads else 0
    by_name = grouped(labelled, lambda item: item.label["name"])
    by_id = grouped(labelled, lambda item: item.label["id"])

    def is_typical(label: re.Match[str]) -> bool:
        """One assignment's uploads are made within weeks, so their ids lie close together."""
        return bool(label["upload"]) and typical / 2 < int(label["upload"]) < typical * 2

    settled, unsettled = [], set()
    for item in labelled:
        plain, numbered = item.label, other[item.label[0]]
        if numbered is None:
            is_numbered = False
        elif is_typical(plain) != is_typical(numbered):
            is_numbered = is_typical(numbered)
        else:
            relatives = by_name[plain["name"]] + by_id[plain["id"]]
            is_numbered = len({(r.label["name"], r.label["id"]) for r in relatives}) > 1 or (
                int(plain["id"]) <= MAX_GROUP_NUMBER
                and int(numbered["upload"] or numbered["id"]) >= int(numbered["id"])
            )
            unsettled |= set() if is_numbered else {plain[0]}
        settled.append(item._replace(label=numbered) if numbered and is_numbered else item)
    return settled, unsettled


def _numbered(label: re.Match[str]) -> re.Match[str] | None:
    """The reading in which the label's first number ends the name, if there is one."""
    other = NUMBERED_LABEL.fullmatch(label[0])
    fits = other and not label["late"] and other["name"] == f"{label['name']}_{label['id']}"
    return other if fits else None


def read_layout(rows: Rows, names: list[str]) -> Layout | None:
    """The table as Canvas's gradebook, or None if it is not one."""
    if "id" not in names or not {"student", "lastname"} & set(names):
        return None
    own = names.index("id")
    name_cells = [names.index(n) for n in ("student", "lastname", "firstname") if n in names]
    points, people = [""] * len(names), []
    for number, row in enumerate(rows[1:], start=1):
        name = ", ".join(row[index].strip() for index in name_cells)
        if name.lower().startswith("points possible"):
            points = [cell.strip() for cell in row]
        elif ids := ids_in_row(row, names, row[own]):
            people.append(Person(number, name, ids))
    columns = [
        Column(index, header["title"], points[index])
        for index, cell in enumerate(rows[0])
        if (header := COLUMN.fullmatch(cell.strip()))
        # Totals end in their grading period, which may be a year.
        and not re.search(r"(Current|Final|Override) (Score|Points|Grade)$", header["title"])
    ]
    return Layout("Canvas", columns, people)


def feedback_obstacle(student: str, origin: Origin) -> str:
    """Why *Re-Upload Submissions* cannot carry this student's feedback, if it cannot."""
    if not re.fullmatch(r"\d+|anon_[A-Za-z0-9]+", student):
        return "its folder is not named by Canvas's id"
    if _best_upload(origin.uploads):
        return ""
    if not origin.student:
        return (
            "its receipt lacks the ids of Canvas's uploads. Give `latent grade` the download again"
        )
    if not origin.uploads:
        return "Canvas takes feedback only for an uploaded file"
    return f"Canvas would call the feedback {next(iter(origin.uploads))}, and it would not open"


def feedback_name(student: str, name: str, uploads: dict[str, int]) -> str:
    """Canvas reads the first two numbers as the user and the upload, so the name holds none."""
    upload, suffix = _best_upload(uploads) or (0, "")
    if student.startswith("anon_"):
        return f"{student}_{upload}_feedback{suffix}"
    letters = re.sub("[^a-z]", "", name.lower()).removeprefix("anon") or "student"
    return f"{letters}_{student}_{upload}_feedback{suffix}"


def _best_upload(uploads: dict[str, int]) -> tuple[int, str] | None:
    """The id and the ending of the upload under whose name the feedback reads best."""
    fitting = (
        (upload, suffix)
        for suffix in FEEDBACK_FORMATS
        for name, upload in reversed(uploads.items())
        if name.lower().endswith(suffix)
    )
    return next(fitting, None)
