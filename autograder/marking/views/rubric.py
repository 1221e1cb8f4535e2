"""Editing a question's rubric. An edit that changes marks first says which."""

from collections import Counter
from dataclasses import asdict, dataclass

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from autograder.marking.questions import Question
from autograder.marking.refusals import Clash, Refused, read_number
from autograder.marking.views.context import desk, typed
from autograder.records.fingerprints import digest
from autograder.records.marks import cell_records
from autograder.records.rubric_text import MAX_ITEMS, RubricItem
from autograder.records.rubrics import (
    Rubric,
    edit_rubric,
    rescored,
    rubric_in_use,
    rubric_versions,
    with_ids_of,
)
from autograder.records.tables import transaction

pages = Blueprint("rubric", __name__, url_prefix="/questions/<cell_id>/rubric")


@dataclass(frozen=True)
class Row:
    """An item as it stands in the form. A new one has the id 0."""

    id: int
    points: str
    text: str


@pages.get("")
def edit(cell_id: str) -> str:
    """The items in use, or as a proposal those of the `source` notebook or an earlier `version`."""
    question = desk.question(cell_id)
    items = _in_use(question).items
    if "source" in request.args:
        items = with_ids_of(question.model.items, items)
    for version in rubric_versions(desk.gradebook, cell_id):
        if version.id == request.args.get("version", type=int):
            items = [RubricItem(**item) for item in version.items]
    return _page(question, _rows(items), is_proposal=bool(request.args))


@pages.post("")
def save(cell_id: str) -> ResponseReturnValue:
    """Edit a rubric, after saying how many marks that changes."""
    question, gradebook, form = desk.question(cell_id), desk.gradebook, request.form
    fields = zip(
        form.getlist("id", int), form.getlist("points"), form.getlist("text"), strict=False
    )
    rows = [Row(id, points, " ".join(text.split())) for id, points, text in fields]
    rows = [row for row in rows if row.points.strip() or row.text]
    try:
        items = _items(rows, question)
        with transaction(gradebook):
            old = _in_use(question)
            if typed("seen") != _stamp(question, old):
                raise Clash(
                    "The rubric was changed meanwhile. Compare yours with it, and save again."
                )
            changes = rescored(gradebook, cell_id, old.items, items)
            moves = Counter((record.grade.manual_score, score) for record, _, score in changes)
            agreed = digest([], [asdict(item) for item in items], sorted(moves.items()))
            if moves and typed("agreed") != agreed:
                return _page(question, rows, moves=sorted(moves.items()), agreed=agreed)
            count = edit_rubric(gradebook, cell_id, old, items, question.model.items, g.marker)
    except Refused as refusal:
        return _page(question, rows, error=str(refusal)), refusal.status
    desk.writes += 1
    return _page(question, _rows(_in_use(question).items), changed=count)


def _items(rows: list[Row], question: Question) -> list[RubricItem]:
    if len(rows) > MAX_ITEMS:
        raise Refused(f"A rubric may have {MAX_ITEMS} items.")
    items = []
    for number, row in enumerate(rows, start=1):
        points = read_number(row.points, f"The points of item {number}")
        if points is None or not row.text:
            raise Refused(f"Item {number} needs points and a text. To remove it, empty both.")
        if abs(points) > question.slot.points:
            raise Refused(
                f"Item {number} is worth more than the question's {question.slot.points:g}."
            )
        items.append(RubricItem(row.id, points, row.text))
    return items


def _in_use(question: Question) -> Rubric:
    return rubric_in_use(desk.gradebook, question.id, question.model.items)


def _stamp(question: Question, rubric: Rubric) -> str:
    return digest([], [asdict(item) for item in (*rubric.items, *question.model.items)])


def _rows(items: list[RubricItem]) -> list[Row]:
    return [Row(item.id, f"{item.points:g}", item.text) for item in items]


def _page(question: Question, rows: list[Row], **outcome: object) -> str:
    rubric, records = _in_use(question), cell_records(desk.gradebook, question.id)
    return render_template(
        "rubric.html",
        question=question,
        rubric=rubric,
        rows=rows,
        seen=_stamp(question, rubric),
        uses=Counter(item for record in records if record.ticks for item in record.ticks.items),
        versions=rubric_versions(desk.gradebook, question.id),
        **outcome,
    )
