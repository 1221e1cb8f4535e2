"""Rebuilding a notebook: the course's cells in the course's order, holding the student's work."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nbgrader.utils import is_locked

from autograder.intake.matching import Matches, defines, is_answered, is_unchanged
from autograder.intake.template import Slot, Template
from autograder.notebooks.code import parse
from autograder.notebooks.reading import Cell


@dataclass(eq=False)
class Rebuilt:
    """The notebook that is run and marked."""

    template: Template
    #: Each cell, and the slot that it fills. The student's own cells fill none.
    cells: list[tuple[Cell, Slot | None]] = field(default_factory=list)
    #: What was put right, for the student to know.
    repairs: list[str] = field(default_factory=list)
    #: What a person should look at.
    doubts: list[str] = field(default_factory=list)
    #: The course's cells that the student's notebook lacks.
    missing: list[Slot] = field(default_factory=list)
    #: The student's cells in their own order, each with the slot that it stands for.
    handed_in: list[tuple[Cell, Slot | None]] = field(default_factory=list)
    #: The student's other files, in which an answer could be.
    other_places: list[str] = field(default_factory=list)
    #: The student's other notebooks of this assignment.
    siblings: list["Rebuilt"] = field(default_factory=list)


def rebuild(template: Template, cells: Sequence[Cell], matches: Matches) -> Rebuilt:
    """Put each of the student's cells into its slot, or after the slot that it followed."""
    matched: dict[Slot, list[Cell]] = defaultdict(list)
    following: dict[Slot | None, list[Cell]] = defaultdict(list)
    above = None
    for cell in cells:
        if cell in matches:
            above = matches[cell]
            matched[above].append(cell)
        elif (cell.source.strip() or cell.attachments) and (cell.is_code or not cell.is_ours):
            following[above].append(cell)

    rebuilt = Rebuilt(template, [(cell, None) for cell in following[None]])
    rebuilt.handed_in = [(cell, matches.get(cell)) for cell in cells]
    for slot in template.slots:
        if slot.is_answer:
            _place_answer(rebuilt, slot, matched[slot], cells)
        else:
            _place_given(rebuilt, slot, matched[slot])
        rebuilt.cells += [(cell, None) for cell in following[slot]]

    if cells:
        _report(rebuilt, matched)
    return rebuilt


def _place_answer(rebuilt: Rebuilt, slot: Slot, copies: list[Cell], cells: Sequence[Cell]) -> None:
    answers = [cell for cell in copies if is_answered(cell, slot)]
    if not answers:
        elsewhere = any(c.is_code and c not in copies and defines(c, slot) for c in cells)
        # The blank definition must not replace the one that the student wrote.
        source = "# Answered in another cell." if elsewhere else slot.cell.source
        rebuilt.cells.append((Cell(slot.is_code, source), slot))
        return

    if slot.is_code:  # Beside a code cell, a copy that was turned into text is one set aside.
        answers = [cell for cell in answers if cell.is_code] or answers
    if any(cell.is_code != slot.is_code for cell in answers):
        rebuilt.repairs.append(f"The answer cell {slot.grade_id} was turned back to its own type.")
    if slot.is_code:
        answers = [
            c if c.is_code else replace(c, is_code=True, source=_unfenced(c)) for c in answers
        ]
    *earlier, last = answers
    if earlier and slot.names:
        rebuilt.repairs.append(
            f"{slot.grade_id} is answered more than once. The last answer counts."
        )
    rebuilt.cells += [(cell, None) for cell in earlier if cell.source != last.source]
    rebuilt.cells.append((replace(last, is_code=slot.is_code), slot))


def _place_given(rebuilt: Rebuilt, slot: Slot, copies: list[Cell]) -> None:
    """Colab and VS Code ignore locks, so students add imports and answers to the course's cells."""
    pristine = Cell(slot.is_code, slot.cell.source)
    edited = [cell for cell in copies if cell.source.strip() and not is_unchanged(cell, slot)]
    if not slot.is_code:
        rebuilt.cells += [(pristine, slot), *((cell, None) for cell in edited)]
    elif not is_locked(slot.cell):
        rebuilt.cells.append((edited[-1] if edited and edited[-1].is_code else pristine, slot))
    else:
        for cell in edited:
            if slot.is_test:
                given = {statement.text for statement in parse(slot.cell.source).statements}
                added = [s.text for s in parse(cell.source).statements if s.text not in given]
                cell = Cell(True, "\n".join(t for t in added if not re.match(r"assert\b", t)))
            if cell.source:
                rebuilt.cells.append((cell, None))
        rebuilt.cells.append((pristine, slot))


def _unfenced(cell: Cell) -> str:
    return re.sub(r"(?m)^```.*$", "", cell.source)


def _report(rebuilt: Rebuilt, matched: dict[Slot, list[Cell]]) -> None:
    slots = [slot for slot in rebuilt.template.slots if slot.grade_id]
    code = [slot for slot in slots if slot.is_code and not slot.is_answer]
    in_their_order = [slot for slot, copies in matched.items() if copies and slot.grade_id]
    rebuilt.missing = [slot for slot in slots if not matched[slot]]
    repairs = {
        "Missing cells were put back": rebuilt.missing,
        "Cells without their metadata were recognised": [
            slot for slot in slots if any(cell.grade_id != slot.grade_id for cell in matched[slot])
        ],
        "Read-only cells were restored": [
            slot
            for slot in code
            if any(not (cell.is_code and is_unchanged(cell, slot)) for cell in matched[slot])
        ],
        "Copies of read-only cells were left out": [s for s in code if len(matched[s]) > 1],
        "Cells were put back in order": [
            slot
            for slot, theirs in zip([s for s in slots if matched[s]], in_their_order, strict=True)
            if slot is not theirs
        ],
    }
    for repair, concerned in repairs.items():
        if concerned:
            rebuilt.repairs.append(f"{repair}: {', '.join(slot.grade_id for slot in concerned)}.")

    definitions = [
        statement
        for cell, _ in rebuilt.cells
        if cell.is_code
        for statement in parse(cell.source).statements
        if statement.is_function
    ]
    for name in sorted({name for slot in slots for name in slot.names}):
        if len({statement.text for statement in definitions if name in statement.binds}) > 1:
            rebuilt.doubts.append(f"{name} is defined more than once, in different ways.")
