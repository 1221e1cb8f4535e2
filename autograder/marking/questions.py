"""The assignment's questions as a marker sees them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markupsafe import Markup
from nbgrader.api import Gradebook

from autograder.course.folder import Course
from autograder.intake.template import Slot, Template
from autograder.judging.autograded import questions_by_slot
from autograder.records.basis import question_digest
from autograder.records.rubric_text import ModelAnswer, read_model_answer
from autograder.reports.rendering import Json, render_cell, render_code, render_markdown
from autograder.reports.work import prompts


@dataclass(frozen=True)
class Question:
    """A cell with points: a written question, or a test whose score a person may override."""

    #: nbgrader's ids for that cell, and for the one that takes its comments, if any does.
    id: str
    comment_id: str | None
    template: Template
    slot: Slot
    prompt_cells: list[Json]
    release: Path

    @property
    def key(self) -> str:
        return f"{self.template.name}/{self.slot.grade_id}"

    @cached_property
    def title(self) -> str:
        graded = (s for s in self.template.slots if s.is_test or s.is_marked_by_hand)
        is_shared = [s.heading for s in graded].count(self.slot.heading) > 1
        name = self.slot.grade_id * (is_shared or not self.slot.heading)
        return " \N{MIDDLE DOT} ".join(filter(None, [self.slot.heading.replace("`", ""), name]))

    @cached_property
    def digest(self) -> str:
        return question_digest(self.template, self.slot)

    @cached_property
    def prompt(self) -> Markup:
        return Markup().join(render_cell(cell, self.release) for cell in self.prompt_cells)

    @cached_property
    def model(self) -> ModelAnswer:
        """For a test, the model answers that it tests."""
        tested = [s for s, q in questions_by_slot(self.template).items() if q is self.slot]
        slots = [s for s in tested if s.is_answer] if self.slot.is_test else [self.slot]
        source = "\n\n".join(slot.model for slot in slots)
        return read_model_answer(source, self.slot.points, self.slot.is_code)

    @cached_property
    def model_answer(self) -> Markup:
        if self.slot.is_code:
            return render_code(self.model.answer)
        return render_markdown(self.model.answer, self.slot.cell.get("attachments"), self.release)


def load_questions(
    course: Course, gradebook: Gradebook, assignment: str, templates: list[Template]
) -> dict[str, Question]:
    """By id, in the order of the notebooks."""
    notebooks = {n.name: n for n in gradebook.find_assignment(assignment).notebooks}
    asked, questions = prompts(templates), {}
    for template in templates:
        notebook = notebooks[template.name]
        graded = {cell.name: cell.id for cell in notebook.grade_cells + notebook.task_cells}
        commented = {cell.name: cell.id for cell in notebook.solution_cells + notebook.task_cells}
        comment_id = None  # nbgrader keeps a comment on a test at the answer above it.
        for slot in template.slots:
            comment_id = commented.get(slot.grade_id, comment_id)
            if cell_id := graded.get(slot.grade_id):
                cells = asked.get(f"{template.name}/{slot.grade_id}", [])
                release = course.release(assignment)
                questions[cell_id] = Question(cell_id, comment_id, template, slot, cells, release)
            if slot.is_marked_by_hand:
                comment_id = None
    return questions
