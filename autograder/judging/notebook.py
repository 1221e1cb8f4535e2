"""Scoring a rebuilt notebook.

It is run whole, as the student ran it, and our questions are tried at the end: a helper may be
defined anywhere, and no cell runs after the hidden inputs have been seen. If points are lost, and
other code may be to blame, it is run again without the scratch work, with each test in its place
and each definition above its use. The better mark counts.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from autograder.execution.notebook import CellRun, NotebookRun
from autograder.intake.rebuild import Rebuilt
from autograder.intake.template import Slot
from autograder.judging.cases import Cases
from autograder.judging.marks import better, describe, mark_asserts, mark_question, try_case
from autograder.judging.tidying import may_interfere, tidied
from autograder.notebooks.code import Statement, parse
from autograder.records.results import Mark

#: No answer depends on scratch work finishing, so the class does not wait as long for it.
SCRATCH_SHARE = 1 / 3


@dataclass(frozen=True)
class Prepared:
    """One of our questions, ready for the class."""

    hidden: Cases
    example: Cases
    missing: list[str]


@dataclass
class Scored:
    rebuilt: Rebuilt
    #: By position in `rebuilt.cells`.
    runs: dict[int, CellRun] = field(default_factory=dict)
    #: By grade id.
    marks: dict[str, Mark] = field(default_factory=dict)
    #: The errors of the student's cells, in a form that the student may see.
    tracebacks: list[str] = field(default_factory=list)
    #: Marks were withdrawn through this machine's fault, which may be mended by the next run.
    is_provisional: bool = False

    @property
    def lost(self) -> list[Slot]:
        """The tests that an attempt was made at, and that did not earn all their points."""
        return [
            slot
            for slot in self.rebuilt.template.slots
            if slot.is_test
            and self.marks[slot.grade_id].points not in (None, slot.points)
            and self.marks[slot.grade_id].error != "NotImplementedError"
        ]

    @property
    def errors(self) -> set[str]:
        in_cells = {failure.error for run in self.runs.values() for failure in run.failures}
        return in_cells | {mark.error for mark in self.marks.values()}


def score(
    rebuilt: Rebuilt, questions: Mapping[str, Prepared], new_run: Callable[[], NotebookRun]
) -> Scored:
    """`questions` holds our own questions, by the grade ids of their test cells."""
    with closing(new_run()) as run:
        scored = _run_whole(rebuilt, questions, run)
    if (lost := scored.lost) and ("NameError" in scored.errors or may_interfere(rebuilt)):
        with closing(new_run()) as run:
            for name, mark in _run_tidied(rebuilt, questions, run, lost).items():
                if better(scored.marks[name], mark) is mark:
                    scored.marks[name] = mark
                    rebuilt.repairs.append(
                        f"{name} was graded without code that interfered with it, and with each "
                        "definition above its use."
                    )
    return scored


def _run_whole(rebuilt: Rebuilt, questions: Mapping[str, Prepared], run: NotebookRun) -> Scored:
    scored, after_hidden = Scored(rebuilt), False
    ours: list[tuple[Slot, Prepared]] = []
    for index, (cell, slot) in enumerate(rebuilt.cells):
        if slot and slot.grade_id in questions:
            ours.append((slot, questions[slot.grade_id]))
        elif cell.is_code:
            hides = bool(slot and slot.hides)
            after_hidden |= hides
            ran = scored.runs[index] = _run_cell(rebuilt, index, parse(cell.source).statements, run)
            if slot and slot.is_test:
                scored.marks[slot.grade_id] = mark_asserts(run, slot, ran, after_hidden)
            elif not hides:
                failures = [f for f in ran.failures if f.error != "NotImplementedError"]
                scored.tracebacks += [describe(run, f, after_hidden) for f in failures[:1]]

    # Every example comes before any hidden case, since an example's traceback is shown in full.
    examples = {
        slot: try_case(run, question.example, question.example.cases[0])
        for slot, question in ours
        if question.example.draws and not question.missing and not after_hidden
    }
    for slot, question in ours:
        if question.missing:
            reason = f"Not graded: the grader does not have {', '.join(question.missing)}."
            scored.marks[slot.grade_id] = Mark(None, reason, doubt=f"{slot.grade_id}: {reason}")
        else:
            mark = mark_question(run, slot, question.hidden, examples.get(slot), scored.marks)
            scored.marks[slot.grade_id] = mark
    return scored


def _run_tidied(
    rebuilt: Rebuilt, questions: Mapping[str, Prepared], run: NotebookRun, lost: list[Slot]
) -> dict[str, Mark]:
    marks: dict[str, Mark] = {}
    for index, statements in tidied(rebuilt):
        if len(marks) == len(lost):
            break
        slot = rebuilt.cells[index][1]
        if slot and slot.grade_id in questions:
            if slot in lost:
                hidden = questions[slot.grade_id].hidden
                marks[slot.grade_id] = mark_question(run, slot, hidden, None, marks)
        else:
            ran = _run_cell(rebuilt, index, statements, run)
            if slot in lost:
                marks[slot.grade_id] = mark_asserts(run, slot, ran, after_hidden=True)
    return marks


def _run_cell(
    rebuilt: Rebuilt, index: int, statements: Sequence[Statement], run: NotebookRun
) -> CellRun:
    cell, slot = rebuilt.cells[index]
    is_test = bool(slot and (slot.is_test or slot.hides))
    share = 1 if slot else SCRATCH_SHARE
    return run.cell(
        f"cell {index + 1}", parse(cell.source), statements, is_test=is_test, share=share
    )
