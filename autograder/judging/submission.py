"""Grading one submission of an assignment. Nothing here writes to the course."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.folder import PACKAGE
from autograder.execution.notebook import NotebookRun
from autograder.execution.session import Session, WarmProcess
from autograder.intake.archives import unpack
from autograder.intake.collect import Receipt
from autograder.intake.finding import Candidate, Found, find_notebooks
from autograder.intake.rebuild import Rebuilt, rebuild
from autograder.intake.template import Template
from autograder.judging.blame import machine_doubts, model_notebook, withdraw_unfair_marks
from autograder.judging.notebook import Scored, score
from autograder.judging.scheme import Scheme
from autograder.notebooks.code import parse
from autograder.records.results import Mark
from autograder.topics import library

#: What a marker may need to open. Pages and scripts are not among them: formgrader serves these.
ATTACHMENTS = {".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".docx", ".odt"}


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
        graded = Graded(doubts=list(receipt.notes))
        with self._scratch() as files:
            left_out = unpack(submission, files, skip=self._not_theirs())
            try:
                found = find_notebooks(files, self.scheme.templates, receipt.order)
            except CourseError as error:
                found = Found(unreadable=[str(error)])
            faults = [*filter(None, [receipt.problem]), *found.unreadable, *left_out]
            graded.attachments = _attachments(files, found)
            if not found.notebooks:
                graded.problem = " ".join(faults) or _no_notebook(files, self.scheme.assignment)
                return self.ungraded(graded)
            graded.doubts += found.doubts + faults
            for template in self.scheme.templates:
                self._grade_notebook(template, found, bool(faults), graded)
        return graded

    def ungraded(self, graded: Graded) -> Graded:
        """Add blank notebooks, in which a person can still give marks."""
        graded.notebooks = [_unrun(t, Mark(None, "Not graded.")) for t in self.scheme.templates]
        return graded

    def _grade_notebook(
        self, template: Template, found: Found, damaged: bool, graded: Graded
    ) -> None:
        filename = f"{template.name}.ipynb"
        if not (theirs := found.notebooks.get(template.name)):
            # As in nbgrader, a notebook that is missing earns 0, unless it may be the damaged one.
            mark = Mark(None if damaged else 0.0, f"{filename} was not among your files.")
            graded.notebooks.append(_unrun(template, mark))
            graded.doubts.append(f"{filename} was not found.")
            return
        if damaged and not theirs.answers:
            mark = Mark(None, f"The only readable copy of {filename} is blank.")
            graded.notebooks.append(_unrun(template, mark))
            return
        if not theirs.answers and not graded.attachments:
            graded.doubts.append(
                f"No answer cell of {theirs.path.name} is filled in. Is it the right file?"
            )
        if theirs.path.name != filename:
            graded.repairs.append(f"{theirs.path.name} was recognised as {filename}.")

        rebuilt = rebuild(template, theirs.cells, theirs.matches)
        scored = self._score(rebuilt, theirs.path.parent)
        graded.doubts += machine_doubts(scored)
        withdraw_unfair_marks(scored, lambda: self._model_runs[template.name])
        graded.notebooks.append(scored)
        graded.repairs += rebuilt.repairs
        graded.doubts += rebuilt.doubts + [m.doubt for m in scored.marks.values() if m.doubt]
        if any(scored.marks[s.grade_id].points != s.points for s in template.slots if s.is_test):
            graded.doubts += _origin_doubts(theirs, rebuilt)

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


def _origin_doubts(theirs: Candidate, rebuilt: Rebuilt) -> list[str]:
    name = theirs.path.name
    if theirs.likeness < 0:
        return [f"Most of the course's cells differ in {name}. Is it for another assignment?"]
    if missing := ", ".join(slot.grade_id for slot in rebuilt.missing if slot.is_answer):
        return [f"{name} has no cell for {missing}. Is it from an older release?"]
    return []


def _no_notebook(files: Path, assignment: str) -> str:
    names = sorted(path.name for path in files.rglob("*") if path.is_file())
    held = ", ".join([name for name in names if name != "timestamp.txt"][:5]) or "nothing"
    return f"No notebook of the assignment {assignment} was found. The submission holds: {held}."


def _attachments(files: Path, found: Found) -> dict[str, bytes]:
    """Named from the notebook's folder, so that its links to pictures go on working."""
    home = next((theirs.path.parent for theirs in found.notebooks.values()), files)
    return {
        str(path.relative_to(home if path.is_relative_to(home) else files)): path.read_bytes()
        for path in sorted(files.rglob("*"))
        if path.suffix.lower() in ATTACHMENTS and path.is_file()
    }
