"""Lost points that may be the fault of this machine, or of its versions, and not the student's."""

import platform
import re
from collections.abc import Callable
from dataclasses import replace

from autograder.intake.rebuild import Rebuilt, rebuild
from autograder.intake.template import Template
from autograder.judging.notebook import Scored
from autograder.notebooks.code import parse
from autograder.notebooks.reading import Cell
from autograder.records.results import Mark

#: Errors that this machine may have caused, and what the instructor is told of each.
MACHINE_ERRORS = {
    "ModuleNotFoundError": "imports a module that is not installed or not allowed",
    "ImportError": "imports something that is not installed or not allowed",
    "PermissionError": "reaches for files outside its folder, or for the network",
    "FileNotFoundError": "opens a file that was not handed in",
    "OSError": "reaches for the network or the system",
    "KeyboardInterrupt": "runs out of time",
    "SystemExit": "crashes or stops Python",
    "MemoryError": "runs out of memory",
}
REMOVED = re.compile(r"AttributeError: (.*was removed in|module '.*' has no attribute)")


def model_notebook(template: Template) -> Rebuilt:
    """The model answers, as far as the last test: what follows it cannot change a mark."""
    last = max((i for i, slot in enumerate(template.slots) if slot.is_test), default=0)
    shortened = replace(template, slots=template.slots[: last + 1])
    answers = {Cell(s.is_code, s.model): s for s in shortened.slots if s.is_answer}
    return rebuild(shortened, list(answers), answers)


def withdraw_unfair_marks(scored: Scored, run_model: Callable[[], Scored]) -> None:
    """Withdraw marks that the model answer loses here too, with the same kind of error."""
    errors = scored.errors & MACHINE_ERRORS.keys()
    if not (scored.lost and errors) or not errors & (model := run_model()).errors:
        return
    for slot in scored.lost:
        if model.marks[slot.grade_id].points != slot.points:
            doubt = f"{slot.grade_id}: the model answer fails too. {' '.join(model.tracebacks[:1])}"
            reason = "Not graded: this question does not work on the grader's machine."
            scored.marks[slot.grade_id] = Mark(None, reason, doubt=doubt.strip())
            scored.is_provisional = True


def machine_doubts(scored: Scored) -> list[str]:
    if not scored.lost:
        return []
    causes = [cause for error, cause in MACHINE_ERRORS.items() if error in scored.errors]
    tracebacks = [*scored.tracebacks, *(mark.traceback for mark in scored.marks.values())]
    if any(map(REMOVED.search, tracebacks)):
        causes.append("may be written for another version of a library")
    ran = [(parse(cell.source), slot) for cell, slot in scored.rebuilt.cells if cell.ran]
    if any(code.syntax_error and (slot or code.functions) for code, slot in ran):
        causes.append(
            f"has a cell that ran for the student, but is not Python {platform.python_version()}"
        )
    return [f"Points were lost, and the notebook {cause}." for cause in causes]
