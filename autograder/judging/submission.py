"""Grading one submission of an assignment. Nothing here writes to the course."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autograder.course.folder import PACKAGE
from autograder.execution.notebook import NotebookRun
from autograder.execution.session import Session, WarmProcess
from autograder.intake.collect import Receipt
from autograder.intake.rebuild import Rebuilt, rebuild
from autograder.intake.submission import Submission, open_submission, origin_doubts
from autograder.intake.template import Template
from autograder.judging.blame import machine_doubts, model_notebook, withdraw_unfair_marks
from autograder.judging.notebook import Scored, score
from autograder.judging.scheme import Scheme
from autograder.notebooks.code import parse
from autograder.records.results import Mark
from autograder.topics import library


@dataclass
class Graded:
    notebooks: list[Scored] = field(default_factory=list)
    #: Why nothing could be graded, if so.
    problem: str = ""
    repairs: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    attachments: dict[str, bytes] = field(default_factory=dict)


class Grader:
    """Runs submissions against one scheme. `grade` may run on several threads."""

    def __init__(self, scheme: Scheme, confined: bool) -> None:
        self.scheme = scheme
        self.warm = _start_warm_process(scheme, confined)

    def close(self) -> None:
        self.warm.close()

    def grade(self, submission: Path, receipt: Receipt) -> Graded:
        templates = self.scheme.templates
        with self._scratch() as files:
            work = open_submission(submission, files, receipt, templates, self._not_theirs())
            graded = Graded(problem=work.problem, doubts=work.doubts, attachments=work.attachments)
            if work.problem:
                return self.ungraded(graded)
            for template in templates:
                self._grade_notebook(template, work, graded)
        return graded

    def ungraded(self, graded: Graded) -> Graded:
        """Add blank notebooks, in which a person can still give marks."""
        graded.notebooks = [_unrun(t, Mark(None, "Not graded.")) for t in self.scheme.templates]
        return graded

    def _grade_notebook(self, template: Template, work: Submission, graded: Graded) -> None:
        filename = f"{template.name}.ipynb"
        if not (theirs := work.notebooks.get(template.name)):
            # As in nbgrader, a notebook that is missing earns 0, unless its answers may be here.
            points = None if work.may_hold(template) else 0.0
            graded.notebooks.append(
                _unrun(template, Mark(points, f"{filename} was not among your files."))
            )
            graded.doubts += [f"{filename} was not found."] * template.has_points
            return
        if work.faults and not theirs.has_work:
            mark = Mark(None, f"The only readable copy of {filename} is blank.")
            graded.notebooks.append(_unrun(template, mark))
            return

        rebuilt = work.rebuilt(template)
        scored = self._score(rebuilt, theirs.path.parent)
        graded.doubts += machine_doubts(scored)
        withdraw_unfair_marks(scored, lambda: self._model_runs[template.name])
        for name, place in work.misplaced_code(rebuilt).items():
            if scored.marks[name].points == 0:
                reason = f"The answer cell is blank, but the answer may be in {place}."
                scored.marks[name] = Mark(None, reason, doubt=f"{name}: {reason}")
        graded.notebooks.append(scored)
        graded.repairs += rebuilt.repairs
        graded.doubts += rebuilt.doubts + [m.doubt for m in scored.marks.values() if m.doubt]
        if any(scored.marks[s.grade_id].points != s.points for s in template.slots if s.is_test):
            graded.doubts += origin_doubts(theirs, rebuilt)

    @cached_property
    def _model_runs(self) -> dict[str, Scored]:
        return {t.name: self._score(model_notebook(t)) for t in self.scheme.templates}

    def _score(self, rebuilt: Rebuilt, their_files: Path | None = None) -> Scored:
        with self._scratch() as scratch:
            return score(
                rebuilt, self.scheme.questions, lambda: self._new_run(scratch, their_files)
            )

    def _new_run(self, scratch: Path, their_files: Path | None) -> NotebookRun:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        if their_files:
            shutil.copytree(their_files, folder, dirs_exist_ok=True)
        for name, path in self.scheme.handout.items():
            if not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / name)
        return NotebookRun(lambda: self.open_session(folder), self.scheme.seconds)

    def open_session(self, folder: Path) -> Session:
        return Session(self.warm, folder)

    def _not_theirs(self) -> set[str]:
        """The handout's files replace the student's, but for those that students are to edit."""
        scheme = self.scheme
        editable = scheme.course.config.Autograde.get("exclude_overwriting", {})
        names = {*scheme.handout, *(f"data/{name}" for name in scheme.definition.downloads)}
        return names - set(editable.get(scheme.assignment, []))

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(
            dir=self.warm.scratch, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)


def _start_warm_process(scheme: Scheme, confined: bool) -> WarmProcess:
    course, probes = scheme.course, scheme.definition.probes
    cells = [slot.model for t in scheme.templates for slot in t.slots if slot.is_code]
    modules = dict.fromkeys(name for cell in cells for name in parse(cell).modules)
    return WarmProcess(
        modules=[
            name for name in modules if name.partition(".")[0] not in ("latent", "autograder")
        ],
        probes=probes.__file__ if probes else None,
        secrets=[
            *(course.root, course.submitted, course.source(scheme.assignment)),
            *(PACKAGE, library.FOLDER),
        ],
        cache=course.state / "matplotlib",
        megabytes=scheme.megabytes,
        confined=confined,
    )


def _unrun(template: Template, mark: Mark) -> Scored:
    graded = [s for s in template.slots if s.is_test or s.is_marked_by_hand]
    return Scored(rebuild(template, [], {}), marks={slot.grade_id: mark for slot in graded})
