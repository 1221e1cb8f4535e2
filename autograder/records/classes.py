"""Telling this class's work from an earlier class's, in a course folder that was used again.

Nothing in a submission says which class it is for. The evidence is when it came, who came with it,
and where its grade went before. A doubt holds the grade back until the instructor admits the work.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from nbgrader.api import Gradebook

from autograder.records.marks import now
from autograder.records.tables import Handin, transaction

#: Longer than any wait for a late submission within a term, and shorter than a year.
TERM = timedelta(days=150)


@dataclass(frozen=True)
class Destination:
    """The gradebook file that grades are about to go to. Its ids differ from class to class."""

    column: str
    all_columns: Collection[str]
    #: Each student who has a row -> its id.
    rows: Mapping[str, str]


def handins(gradebook: Gradebook, assignment: str) -> dict[str, Handin]:
    """By student."""
    return {row.student: row for row in gradebook.db.query(Handin).filter_by(assignment=assignment)}


def note_arrivals(
    gradebook: Gradebook,
    assignment: str,
    files: Mapping[str, str],
    downloaded: Collection[str] = (),
    is_from_lms: bool = False,
) -> None:
    """Record as one batch the work in a download, and all that is new or changed.

    `files` has the fingerprint of each student's submission.
    """
    with transaction(gradebook):
        known, time = handins(gradebook, assignment), now()
        for student, fingerprint in files.items():
            handin = known.get(student) or Handin(assignment=assignment, student=student)
            if handin.files != fingerprint or student in downloaded:
                handin.arrived, handin.class_doubt = time, ""
                handin.is_from_lms = is_from_lms and student in downloaded
                gradebook.db.add(handin)
            if handin.files != fingerprint:
                handin.files, handin.scheme = fingerprint, handin.scheme and ""


def doubt_other_classes(
    gradebook: Gradebook, assignment: str, destination: Destination | None = None
) -> None:
    """Hold back each grade that may be for another class, among those with a destination's row."""
    with transaction(gradebook):
        everyone = handins(gradebook, assignment)
        present = [h for s, h in everyone.items() if not destination or s in destination.rows]
        sizes = Counter(handin.arrived for handin in everyone.values())
        on_roster = Counter(handin.arrived for handin in present)
        from_lms = {handin.arrived for handin in present if handin.is_from_lms}
        latest = max(on_roster, default=now())

        def doubt(handin: Handin) -> str:
            came, size = handin.arrived, sizes[handin.arrived]
            if destination and _went_elsewhere(handin, destination):
                return f"its grade went to another gradebook before ({handin.exported_column})"
            if (latest if handin.exported_column else now()) - came > TERM:
                return f"it came in on {came:%Y-%m-%d}"
            # A download of a few late students is no list of the class.
            if any(time > came and 2 * sizes[time] >= size for time in from_lms):
                return "a later download from the LMS lacks it"
            if came < latest and 2 * on_roster[came] <= size:
                return "half or more of the students who came with it are not in this gradebook"
            return ""

        for handin in present:
            handin.class_doubt = handin.class_doubt or doubt(handin)


def admit(gradebook: Gradebook, assignment: str, students: Collection[str] = ()) -> int:
    """Take the instructor's word that doubted work is this class's, and count it."""
    with transaction(gradebook):
        everyone = handins(gradebook, assignment)
        latest = max((handin.arrived for handin in everyone.values()), default=now())
        doubted = [
            handin
            for student, handin in everyone.items()
            if handin.class_doubt and (student in students or not students)
        ]
        # It joins the latest batch, so the word lapses when the next class comes.
        time = latest if now() - latest < TERM else now()
        for handin in doubted:
            handin.arrived, handin.class_doubt, handin.exported_column = time, "", None
    return len(doubted)


def note_export(
    gradebook: Gradebook, assignment: str, destination: Destination, scores: Mapping[str, float]
) -> dict[str, float]:
    """Record where these scores went. Return each earlier score that one of them changes."""
    with transaction(gradebook):
        everyone, earlier = handins(gradebook, assignment), {}
        for student, score in scores.items():
            handin = everyone[student]
            if handin.exported_score is not None and handin.exported_score != score:
                earlier[student] = handin.exported_score
            handin.exported_column, handin.exported_row = (
                destination.column,
                destination.rows[student],
            )
            handin.exported_score = score
    return earlier


def _went_elsewhere(handin: Handin, destination: Destination) -> bool:
    return handin.exported_column is not None and (
        _column_id(handin.exported_column) not in map(_column_id, destination.all_columns)
        or handin.exported_row != destination.rows[handin.student]
    )


def _column_id(header: str) -> str:
    """Canvas and Blackboard end a header with an id, which outlasts its title and its points."""
    return re.sub(r".*[(|]\s*(\d+)\)?$", r"\1", header)
