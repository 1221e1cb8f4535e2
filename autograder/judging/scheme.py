"""An assignment's marking scheme: all that decides a grade, but the submission."""

import platform
from functools import cached_property

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from autograder.course.folder import PACKAGE, Course
from autograder.intake.template import Slot, Template, load_templates
from autograder.judging.cases import Cases, hidden_cases, visible_cases
from autograder.judging.notebook import Prepared
from autograder.notebooks.reading import Cell
from autograder.records import fingerprints
from autograder.topics.library import missing_downloads

#: nbgrader's `Execute` takes its settings from these sections, the later ones first.
EXECUTE_SECTIONS = ("NotebookClient", "ExecutePreprocessor", "Execute")
#: What a statement gets when the settings give it no limit: one endless loop must not stop a class.
LONGEST_SECONDS = 3600


class Scheme:
    """The released notebooks with their tests, the questions, the handout and the limits."""

    def __init__(self, course: Course, assignment: str, templates: list[Template]) -> None:
        self.course, self.assignment, self.templates = course, assignment, templates
        self.definition = course.questions(assignment)
        self._execute = {k: v for name in EXECUTE_SECTIONS for k, v in course.config[name].items()}
        self.megabytes = course.config.Latent.get("megabytes", 2000)
        #: The handout's files that students are to edit.
        self.editable = set(
            course.config.Autograde.get("exclude_overwriting", {}).get(assignment, [])
        )
        release = course.release(assignment)
        self.handout = {
            path.relative_to(release).as_posix(): path
            for path in sorted(release.rglob("*"))
            if path.is_file() and path.suffix not in (".ipynb", ".pyc")
        }

    @classmethod
    def load(cls, course: Course, gradebook: Gradebook, assignment: str) -> "Scheme":
        """The scheme of the assignment's current release."""
        return cls(course, assignment, load_templates(course, gradebook, assignment))

    @property
    def has_ordinary_tests(self) -> bool:
        """Whether any test cell is run, and is not one of our questions."""
        ours = {f"test_{question.name}" for question in self.definition.questions}
        return any(s.is_test and s.grade_id not in ours for t in self.templates for s in t.slots)

    def time_limit(self, cell: Cell, slot: Slot | None) -> float:
        """The processor seconds for each statement of a cell, by nbgrader's settings."""
        seconds = self._execute.get("timeout", 30)
        if timeout_func := self._execute.get("timeout_func"):
            metadata = slot.cell.metadata if slot else NotebookNode()
            node = NotebookNode(cell_type="code", source=cell.source, metadata=metadata, outputs=[])
            seconds = timeout_func(node)
        return seconds if seconds and seconds > 0 else LONGEST_SECONDS

    @cached_property
    def questions(self) -> dict[str, Prepared]:
        """Our own questions, by the grade ids of their test cells."""
        tests = {slot.grade_id for t in self.templates for slot in t.slots if slot.is_test}
        probes, prepared = self.definition.probes, {}
        for question in self.definition.questions:
            if f"test_{question.name}" in tests:
                example = Cases(question, probes, visible_cases(question, probes).draws[:1])
                missing = missing_downloads(question.needs)
                hidden = hidden_cases(question, probes)
                prepared[f"test_{question.name}"] = Prepared(hidden, example, missing)
        return prepared

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything but the submission that could change a grade."""
        code = [
            p for p in sorted(PACKAGE.rglob("*.py")) if not p.is_relative_to(PACKAGE / "topics")
        ]
        code += fingerprints.question_code(self.course, self.assignment)
        slots = [(t.name, slot.cell, slot.model) for t in self.templates for slot in t.slots]
        # The reference enters through what it returns.
        cases = [
            vars(case)
            for question in self.questions.values()
            if not question.missing
            for case in question.hidden.cases + question.example.cases
        ]
        files = [*code, *self.handout.values()]
        code_slots = [slot for t in self.templates for slot in t.slots if slot.is_code]
        limits = [self.time_limit(Cell(True, slot.cell.source), slot) for slot in code_slots]
        limits += [self.time_limit(Cell(True, ""), None), self.megabytes]
        return fingerprints.digest(
            files, slots, limits, platform.python_version_tuple()[:2], *cases
        )
