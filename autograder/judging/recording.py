"""Writing a graded submission into the gradebook, and beside it."""

import hashlib
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook, SubmittedNotebook
from nbgrader.utils import parse_utc

from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.intake.answers import may_be_answered
from autograder.intake.template import Slot
from autograder.judging.autograded import autograded_notebook
from autograder.judging.notebook import Scored
from autograder.judging.submission import Graded
from autograder.records.results import Result, load_result, save_result


def record(
    course: Course,
    gradebook: Gradebook,
    assignment: str,
    student: str,
    graded: Graded,
    result: Result,
) -> None:
    """Store automatic scores, and leave manual ones and comments alone.

    `result` is completed and saved last. Until then the submission counts as still to be graded.
    """
    previous = load_result(course, assignment, student)
    if previous.fingerprint:
        save_result(course, assignment, student, replace(previous, fingerprint=""))
    result.problem, result.repairs, result.doubts = graded.problem, graded.repairs, graded.doubts

    gradebook.update_or_create_student(student)
    timestamp = _timestamp(course.submitted / student / assignment / "timestamp.txt", result)
    with gradebook.db.no_autoflush:  # nbgrader builds a submission before it adds it.
        submission = gradebook.update_or_create_submission(assignment, student, timestamp=timestamp)
    notebooks = {notebook.name: notebook for notebook in submission.notebooks}
    for scored in graded.notebooks:
        _record_scores(notebooks[scored.rebuilt.template.name], scored, graded, previous, result)
    gradebook.db.commit()

    folder = course.autograded(assignment, student)
    shutil.rmtree(folder, ignore_errors=True)
    notes = [*filter(None, [graded.problem]), *result.doubts]
    for scored in graded.notebooks:
        notebook = autograded_notebook(scored, notes, graded.attachments)
        write_atomically(folder / f"{scored.rebuilt.template.name}.ipynb", notebook)
    for name, data in graded.attachments.items():
        write_atomically(folder / name, data)
    for picture in course.release(assignment).glob("*.[pjg][npi][gf]"):  # For the course's prose.
        write_atomically(folder / picture.name, picture.read_bytes())
    if timestamp:
        write_atomically(folder / "timestamp.txt", f"{timestamp} UTC".encode())
    save_result(course, assignment, student, result)


def _record_scores(
    notebook: SubmittedNotebook, scored: Scored, graded: Graded, previous: Result, result: Result
) -> None:
    slots = {slot.grade_id: slot for slot in scored.rebuilt.template.slots}
    blank = {
        name
        for name, slot in slots.items()
        if slot.is_answer and not graded.problem and not may_be_answered(scored.rebuilt, slot)
    }
    result.tracebacks += scored.tracebacks
    for grade in notebook.grades:
        name = grade.name
        key = f"{notebook.name}/{name}"
        if mark := scored.marks.get(name):
            result.marks[key] = mark
            grade.auto_score, work = mark.points, str(mark.points)
        else:
            grade.auto_score = 0.0 if name in blank and not graded.attachments else None
            work = _digest_of_work(scored, slots[name], graded.attachments)
        result.work[key] = work
        if grade.manual_score is None:
            grade.needs_manual_grade = grade.auto_score is None
        elif previous.work.get(key, work) != work or (
            key in previous.changed and grade.needs_manual_grade
        ):
            grade.needs_manual_grade = True
            result.changed.append(key)
    for comment in notebook.comments:
        is_blank = comment.name in blank and not graded.attachments
        comment.auto_comment = "No response." if is_blank else None


def _digest_of_work(scored: Scored, slot: Slot, attachments: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    above = None
    for cell, its_slot in scored.rebuilt.cells:
        above = its_slot or above  # An answer may go on in the student's own cells.
        if above is slot and (slot.is_answer or its_slot is None):
            digest.update(ascii((cell.source, cell.attachments)).encode())
    for data in attachments.values():
        digest.update(data)
    return digest.hexdigest()[:16]


def _timestamp(path: Path, result: Result) -> datetime | None:
    text = path.read_text("utf-8-sig", errors="replace").strip()[:100] if path.is_file() else ""
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError, TypeError):
        result.doubts.append(
            f"timestamp.txt holds {text!r}, which is no time, so no penalty applies."
        )
        return None
