"""Scoring a rebuilt notebook.

It is run whole, as the student ran it, and our questions are tried at the end: a helper may be
defined anywhere, and no cell runs after the hidden inputs have been seen. If points are lost, and
other code may be to blame, it is run again without the scratch work, with each test in its place
and each definition above its use. The better mark counts.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from autograder.execution.notebook import CellRun, CellToRun, Failure, NotebookRun
from autograder.intake.rebuild import Rebuilt
from autograder.intake.template import Slot
from autograder.judging.asserts import mark_asserts
from autograder.judging.cases import Cases
from autograder.judging.marks import better, mark_question, try_case
from autograder.judging.tampering import course_names, note_restored
from autograder.judging.tidying import may_interfere, tidied
from autograder.notebooks.code import Statement, parse
from autograder.notebooks.reading import Cell
from autograder.records.results import Mark

#: The processor seconds that each statement of a cell may take.
TimeLimit = Callable[[Cell, Slot | None], float]


@dataclass(frozen=True)
class Prepared:
    """One of our questions, ready for the class."""

    hidden: Cases
    example: Cases
    missing: list[str]


@dataclass
class Scored:
    """A notebook's marks, and what happened when it ran."""

    rebuilt: Rebuilt
    #: By position in `rebuilt.cells`.
    runs: dict[int, CellRun] = field(default_factory=dict)
    #: By grade id.
    marks: dict[str, Mark] = field(default_factory=dict)
    #: The errors of the student's cells, in a form that the student may see.
    tracebacks: list[str] = field(default_factory=list)
    #: Marks were withdrawn through this machine's fault, which may be mended by the next run.
    is_provisional: bool = False
    #: What failed during each test, by grade id, and under "" in the other cells. For staff only.
    failures: dict[str, list[Failure]] = field(default_factory=dict)
    #: The ordinary test cells' grade ids -> the functions that tests had been seen to replace.
    ordinary: dict[str, set[str]] = field(default_factory=dict)

    @property
    def tests(self) -> list[Slot]:
        """The test cells, of both kinds."""
        return [slot for slot in self.rebuilt.template.slots if slot.is_test]

    @property
    def lost(self) -> list[Slot]:
        """The tests that an attempt was made at, and that did not earn all their points."""
        return [
            slot
            for slot in self.tests
            if self.marks[slot.grade_id].points not in (None, slot.points)
            and self.marks[slot.grade_id].error != "NotImplementedError"
        ]

    @property
    def errors(self) -> set[str]:
        """The built-in exceptions that came up anywhere."""
        raised = {failure.error for failures in self.failures.values() for failure in failures}
        return raised | {mark.error for mark in self.marks.values()}

    def failures_behind(self, test: Slot) -> list[Failure]:
        """What failed in a test, and then in the cells that it may depend on."""
        return self.failures.get(test.grade_id, []) + self.failures.get("", [])


def score(
    rebuilt: Rebuilt,
    questions: Mapping[str, Prepared],
    new_run: Callable[[], NotebookRun],
    time_limit: TimeLimit,
) -> Scored:
    """`questions` holds our own questions, by the grade ids of their test cells."""
    scored = Scored(rebuilt)
    with closing(new_run()) as run:
        _Pass(scored, questions, run, time_limit).run_whole()
    if (lost := scored.lost) and ("NameError" in scored.errors or may_interfere(rebuilt)):
        second = Scored(rebuilt)
        with closing(new_run()) as run:
            run.after_hidden = True  # The first run may have left something where this one looks.
            _Pass(second, questions, run, time_limit).run_tidied(lost)
        for name, mark in second.marks.items():
            scored.failures[name] += [f for f in second.failures[name] if f.doubt]
            if better(scored.marks[name], mark) is mark:
                scored.marks[name] = mark
                if name in second.ordinary:
                    scored.ordinary[name] = second.ordinary[name]
                rebuilt.repairs.append(
                    f"{name} was graded without code that interfered with it, and with each "
                    "definition above its use."
                )
    return scored


@dataclass
class _Pass:
    """One run through a notebook, which fills in `scored`."""

    scored: Scored
    questions: Mapping[str, Prepared]
    run: NotebookRun
    time_limit: TimeLimit

    def run_whole(self) -> None:
        scored, run = self.scored, self.run
        for index, (cell, slot) in enumerate(scored.rebuilt.cells):
            if cell.is_code and not (slot and slot.grade_id in self.questions):
                ran = scored.runs[index] = self._cell(index, parse(cell.source).statements)
                if not (slot and slot.is_test):
                    failures = [f for f in ran.failures if f.error != "NotImplementedError"]
                    scored.tracebacks += [f.for_student for f in failures[:1] if f.for_student]

        ours = {s: self.questions[s.grade_id] for s in scored.tests if s.grade_id in self.questions}
        examples = {}
        # Every example comes before any hidden case, since an example's traceback is shown in full.
        with run.examples():
            for slot, question in ours.items():
                if question.example.draws and not question.missing and not run.after_hidden:
                    examples[slot] = try_case(run, question.example, question.example.cases[0])
                    self._file_failures(slot)
        for slot, question in ours.items():
            if question.missing:
                reason = f"Not graded: the grader does not have {', '.join(question.missing)}."
                mark = Mark(None, reason, doubt=f"{slot.grade_id}: {reason}")
            else:
                mark = mark_question(run, slot, question.hidden, examples.get(slot), scored.marks)
            scored.marks[slot.grade_id] = mark
            self._file_failures(slot)

    def run_tidied(self, lost: list[Slot]) -> None:
        marks = self.scored.marks
        for index, statements in tidied(self.scored.rebuilt):
            if all(slot.grade_id in marks for slot in lost):
                break
            slot = self.scored.rebuilt.cells[index][1]
            if slot and slot.grade_id in self.questions:
                if slot in lost:
                    hidden = self.questions[slot.grade_id].hidden
                    marks[slot.grade_id] = mark_question(self.run, slot, hidden, None, marks)
                    self._file_failures(slot)
            elif slot or statements:
                self._cell(index, statements)
                if slot and slot not in lost:
                    marks.pop(slot.grade_id, None)

    def _cell(self, index: int, statements: Sequence[Statement]) -> CellRun:
        rebuilt = self.scored.rebuilt
        cell, slot = rebuilt.cells[index]
        code = parse(cell.source)
        is_unchanged = slot and cell.source == slot.cell.source
        given = slot if slot and is_unchanged and (slot.hides or not slot.is_answer) else None
        to_run = CellToRun(
            name=f"cell {index + 1}",
            source=given.released if given else cell.source,
            code=code,
            seconds=self.time_limit(cell, slot),
            is_test=bool(given and (given.is_test or given.hides)),
            is_hidden=bool(given and given.hides),
            course_names=course_names(rebuilt.template, code) if given else None,
        )
        ran = self.run.cell(to_run, statements)
        if slot and slot.is_test:
            mark = note_restored(slot, mark_asserts(slot, ran), ran.restored, rebuilt)
            self.scored.marks[slot.grade_id] = mark
            self.scored.ordinary[slot.grade_id] = set(self.run.replaced)
        self._file_failures(slot)
        return ran

    def _file_failures(self, slot: Slot | None) -> None:
        name = slot.grade_id if slot and slot.is_test else ""
        self.scored.failures.setdefault(name, []).extend(self.run.failures)
        self.run.failures.clear()
