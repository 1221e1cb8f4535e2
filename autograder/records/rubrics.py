"""The rubrics that marks were given by.

A rubric follows the source notebook until a marker first uses or edits it. From then on the
gradebook's copy holds, and a change in the source is offered to the markers as one more edit.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches

from nbgrader.api import Gradebook

from autograder.records.marks import GradeRecord, Ticked, cell_records, now, set_mark
from autograder.records.rubric_text import RubricItem
from autograder.records.tables import RubricVersion

#: The reason that is logged for a mark which followed an edit of its rubric.
RUBRIC_EDITED = "the rubric was edited"


@dataclass(frozen=True)
class Rubric:
    """A question's items as markers use them now."""

    items: list[RubricItem]
    #: The source notebook's items when these were stored. None while they follow the source.
    source: list[RubricItem] | None = None


@dataclass(frozen=True)
class TickedRubric:
    """How one student's score for one question came about."""

    #: Every item, and whether it is ticked.
    items: list[tuple[RubricItem, bool]]
    #: The score, without extra credit, less the ticked items' points.
    adjustment: float


def stored_rubrics(gradebook: Gradebook) -> dict[str, list[RubricItem]]:
    """The items of each rubric that has been used, by nbgrader's id for its cell."""
    versions = gradebook.db.query(RubricVersion).order_by(RubricVersion.id)
    return {row.cell_id: [RubricItem(**item) for item in row.items] for row in versions}


def ticked_rubric(
    record: GradeRecord, rubrics: Mapping[str, Sequence[RubricItem]]
) -> TickedRubric | None:
    """None if the mark is held back, or is a typed score that the rubric does not explain."""
    items, ticks = rubrics.get(record.grade.cell_id), record.ticks
    if not (items and ticks) or record.held:
        return None
    if ticks.score and not any(item.id in ticks.items for item in items):
        return None
    adjustment = round(ticks.score - total(items, ticks.items), 4)
    return TickedRubric([(item, item.id in ticks.items) for item in items], adjustment)


def total(items: Sequence[RubricItem], ticked: Collection[int]) -> float:
    """The sum of the ticked items' points."""
    return round(sum(item.points for item in items if item.id in ticked), 4)


def score_for(items: Sequence[RubricItem], ticked: Ticked, points: float) -> float:
    """Neither the items' sum nor the adjusted score leaves the question's range."""
    summed = min(max(total(items, ticked.items), 0), points)
    return round(min(max(summed + ticked.adjustment, 0), points), 4)


def rubric_versions(gradebook: Gradebook, cell_id: str) -> list[RubricVersion]:
    """Latest first."""
    query = gradebook.db.query(RubricVersion).filter_by(cell_id=cell_id)
    return list(query.order_by(RubricVersion.id.desc()))


def rubric_in_use(gradebook: Gradebook, cell_id: str, source: list[RubricItem]) -> Rubric:
    """The stored rubric, or else the source notebook's."""
    for row in rubric_versions(gradebook, cell_id):
        return Rubric([RubricItem(**i) for i in row.items], [RubricItem(**i) for i in row.source])
    return Rubric(source)


def store_rubric(
    gradebook: Gradebook,
    cell_id: str,
    items: Sequence[RubricItem],
    source: Sequence[RubricItem],
    marker: str,
) -> None:
    """Add a version, and change no mark. An item whose id is 0 gets one that was never used."""
    used = [item["id"] for row in rubric_versions(gradebook, cell_id) for item in row.items]
    last = max([0, *used, *(item.id for item in items)])
    numbered = [replace(item, id=item.id or last + n) for n, item in enumerate(items, start=1)]
    gradebook.db.add(
        RubricVersion(
            cell_id=cell_id,
            items=[asdict(item) for item in numbered],
            source=[asdict(item) for item in source],
            marker=marker,
            time=now(),
        )
    )


def rescored(
    gradebook: Gradebook, cell_id: str, old: Sequence[RubricItem], new: Sequence[RubricItem]
) -> list[tuple[GradeRecord, Ticked, float]]:
    """Each mark that other items would change, with its new score. A held mark stays as it is."""
    changes = []
    for record in cell_records(gradebook, cell_id):
        if record.ticks and not record.held:
            ticked = Ticked(record.ticks.items, record.ticks.adjustment)
            score = score_for(new, ticked, record.points)
            if total(old, ticked.items) != total(new, ticked.items) and score != record.ticks.score:
                changes.append((record, ticked, score))
    return changes


def edit_rubric(
    gradebook: Gradebook,
    cell_id: str,
    old: Rubric,
    items: Sequence[RubricItem],
    source: Sequence[RubricItem],
    marker: str,
) -> int:
    """Store other items, and count the marks that follow. Call it in a `transaction`."""
    if old.source is None:  # So that the first edit, too, can be taken back.
        store_rubric(gradebook, cell_id, old.items, source, marker)
    changes = rescored(gradebook, cell_id, old.items, items)
    store_rubric(gradebook, cell_id, items, source, marker)
    for record, ticked, score in changes:
        extra = record.grade.extra_credit
        set_mark(
            gradebook, record, score, extra, marker=marker, reason=RUBRIC_EDITED, ticked=ticked
        )
    return len(changes)


def with_ids_of(items: Sequence[RubricItem], known: Sequence[RubricItem]) -> list[RubricItem]:
    """Give each item the id, and so the ticks, of the known one with the same or like wording."""
    ids, free = [0] * len(items), list(known)
    for likeness in (1, 0.8, 0.6):
        for index, item in enumerate(items):
            texts = [other.text for other in free]
            if not ids[index] and (like := get_close_matches(item.text, texts, 1, likeness)):
                ids[index] = free.pop(texts.index(like[0])).id
    return [replace(item, id=number) for item, number in zip(items, ids, strict=True)]
