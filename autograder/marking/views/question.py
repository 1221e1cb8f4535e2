"""Marking one question. Its page stays, and its script fetches one sheet after another."""

from itertools import islice
from typing import Any

from flask import Blueprint, g, render_template, request
from nbgrader.api import Comment, Student

from autograder.marking import answers
from autograder.marking.answers import Answer, Entry, read_answer
from autograder.marking.display import Display
from autograder.marking.groups import GROUP_SIZE, likeness
from autograder.marking.questions import Question
from autograder.marking.refusals import Refused, read_number
from autograder.marking.views.context import desk, full_name, shows_names, typed
from autograder.records.marks import cell_records
from autograder.records.rubrics import rubric_in_use
from autograder.records.tables import transaction

pages = Blueprint("question", __name__, url_prefix="/questions/<cell_id>")

Json = dict[str, Any]


@pages.get("")
def mark(cell_id: str) -> str:
    """The screen on which one question is marked."""
    return render_template("question.html", question=desk.question(cell_id))


@pages.post("/next")
def hand_out(cell_id: str) -> Json:
    """The next answer that waits and that nobody has open, or the next of all in a review."""
    question, pile = desk.question(cell_id), desk.piles[cell_id]
    tab, held, after = typed("tab"), request.form.getlist("held"), typed("after")
    if "review" in request.form:
        following = pile.following(after)
        return (
            _sheet(read_answer(desk.gradebook, question, following))
            if following
            else _end(question)
        )
    while grade_id := pile.hand_out(tab, g.marker, held, after):
        answer = read_answer(desk.gradebook, question, grade_id)
        if answer.record.score is None:
            return _sheet(answer)
        desk.note(answer)
    return _end(question)


@pages.post("/open")
def open_answer(cell_id: str) -> Json:
    """One answer, or its group, and what has changed since the marker had `seen` it."""
    answer = read_answer(desk.gradebook, desk.question(cell_id), typed("id"))
    members = _group_of(answer) if "group" in request.form else []
    return _sheet(answer, members, answer.clash(typed("seen")) if typed("seen") else "")


@pages.post("/hold")
def hold(cell_id: str) -> Json:
    """Keep a tab's answers from other markers, and tell it the news."""
    question = desk.question(cell_id)
    taken = desk.piles[cell_id].hold(typed("tab"), g.marker, request.form.getlist("held"))
    ahead = read_answer(desk.gradebook, question, typed("ahead")) if typed("ahead") else None
    return _news(question) | {"taken": taken, "stamp": ahead and ahead.stamp}


@pages.post("/save")
def save(cell_id: str) -> Json:
    """Give one mark to each `answer`, which is an id and its stamp: to all of them, or to none."""
    question = desk.question(cell_id)
    stamps = {a.partition(":")[0]: a.partition(":")[2] for a in request.form.getlist("answer")}
    if not stamps:
        raise Refused("No answer is chosen.")
    entry = Entry(
        score=read_number(typed("score"), "The score"),
        extra_credit=read_number(typed("extra_credit"), "The extra credit"),
        ticks=frozenset(request.form.getlist("item", type=int)),
        comment=typed("comment"),
        reason=typed("reason"),
        action=typed("do") or "save",
        is_regrade="regrade" in request.form,
    )
    with transaction(desk.gradebook):
        batch = desk.gradebook.db.info["batch"]
        for grade_id, stamp in stamps.items():
            answers.save(read_answer(desk.gradebook, question, grade_id), stamp, entry, g.marker)
    desk.writes += 1
    for grade_id in stamps:
        desk.note(read_answer(desk.gradebook, question, grade_id))
    return _news(question) | {"batch": batch}


@pages.get("/answers")
def listing(cell_id: str) -> str:
    """Every answer's mark, or only those with one item ticked."""
    question, db = desk.question(cell_id), desk.gradebook.db
    records = [r for r in cell_records(desk.gradebook, cell_id) if r.grade.id in desk.students]
    if item := request.args.get("item", type=int):
        records = [record for record in records if record.ticks and item in record.ticks.items]
    comments = db.query(Comment.notebook_id, Comment.manual_comment)
    return render_template(
        "answers.html",
        question=question,
        records=records,
        items=rubric_in_use(desk.gradebook, cell_id, question.model.items).items,
        chosen=item,
        comments=dict(comments.filter_by(cell_id=question.comment_id).all()),
        names={s.id: full_name(s) for s in db.query(Student)} if shows_names() else {},
    )


def _group_of(answer: Answer) -> list[Display]:
    """The unmarked answers like this one that nobody else has open, each checked afresh."""
    question, pile = answer.question, desk.piles[answer.question.id]
    first, taken = Display(desk, answer), pile.taken(typed("tab"))
    wanted = likeness(question, first.work, first.result)
    others = (other for other in pile.groups.get(answer.id, ()) if other != answer.id)
    free = (a for a in (answer.id, *others) if a not in taken and pile.is_waiting(a))
    shown = [
        Display(desk, read_answer(desk.gradebook, question, a)) for a in islice(free, GROUP_SIZE)
    ]
    return [
        display
        for display in shown
        if display.answer.record.score is None
        and not (display.answer.record.held or display.answer.comment)
        and wanted
        and likeness(question, display.work, display.result) == wanted
    ]


def _sheet(answer: Answer, members: list[Display] | None = None, clash: str = "") -> Json:
    pile, stamp = desk.piles[answer.question.id], answer.stamp
    ids = [member.answer.id for member in members or ()] or [answer.id]
    taken = pile.hold(typed("tab"), g.marker, [*request.form.getlist("held"), *ids])
    is_regrade = "regrade" in request.form
    student = desk.gradebook.db.get(Student, answer.record.student)
    html = render_template(
        "sheet.html",
        question=answer.question,
        answer=answer,
        display=Display(desk, answer),
        members=members or [],
        group_size=len(pile.groups.get(answer.id, ())),
        name=full_name(student) if shows_names() or is_regrade else None,
        is_regrade=is_regrade,
        clash=clash,
        holder=taken.get(answer.id),
    )
    return _news(answer.question) | {"html": html, "id": answer.id, "ids": ids, "stamp": stamp}


def _end(question: Question) -> Json:
    written = [q for q in desk.questions.values() if desk.piles[q.id].waiting and q is not question]
    return _news(question) | {
        "html": render_template("end.html", question=question, following=written[:1]),
        "id": None,
        "ids": [],
    }


def _news(question: Question) -> Json:
    pile = desk.piles[question.id]
    total = len(pile.order)
    return {"marked": total - len(pile.waiting), "total": total, "comments": pile.comments}
