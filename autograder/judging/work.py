"""The part of a submission that bears on one question, to notice when it changes under a mark."""

import hashlib

from autograder.intake.answers import answer_cells, stray_cells
from autograder.intake.rebuild import Rebuilt
from autograder.intake.template import Slot
from autograder.notebooks.code import parse
from autograder.notebooks.reading import Cell
from autograder.records.fingerprints import digest


def work_digests(rebuilt: Rebuilt, attachments: dict[str, bytes]) -> dict[str, str]:
    """By grade id. Work on another question is left out, so it can change and the mark stay."""
    files = sorted(hashlib.sha256(data).hexdigest() for data in attachments.values())
    strays, digests = stray_cells(rebuilt), {}
    for slot in rebuilt.template.slots:
        if slot.is_test:
            cells = [cell for cell in _cells_tested_by(rebuilt, slot) if cell.is_code]
        elif slot.is_marked_by_hand:
            cells = [*answer_cells(rebuilt, slot), *strays]
        else:
            continue
        code = _code_behind([cell for cell in cells if cell not in strays], slot, rebuilt)
        texts = [(cell.source, cell.attachments) for cell in cells]
        digests[slot.grade_id] = digest([], texts, code, files)
    return digests


def _cells_tested_by(rebuilt: Rebuilt, test: Slot) -> list[Cell]:
    """The nearest answer above the test, and the student's own cells between the two."""
    cells: list[Cell] = []
    for cell, slot in rebuilt.cells:
        if slot is test:
            break
        if slot and slot.is_answer and slot.is_code:
            cells = [cell]
        elif slot is None:
            cells.append(cell)
    return cells


def _code_behind(cells: list[Cell], slot: Slot, rebuilt: Rebuilt) -> list[str]:
    """The student's statements, anywhere, that may define or change what this code uses."""
    sources = [cell.source for cell in cells if cell.is_code] + [slot.cell.source] * slot.is_test
    names = {name for source in sources for s in parse(source).statements for name in s.reads}
    names |= {name for source in sources for name in parse(source).binds}
    code = [(parse(cell.source), its) for cell, its in rebuilt.cells if cell.is_code]
    statements = [(s, its) for parsed, its in code for s in parsed.statements]
    while more := {n for s, _ in statements if s.binds & names for n in s.reads} - names:
        names |= more
    return [
        statement.text
        for statement, its in statements
        if (its is None or its.is_answer)
        and names
        & (statement.binds if statement.is_definition else statement.reads | statement.binds)
    ] + [parsed.text for parsed, _ in code if parsed.syntax_error and parsed.functions & names]
