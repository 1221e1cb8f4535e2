"""Finding the assignment's notebooks among a student's files, by what is in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.intake.matching import Matches, is_answered, match
from autograder.intake.template import Template
from autograder.notebooks.reading import Cell, read_cells

MAX_NOTEBOOKS = 50


@dataclass(frozen=True)
class Candidate:
    """One of the student's notebooks, read as a copy of `template`."""

    path: Path
    template: Template
    cells: list[Cell]
    matches: Matches

    @property
    def has_work(self) -> bool:
        """Whether an answer cell is filled in, or the student has written in another cell."""
        return any(not cell.is_ours and cell.source.strip() for cell in self.cells)

    @property
    def answers(self) -> dict[str, str]:
        """The text of the answer cells that are filled in, by grade id."""
        return {s.grade_id: c.source for c, s in self.matches.items() if is_answered(c, s)}

    @property
    def likeness(self) -> int:
        """The course's cells as released, less those changed. Assignments often share their ids."""
        given = [(cell.source, slot) for cell, slot in self.matches.items() if not slot.is_answer]
        changed = [text for text, slot in given if text.split() != slot.released.split()]
        # The text of another release, or of the assignment's other notebook, tells nothing.
        unknown = [text for text in changed if not self.template.releases.holds(text)]
        return len(given) - len(changed) - len(unknown)

    @property
    def fit(self) -> int:
        """How many of the template's answers and tests it has; none if it is another's."""
        if not self.template.has_points:
            return int(self.likeness > 0 or self.path.stem == self.template.name)
        own = {slot.grade_id for slot in self.matches.values()}
        ids = {cell.grade_id for cell in self.cells if cell.grade_id}
        if len(ids - own) > len(ids & own):
            return 0
        return len(
            {s for s in self.matches.values() if s.is_answer or s.is_test or s.is_marked_by_hand}
        )


@dataclass
class NotebookSearch:
    """What a search of one student's files found."""

    #: By the template's name.
    notebooks: dict[str, Candidate] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    #: The names of the notebooks that are no copy of any template.
    foreign: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def find_notebooks(
    folder: Path, templates: Sequence[Template], order: Sequence[str]
) -> NotebookSearch:
    """`order` names files from the oldest attempt to the latest, where the LMS tells."""
    found = NotebookSearch()
    paths = [path for path in sorted(folder.rglob("*")) if _may_be_notebook(path)]
    if len(paths) > MAX_NOTEBOOKS:
        found.unreadable = [f"It holds {len(paths)} notebooks; the limit is {MAX_NOTEBOOKS}."]
        return found

    def rank(candidate: Candidate) -> tuple[float, ...]:
        top = candidate.path.relative_to(folder).parts[0]
        attempts = [i for i, name in enumerate(order) if top in (name, Path(name).stem)]
        answers = len(candidate.answers)
        is_named = candidate.path.stem == candidate.template.name
        return (
            answers > 0,
            candidate.likeness >= 0,
            max(attempts, default=-1),
            answers,
            candidate.has_work,
            is_named,
            candidate.path.stat().st_mtime,
        )

    versions: dict[str, dict[tuple[str, ...], str]] = {template.name: {} for template in templates}
    for path in paths:
        try:
            cells = read_cells(path)
        except CourseError as error:
            if ".ipynb" in path.name.lower():
                found.unreadable.append(str(error))
            continue
        cells = [replace(cell, is_ours=templates[0].releases.handed_out(cell)) for cell in cells]
        new = max((Candidate(path, t, cells, match(t, cells)) for t in templates), key=_suitability)
        template = new.template
        if not new.fit:
            found.foreign.append(path.name)
        else:
            old = found.notebooks.get(template.name)
            if old is None or rank(new) > rank(old):
                found.notebooks[template.name] = new
            if new.answers:
                name = str(path.relative_to(folder))
                versions[template.name][tuple(new.answers.values())] = name

    for name, files in versions.items():
        if len(files) > 1:
            chosen = found.notebooks[name].path.relative_to(folder)
            listed = ", ".join(files.values())
            found.doubts.append(
                f"Several notebooks hold different answers ({listed}). {chosen} was graded."
            )
    return found


def _suitability(candidate: Candidate) -> tuple[int, ...]:
    is_named = candidate.path.stem == candidate.template.name
    return candidate.fit > 0, max(candidate.likeness, 0), candidate.fit, is_named


def _may_be_notebook(path: Path) -> bool:
    """Browsers save notebooks as .ipynb.json or .ipynb.txt, and students drop the ending."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".ipynb":
        return True
    with path.open("rb") as file:
        start = file.read(4096)
    return start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and (
        b'"cells"' in start or b'"nbformat"' in start
    )
