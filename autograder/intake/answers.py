"""Where a student's written answers are: in their cells, beside them, or anywhere else."""

import builtins
import io
import re
import tokenize
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

from autograder.intake.matching import is_answered
from autograder.intake.rebuild import Rebuilt
from autograder.intake.template import Slot, Template
from autograder.notebooks.code import Statement, parse
from autograder.notebooks.reading import Cell

#: A shorter string of one word is taken for a name or an option, unless it stands alone.
LONG_STRING = 16
NBGRADER_MARKER = re.compile(r"(BEGIN|END) (SOLUTION|HIDDEN TESTS)|YOUR (CODE|ANSWER) HERE")
CODE_IN_PROSE = re.compile(r"(?m)```|^ *(def |\w+ = \w|[\w.]+\()")
LONE_STRING = re.compile(r"""(\w+ = |print\()?f?(['"]).*\2\)?""")


@dataclass(frozen=True)
class Writing:
    """Something of the student's that could be a written answer."""

    #: The cell as they handed it in.
    origin: Cell
    #: The same cell, or a text cell with the part of it that is theirs.
    cell: Cell
    #: The question that it stands at, or None if it is stray.
    question: Slot | None


def answer_cells(rebuilt: Rebuilt, slot: Slot) -> list[Cell]:
    """The student's cells for a question that is marked by hand, in their order.

    They are its own cell unless that is blank, the cells added right above and below it, and what
    was typed into its prompt.
    """
    return [writing.cell for writing in writings(rebuilt) if writing.question is slot]


def stray_cells(rebuilt: Rebuilt) -> list[Cell]:
    """All else of the student's in the notebook that could be a written answer.

    That is added prose, edits to the course's prose, comments and long strings, and pictures.
    """
    return [writing.cell for writing in writings(rebuilt) if writing.question is None]


def may_be_answered(rebuilt: Rebuilt, slot: Slot) -> bool:
    """False only if nothing in the submission could answer a question that is marked by hand.

    The answer to another written question could be: students put two answers into one cell.
    """
    notebooks = [rebuilt, *rebuilt.siblings]
    return bool(
        rebuilt.other_places
        or slot in rebuilt.missing
        or answer_cells(rebuilt, slot)
        or any(map(_has_loose_code if slot.is_code else writings, notebooks))
    )


@lru_cache(maxsize=4)  # Recording one submission asks for them at every question.
def writings(rebuilt: Rebuilt) -> list[Writing]:
    """Every cell that `answer_cells` or `stray_cells` gives, with its origin."""
    template = rebuilt.template
    following = dict(zip([None, *template.slots], template.slots, strict=False))
    code = [cell.source for cell, _ in rebuilt.cells if cell.is_code]
    defined = {name for source in code for name in parse(source).binds} | set(vars(builtins))
    ours = _our_lines(template)

    found, above = [], None
    for cell, slot in rebuilt.handed_in:
        above = slot or above
        if slot and slot.is_answer and slot.is_marked_by_hand:
            found += [Writing(cell, cell, slot)] * is_answered(cell, slot)
        elif not cell.is_ours and (cell.source.strip() or cell.attachments):
            question = None if slot and slot.is_code else _question_at(above, following.get(above))
            if slot is None and (question or cell.saved_pictures):
                part: Cell | None = cell
            elif cell.is_code or (slot and slot.is_code and parse(cell.source).statements):
                part = _remarks(cell, ours, defined)
            else:
                part = _typed_into(cell, slot, template) if slot else cell
            found += [Writing(cell, part, question)] if part else []
    return found


def _question_at(above: Slot | None, below: Slot | None) -> Slot | None:
    if above and above.is_marked_by_hand:
        return above
    return below if below and below.is_answer and below.is_marked_by_hand else None


def _typed_into(cell: Cell, slot: Slot, template: Template) -> Cell | None:
    """The lines that the student added to one of the course's cells, or changed in it."""
    if not cell.attachments and cell.source.split() == slot.released.split():
        return None
    versions = sorted(template.releases.given)
    nearest = [*get_close_matches(cell.source[:5000], versions, n=1), slot.released][0]
    lines = cell.source.split("\n")
    matcher = SequenceMatcher(None, nearest.split("\n"), lines)
    added = [
        line for kind, *_, a, b in matcher.get_opcodes() if kind != "equal" for line in lines[a:b]
    ]
    # To delete the options that are wrong is to answer, too.
    return replace(cell, source="\n".join(added).strip("\n") or cell.source)


@lru_cache(maxsize=16)
def _our_lines(template: Template) -> set[str]:
    texts = [*template.releases.given, *template.releases.stubs]
    texts += [text for slot in template.slots for text in (slot.released, slot.model)]
    lines = {line for text in texts for line in text.split("\n")}
    return {_bare(part) for line in lines for part in (line, *_prose_in(line))}


def _bare(line: str) -> str:
    return " ".join(line.strip("#\"' \t").split())


def _remarks(cell: Cell, ours: set[str], defined: set[str]) -> Cell | None:
    """The student's comments and long strings, and their sentences typed as if they were code."""
    code = parse(cell.source)
    if code.syntax_error or "run_cell_magic" in code.text:
        parts = [cell.source]
    else:
        parts = _prose_in(cell.source)
        parts += [s.text for s in code.statements if _is_short_answer(s, defined)]
    lines = [
        line
        for part in parts
        for line in part.split("\n")
        if re.search(r"\w", line)
        and _bare(line) not in ours
        and not NBGRADER_MARKER.fullmatch(_bare(line))
    ]
    return Cell(False, "".join(f"    {line.strip()}\n" for line in lines)) if lines else None


def _is_short_answer(statement: Statement, defined: set[str]) -> bool:
    """`why = "overflow"`, `42` and `overflow is bad` are all Python."""
    if LONE_STRING.fullmatch(statement.text):
        return not _prose_in(statement.text)
    shows_a_variable = statement.reads and statement.reads <= defined
    is_plain = re.fullmatch(r"[^(='\"]+", statement.text)
    return bool(is_plain and not statement.is_definition and not shows_a_variable)


def _prose_in(source: str) -> list[str]:
    """Comments and long strings. Python 3.12 gives the text of an f-string a token of its own."""
    found = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            is_string = tokenize.tok_name[token.type] in ("STRING", "FSTRING_MIDDLE")
            is_long = len(token.string) >= LONG_STRING or len(token.string.split()) > 1
            if token.type == tokenize.COMMENT or (is_string and is_long):
                found.append(token.string)
    except (tokenize.TokenError, SyntaxError, ValueError):
        return [source]
    return found


def _has_loose_code(rebuilt: Rebuilt) -> bool:
    """Whether there is code of theirs, or a picture, that no tested answer asks for."""
    shown = [writing.cell for writing in writings(rebuilt)]
    if any(c.attachments or c.saved_pictures or CODE_IN_PROSE.search(c.source) for c in shown):
        return True
    for cell, slot in rebuilt.handed_in:
        given = {s.text for s in parse(slot.released).statements} if slot else set()
        for statement in parse(cell.source).statements if cell.is_code and not cell.is_ours else ():
            is_asked = slot and statement.binds & slot.names
            is_name = LONE_STRING.fullmatch(statement.text) and statement.is_definition
            if not (statement.is_import or is_name or statement.text in given or is_asked):
                return True
    return False
