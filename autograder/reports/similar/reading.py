"""The documents to compare, and what everyone was given, from a course's folder."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.intake.attachments import text_of
from autograder.intake.template import Template
from autograder.notebooks.reading import read_cells
from autograder.records.results import Result, load_result
from autograder.records.rubric_text import SOLUTION_MARKERS, read_model_answer
from autograder.reports.similar.documents import Document, Piece, Role
from autograder.reports.work import read_work
from autograder.topics import library

#: Of one student's work, only so much is compared. It is about fifty pages.
MAX_CHARACTERS = 200_000
ELSEWHERE = "other cells"
#: The other files that hold writing, by the names that they have in `autograded/`.
WRITING = re.compile(r"(?i)(^[^.]*|\.(md|tex|py|ipynb))\.txt$")
FENCED_CODE = re.compile(r"(?ms)^ *```+ *(?:\{code[\w-]*\}|python)[^\n]*\n(.*?)^ *```")
CELL_OPTIONS = re.compile(r"(?s)\A(?:---\n.*?\n---\n|(?::[^\n]*\n)*)")


def student_work(
    course: Course, assignment: str, templates: Sequence[Template], student: str
) -> Document:
    """What the student wrote, as it was last graded."""
    work = read_work(course.autograded(assignment, student), templates, course.release(assignment))
    cells = [(_place(key, templates), c) for key, cells in work.answers.items() for c in cells]
    cells += [(ELSEWHERE, cell) for cell in (*work.scratch, *work.strays)]
    pieces = [Piece(place, cell["cell_type"] == "code", cell["source"]) for place, cell in cells]
    for name in filter(WRITING.search, work.attachments):
        text = text_of(name, (work.folder / name).read_bytes()) or ""
        if not text.lstrip().startswith("{"):  # A damaged notebook is mostly our own JSON.
            pieces.append(Piece(name, name.lower().endswith(".py.txt"), text))
    result = load_result(course, assignment, student)
    wrong = _wrong_results(result, templates)
    return Document(student, Role.STUDENT, _limited(pieces), wrong, result.name)


def earlier_work(folder: Path, assignment: str, templates: Sequence[Template]) -> list[Document]:
    """The notebooks that were handed in, which any release can read. Nothing there is changed."""
    term, documents = Course(folder), []
    ours = {slot.released for template in templates for slot in template.slots}
    for student in term.submitters(assignment):
        notebooks = sorted((term.submitted / student / assignment).rglob("[!.]*.ipynb"))
        pieces = [piece for path in notebooks for piece in _cells(path) if piece.text not in ours]
        result = load_result(term, assignment, student)
        wrong, label = _wrong_results(result, templates), f"{folder.name}/{student}"
        documents.append(Document(label, Role.EARLIER, _limited(pieces), wrong, result.name))
    return documents


def model_answers(templates: Sequence[Template]) -> Document:
    """With their rubrics."""
    slots = [slot for template in templates for slot in template.slots if slot.is_answer]
    pieces = [Piece(s.grade_id, s.is_code, SOLUTION_MARKERS.sub("", s.model)) for s in slots]
    return Document("(model answers)", Role.MODEL, pieces)


def rubrics(templates: Sequence[Template]) -> Iterator[Piece]:
    """The rubrics alone."""
    for slot in (slot for template in templates for slot in template.slots):
        if slot.is_answer and slot.is_marked_by_hand:
            model = read_model_answer(slot.model, slot.points, slot.is_code)
            for text in (*(item.text for item in model.items), model.guidance):
                yield Piece(slot.grade_id, False, text)


def library_source() -> Document:
    """A piece for each definition."""
    pieces = []
    for path in sorted(library.FOLDER.rglob("*.py")):
        place = path.relative_to(library.FOLDER.parent).as_posix()
        lines = path.read_text("utf-8").split("\n")
        for node in ast.parse("\n".join(lines)).body:
            pieces.append(Piece(place, True, "\n".join(lines[node.lineno - 1 : node.end_lineno])))
    return Document("(library)", Role.LIBRARY, pieces)


def supplied(course: Course, assignment: str) -> Iterator[list[Piece]]:
    """Each file of the release and of the book, and each of the book's cells as if pasted alone."""
    for folder in (course.release(assignment), course.root / "book"):
        for path in sorted(folder.rglob("[!.]*")):
            if path.suffix == ".ipynb":
                yield _cells(path)
            elif path.suffix in (".md", ".py") and path.parent.name != "selfcheck":
                text = path.read_text("utf-8-sig", errors="replace")
                blocks = [CELL_OPTIONS.sub("", block) for block in FENCED_CODE.findall(text)]
                cells = [Piece("", True, block) for block in blocks]
                yield [Piece("", path.suffix == ".py", text), *cells]
                yield from ([cell] for cell in cells)


def _cells(notebook: Path) -> list[Piece]:
    with suppress(CourseError):  # It was reported when it was graded.
        return [Piece(c.grade_id or ELSEWHERE, c.is_code, c.source) for c in read_cells(notebook)]
    return []


def _wrong_results(result: Result, templates: Sequence[Template]) -> dict[str, str]:
    marks = result.marks.items()
    return {_place(key, templates): mark.wrong_result for key, mark in marks if mark.wrong_result}


def _place(key: str, templates: Sequence[Template]) -> str:
    notebook, _, cell = key.partition("/")
    return f"{notebook}/" * (len(templates) > 1) + cell.removeprefix("test_")


def _limited(pieces: list[Piece]) -> list[Piece]:
    """One huge cell does not keep the others from being compared."""
    room, kept = MAX_CHARACTERS, set()
    for piece in sorted(pieces, key=lambda piece: len(piece.text)):
        if (room := room - len(piece.text)) >= 0:
            kept.add(piece)
    return [piece for piece in pieces if piece in kept]
