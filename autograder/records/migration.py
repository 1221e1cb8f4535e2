"""Adding our tables to a gradebook that has none: a new one, nbgrader's, or release 0.2's."""

from collections import defaultdict
from dataclasses import asdict, replace
from datetime import UTC, datetime

from nbgrader.api import Gradebook

from autograder.course.folder import Course
from autograder.intake.template import load_templates
from autograder.records.basis import Basis, is_marked, question_digest, share
from autograder.records.marks import grade_records, now
from autograder.records.results import read_stored, result_path
from autograder.records.tables import FORMAT, Format, GradeBasis, Handin, Table


def add_our_tables(course: Course, gradebook: Gradebook) -> None:
    """Tie every existing mark to the release and the files that it was last graded with."""
    Table.metadata.create_all(gradebook.engine)
    if gradebook.db.query(Format).first():
        return  # Another command did it while this one waited.
    for assignment in [entry.name for entry in gradebook.assignments if entry.submissions]:
        by_student = defaultdict(list)
        for record in grade_records(gradebook, assignment):
            by_student[record.student].append(record)
        paths = {student: result_path(course, assignment, student) for student in by_student}
        times = [path.stat().st_mtime for path in paths.values() if path.is_file()]
        arrived = datetime.fromtimestamp(max(times), UTC).replace(tzinfo=None) if times else now()
        questions = _questions(course, gradebook, assignment)

        for student, records in by_student.items():
            stored = read_stored(paths[student])
            # A later format may tell of later work than a restored gradebook knows of.
            stored = stored if stored.get("format") == 1 else {}
            scheme, _, files = stored.get("fingerprint", "").partition(" ")
            handin = Handin(assignment=assignment, student=student, arrived=arrived)
            if stored:
                handin.scheme, handin.files = scheme, files
            handin.listed = {record.key: record.score for record in records}
            gradebook.db.add(handin)
            for record in records:
                question, is_test = questions.get(record.key, ("", False))
                automatic = share(record.grade.auto_score, record.points) if is_test else None
                basis = Basis(record.points, question, files, automatic=automatic)
                row = GradeBasis(grade_id=record.grade.id, current=asdict(basis))
                if is_marked(record.grade) and record.key in stored.get("changed", ()):
                    row.marked = asdict(replace(basis, files="earlier"))
                gradebook.db.add(row)
    gradebook.db.add(Format(version=FORMAT))
    gradebook.db.commit()


def _questions(
    course: Course, gradebook: Gradebook, assignment: str
) -> dict[str, tuple[str, bool]]:
    """Each cell's digest, and whether it is a test. Without the release, marks are looked at."""
    try:
        templates = load_templates(course, gradebook, assignment)
    except (OSError, ValueError):
        return {}
    return {
        f"{template.name}/{slot.grade_id}": (question_digest(template, slot), slot.is_test)
        for template in templates
        for slot in template.slots
    }
