"""The rubrics that marks were given by.

A rubric follows the source notebook until a marker first uses or edits it. From then on the
gradebook's copy holds, and a change in the source is offered to the markers as one more edit.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from nbgrader.api import Gradebook

from autograder.records.marks import GradeRecord
from autograder.records.rubric_text import RubricItem
from autograder.records.tables import RubricVersion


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
