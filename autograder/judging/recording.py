"""Writing a graded submission into the gradebook, and beside it."""

import mimetypes
import shutil
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from nbgrader.api import Gradebook, SubmittedNotebook
from nbgrader.utils import parse_utc

from autograder.course.files import write_atomically
from autograder.intake.answers import may_be_answered
from autograder.intake.attachments import NBGRADER_FILES
from autograder.judging.autograded import autograded_notebook
from autograder.judging.notebook import Scored
from autograder.judging.scheme import Scheme
from autograder.judging.submission import Graded
from autograder.judging.work import work_digests
from autograder.records.basis import question_digest, rebase, share
from autograder.records.marks import GradeRecord, grade_records
from autograder.records.results import Result, save_result
from autograder.records.tables import Handin, transaction


def record(
    scheme: Scheme, gradebook: Gradebook, student: str, graded: Graded, result: Result
) -> None:
    """Store automatic scores, and leave people's marks and comments alone.

    The files come first, and one transaction then makes the work count as graded. A mark that is
    given in between is tied to the earlier work, and so is looked at again.
    """
    course, assignment = scheme.course, scheme.assignment
    result.problem, result.repairs, result.doubts = graded.problem, graded.repairs, graded.doubts
    for scored in graded.notebooks:
        result.tracebacks += scored.tracebacks
        name = scored.rebuilt.template.name
        result.marks |= {f"{name}/{cell}": mark for cell, mark in scored.marks.items()}
    timestamp = _timestamp(course.submitted / student / assignment / "timestamp.txt", result)

    handin = gradebook.db.get_one(Handin, (assignment, student))
    handin.scheme = ""
    entry = gradebook.update_or_create_student(student)
    if result.name and not (entry.first_name or entry.last_name):
        entry.first_name, entry.last_name = "", result.name
    with gradebook.db.no_autoflush:  # nbgrader builds a submission before it adds it.
        submission = gradebook.update_or_create_submission(assignment, student, timestamp=timestamp)
    _write_files(scheme, student, graded, result)
    save_result(course, assignment, student, result)

    with transaction(gradebook):
        records = {record.key: record for record in grade_records(gradebook, assignment, student)}
        notebooks = {notebook.name: notebook for notebook in submission.notebooks}
        for scored in graded.notebooks:
            notebook = notebooks[scored.rebuilt.template.name]
            _record_scores(gradebook, notebook, records, scored, graded, handin.files or "")
        handin.scheme = scheme.fingerprint


def _record_scores(
    gradebook: Gradebook,
    notebook: SubmittedNotebook,
    records: dict[str, GradeRecord],
    scored: Scored,
    graded: Graded,
    files: str,
) -> None:
    template = scored.rebuilt.template
    slots = {slot.grade_id: slot for slot in template.slots}
    blank = {
        name
        for name, slot in slots.items()
        if slot.is_answer and not graded.problem and not may_be_answered(scored.rebuilt, slot)
    }
    for name, work in work_digests(scored.rebuilt, graded.attachments).items():
        slot, record = slots[name], records[f"{template.name}/{name}"]
        mark = scored.marks.get(name)
        record.grade.auto_score = mark.points if mark else 0.0 if name in blank else None
        rebase(
            gradebook.db,
            record.grade,
            record.basis,
            points=slot.points,
            question=question_digest(template, slot),
            files=files,
            work=work,
            automatic=share(record.grade.auto_score, slot.points) if slot.is_test else None,
        )
    for comment in notebook.comments:
        comment.auto_comment = "No response." if comment.name in blank else None


def _write_files(scheme: Scheme, student: str, graded: Graded, result: Result) -> None:
    """Replace the marker's folder file by file, so that it is never empty while someone marks."""
    course, assignment = scheme.course, scheme.assignment
    files = graded.attachments | {
        name: path.read_bytes()  # For the course's own prose.
        for name, path in scheme.handout.items()
        if (mimetypes.guess_type(name)[0] or "").startswith("image/") and _is_shown(name, scheme)
    }
    for name in NBGRADER_FILES:  # Its exchange finds a student's feedback by these.
        if (path := course.submitted / student / assignment / name).is_file():
            files[name] = path.read_bytes()
    notes = [*filter(None, [graded.problem]), *result.doubts]
    for scored in graded.notebooks:
        notebook = autograded_notebook(scored, notes, graded.attachments)
        files[f"{scored.rebuilt.template.name}.ipynb"] = notebook

    folder = course.autograded(assignment, student)
    wanted = {folder / name for name in files}
    folders = {parent for path in wanted for parent in path.parents}
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir() and path not in folders:
            shutil.rmtree(path)
        elif not path.is_dir() and path not in wanted:
            path.unlink()
    for name, data in files.items():
        write_atomically(folder / name, data)


def _is_shown(name: str, scheme: Scheme) -> bool:
    """Pictures in folders may be a data set, which is not copied for every student."""
    prose = (slot.released for t in scheme.templates for slot in t.slots if not slot.is_code)
    return "/" not in name or any(name in unquote(text) for text in prose)


def _timestamp(path: Path, result: Result) -> datetime | None:
    text = path.read_text("utf-8-sig", errors="replace").strip()[:100] if path.is_file() else ""
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError, TypeError):
        result.doubts.append(
            f"timestamp.txt holds {text!r}, which is no time, so no penalty applies."
        )
        return None
