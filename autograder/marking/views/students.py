"""One student at a time: the cases that need a person, and regrade requests."""

import unicodedata

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from nbgrader.api import Student, SubmittedAssignment

from autograder.marking.display import Display
from autograder.marking.refusals import Clash, Refused
from autograder.marking.views.context import desk, full_name, typed
from autograder.records.classes import admit
from autograder.records.marks import grade_records, set_mark
from autograder.records.settled import set_settled, settled_findings
from autograder.records.tables import Handin, transaction
from autograder.reports.standings import Standing, standings

pages = Blueprint("students", __name__)

MAX_LISTED = 100


@pages.get("/cases")
def cases() -> str:
    """The submissions that need a person, and those that are settled."""
    everyone = standings(desk.course, desk.gradebook, desk.assignment)
    open_cases = [standing for standing in everyone if standing.reasons]
    desk.cases = len(open_cases)
    settled = [s for s in everyone if s.settled.intersection(s.findings) and not s.reasons]
    return render_template("cases.html", cases=open_cases, settled=settled)


@pages.get("/students")
def search() -> ResponseReturnValue:
    """By any parts of the name or id, whatever their order, case and accents."""
    entry = desk.gradebook.find_assignment(desk.assignment)
    query = desk.gradebook.db.query(Student.id, Student.first_name, Student.last_name)
    query = query.join(Student.submissions).filter(SubmittedAssignment.assignment_id == entry.id)
    words = _folded(request.args.get("q", "").replace(",", " ")).split()
    names = sorted((full_name(student), student.id) for student in query)
    found = [(name, id) for name, id in names if all(word in _folded(name) for word in words)]
    if words and len(found) == 1:
        return redirect(url_for(".student", id=found[0][1]))
    return render_template("students.html", found=found[:MAX_LISTED], count=len(found))


@pages.get("/student")
def student() -> str:
    """All of one student's work and marks."""
    student_id = request.args.get("id", "")
    handin = desk.gradebook.db.get(Handin, (desk.assignment, student_id))
    files, standing = handin and handin.files, _standing(student_id)
    records = grade_records(desk.gradebook, desk.assignment, student_id)
    answers = {r.key: desk.answer(r.grade.id) for r in records if r.grade.cell_id in desk.questions}
    return render_template(
        "student.html",
        standing=standing,
        files=files or "",
        is_doubted=bool(handin and handin.class_doubt),
        parts=[(i, Display(desk, answers[i.key])) for i in standing.items if i.key in answers],
        settled=settled_findings(desk.gradebook, desk.assignment, student_id).get(student_id, {}),
    )


@pages.get("/answers/<grade_id>/student")
def author(grade_id: str) -> ResponseReturnValue:
    """A link that does not give the name away before it is followed."""
    answer = desk.answer(grade_id)
    return redirect(url_for(".student", id=answer.record.student, _anchor=answer.id))


@pages.post("/student/settle")
def settle() -> ResponseReturnValue:
    """Do what a button beside one of a student's reasons says."""
    gradebook, standing, action = desk.gradebook, _standing(typed("id")), typed("do")
    where = desk.assignment, standing.student
    with transaction(gradebook):
        handin = gradebook.db.get(Handin, where)
        if typed("files") != ((handin and handin.files) or ""):
            raise Clash("The student's work has changed meanwhile. Look at it again.")
        if action == "unflag":
            for notebook in gradebook.find_submission(*where).notebooks:
                notebook.flagged = False
        elif action == "zero":
            _give_zeros(standing)
        elif action in ("settle", "reopen"):
            _settle_finding(standing, is_settled=action == "settle")
    if action == "admit":
        admit(gradebook, desk.assignment, [standing.student])
    desk.writes += 1
    return redirect(url_for(".student", id=standing.student), 303)


def _settle_finding(standing: Standing, is_settled: bool) -> None:
    # A browser rewrites the line ends of what it sends back.
    finding = next((f for f in standing.findings if f.split() == typed("finding").split()), None)
    if finding is None:
        raise Clash("The reason has changed meanwhile. Look at it again.")
    if is_settled and standing.ungraded:
        raise Refused(f"First give a score for {', '.join(standing.ungraded)}.")
    where = desk.gradebook, desk.assignment, standing.student
    set_settled(*where, finding, is_settled, marker=g.marker, note=typed("note"))


def _give_zeros(standing: Standing) -> None:
    if not typed("note"):
        raise Refused("Give a reason.")
    for record in grade_records(desk.gradebook, desk.assignment, standing.student):
        if record.score is None and not record.held:
            extra = record.grade.extra_credit
            set_mark(desk.gradebook, record, 0, extra, marker=g.marker, reason=typed("note"))


def _standing(student_id: str) -> Standing:
    for standing in standings(desk.course, desk.gradebook, desk.assignment, student_id):
        return standing
    abort(404, f"No work of this student is graded for {desk.assignment}.")


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
