"""An assignment's marking scheme: all that decides a grade, but the submission."""

from functools import cached_property

from nbgrader.api import Gradebook

from autograder.course.folder import PACKAGE, Course
from autograder.intake.template import load_templates
from autograder.judging.cases import Cases, hidden_cases, visible_cases
from autograder.judging.notebook import Prepared
from autograder.records import fingerprints
from autograder.topics.library import missing_downloads


class Scheme:
    def __init__(self, course: Course, gradebook: Gradebook, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        self.templates = load_templates(course, gradebook, assignment)
        self.definition = course.questions(assignment)
        self.seconds = course.config.Execute.get("timeout", 30) or 3600
        self.megabytes = course.config.Latent.get("megabytes", 2000)
        release = course.release(assignment)
        self.handout = {
            str(path.relative_to(release)): path
            for path in sorted(release.rglob("*"))
            if path.is_file() and path.suffix not in (".ipynb", ".pyc")
        }

    @cached_property
    def questions(self) -> dict[str, Prepared]:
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
        return fingerprints.digest(files, slots, self.seconds, self.megabytes, *cases)
