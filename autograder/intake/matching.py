"""Which of a student's cells stands for which of the course's."""

from collections.abc import Sequence
from difflib import get_close_matches

from autograder.intake.template import Slot, Template
from autograder.notebooks.code import parse
from autograder.notebooks.reading import Cell

Matches = dict[Cell, Slot]


def match(template: Template, cells: Sequence[Cell]) -> Matches:
    """Match by grade id, then cell id, then unchanged text, then the name defined, then place.

    Several cells may match one slot. Cells that match none are the student's own.
    """
    matches = _by_identity(template, cells)
    for slot in template.slots:
        if slot.names:
            _by_name(slot, cells, matches)
    _by_place(template, cells, matches)
    return matches


def is_unchanged(cell: Cell, slot: Slot) -> bool:
    """Whether the cell holds nothing of the student's, and nothing that their code may need."""
    is_current = cell.source.split() == slot.released.split()
    # An earlier release's code still runs, since answers were written against it.
    is_stub = slot.is_answer and "NotImplementedError" in cell.source
    is_replaceable = is_current or is_stub or not slot.is_code
    return (is_current and not cell.attachments) or (cell.is_ours and is_replaceable)


def is_answered(cell: Cell, slot: Slot) -> bool:
    """Whether the student has put something into this answer cell."""
    is_filled = bool(cell.source.strip() or cell.attachments)
    return slot.is_answer and is_filled and not is_unchanged(cell, slot)


def defines(cell: Cell, slot: Slot) -> bool:
    """Whether the cell defines one of the functions, or else variables, that the slot asks for."""
    code = parse(cell.source)
    return bool(slot.names & (code.functions if parse(slot.released).functions else code.binds))


def _by_identity(template: Template, cells: Sequence[Cell]) -> Matches:
    by_grade_id = {slot.grade_id: slot for slot in template.slots if slot.grade_id}
    by_id = {slot.cell.id: slot for slot in template.slots if "id" in slot.cell}
    by_text: dict[tuple[str, ...], list[Slot]] = {}
    for slot in template.slots:
        by_text.setdefault(tuple(slot.released.split()), []).append(slot)

    prose = {s.released: s for s in template.slots if not (s.is_code or s.is_answer)}

    matches = {}
    for cell in cells:
        # Text that several slots share, such as "YOUR ANSWER HERE", tells nothing.
        same_text = by_text.get(tuple(cell.source.split()), [])
        if cell.is_ours and not (cell.is_code or same_text):
            same_text = [prose[text] for text in get_close_matches(cell.source, prose, n=1)]
        only = same_text[0] if len(same_text) == 1 else None
        if found := by_grade_id.get(cell.grade_id) or by_id.get(cell.id) or only:
            matches[cell] = found

    # A copied cell keeps its ids, whatever the student then writes in it.
    for slot in template.slots:
        copies = [cell for cell, its_slot in matches.items() if its_slot is slot]
        if len(copies) > 1 and (slot.names or not slot.is_answer):
            true = [c for c in copies if (defines if slot.names else is_unchanged)(c, slot)]
            for cell in set(copies) - set(true or copies[:1]):
                del matches[cell]
    return matches


def _by_name(slot: Slot, cells: Sequence[Cell], matches: Matches) -> None:
    """Adopt cells that define the answer: right after it, or anywhere if it has none."""
    has_answer = any(s is slot and is_answered(c, s) and defines(c, s) for c, s in matches.items())
    takes_copies = bool(parse(slot.released).functions)
    above = None
    for cell in cells:
        if cell in matches:
            above = matches[cell]
        elif (not has_answer or (takes_copies and above is slot)) and (
            cell.is_code and defines(cell, slot)
        ):
            matches[cell] = above = slot
            has_answer = True


def _by_place(template: Template, cells: Sequence[Cell], matches: Matches) -> None:
    """Give a slot that is still empty the cell that follows its predecessor's."""
    places = {matches[cell]: index for index, cell in enumerate(cells) if cell in matches}
    for before, slot in zip(template.slots, template.slots[1:], strict=False):
        if slot.is_answer and slot not in places and before in places:
            place = places[before] + 1
            cell = cells[place] if place < len(cells) else None
            if cell and cell not in matches and cell.is_code == slot.is_code:
                matches[cell], places[slot] = slot, place
