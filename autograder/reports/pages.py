"""A student's feedback with their work: as a page, or for an LMS that takes none, as a notebook."""

import json
import re
from functools import cached_property, lru_cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.course.folder import Course
from autograder.intake.attachments import text_of
from autograder.intake.template import Template
from autograder.reports.feedback import Feedback, literal, number
from autograder.reports.rendering import (
    Json,
    render_cell,
    render_markdown,
    render_picture,
    stylesheet,
)
from autograder.reports.work import Work, prompts, read_work

#: Once a page holds this much of a student's work, further pictures are left out.
MAX_WORK_CHARACTERS = 8_000_000
MAX_SHOWN_FILES = 20
MAX_FILE_CHARACTERS = 10_000

#: Most of what one student is told, many are.
_markdown = lru_cache(maxsize=4096)(render_markdown)


def _inline(text: str) -> Markup:
    """Markdown within a line, where "1. The E step" begins no list."""
    paragraph = str(_markdown(re.sub(r"^(\d+)([.)])", r"\1\\\2", text)))
    return Markup(paragraph.strip().removeprefix("<p>").removesuffix("</p>"))


environment = Environment(
    loader=PackageLoader("autograder.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.globals["stylesheet"] = stylesheet
environment.filters |= {
    "points": number,
    "markdown": _markdown,
    "inline": _inline,
    "literal": literal,
}


class Pages:
    """Sets out one assignment's feedback."""

    def __init__(self, course: Course, assignment: str, templates: list[Template]) -> None:
        self.course, self.assignment, self.templates = course, assignment, templates
        self.prompts = {key: _without_title(cells) for key, cells in prompts(templates).items()}

    def page(self, student: str, feedback: Feedback) -> str:
        """One self-contained HTML page."""
        work = self._work(student)
        shown = _Shown(work.folder)
        return environment.get_template("feedback.html").render(
            feedback=feedback,
            prompts=self._rendered_prompts,
            answers={key: shown.cells(cells) for key, cells in work.answers.items()},
            strays=shown.cells(work.strays),
            files={name: shown.file(name) for name in work.attachments[:MAX_SHOWN_FILES]},
        )

    def notebook(self, student: str, feedback: Feedback) -> str:
        """The same as a notebook, which any editor shows without running it."""
        work, cells = self._work(student), [_text(_opening(feedback))]
        for question in feedback.questions:
            cells.append(_text(f"---\n## {question.title}: {question.score}"))
            cells += self.prompts.get(question.key, [])
            if answer := work.answers.get(question.key):
                cells += [_text("**Your answer**"), *answer]
            # Jupyter would drop "<y and y>" as a tag. A space changes nothing in mathematics.
            comments = [re.sub(r"<(?=[a-zA-Z/!?])", "< ", text) for text in question.comments]
            if said := _said(question.remarks, comments):
                cells.append(_text(f"**Feedback**\n\n{said}"))
        cells += [_text(text) for text in _appendices(feedback)]
        if work.strays:
            cells += [_text("## What else you wrote"), *work.strays]
        # With nbgrader's metadata, the file could be taken for the assignment itself.
        cells = [cell | {"metadata": {}, "id": f"cell-{n}"} for n, cell in enumerate(cells)]
        metadata = self.templates[0].metadata
        return json.dumps(
            {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        )

    @cached_property
    def _rendered_prompts(self) -> dict[str, Markup]:
        release = self.course.release(self.assignment)
        return {key: _Shown(release).cells(cells) for key, cells in self.prompts.items()}

    def _work(self, student: str) -> Work:
        folder = self.course.autograded(self.assignment, student)
        release = self.course.release(self.assignment)
        return read_work(folder, self.templates, release, for_student=True)


def as_markdown(feedback: Feedback) -> str:
    """What the student is told, without the prompts and their work."""
    parts = [_opening(feedback)]
    for question in feedback.questions:
        parts += [
            f"## {question.title}: {question.score}",
            _said(question.remarks, question.comments),
        ]
    return "\n\n".join(filter(None, parts + _appendices(feedback)))


class _Shown:
    """Renders work until the page is full."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.parts, self.size = folder, [Markup()], 0

    def cells(self, cells: list[Json]) -> Markup:
        return Markup().join(self._fitting(render_cell(cell, self.folder)) for cell in cells)

    def file(self, name: str) -> Markup:
        """Nothing for a PDF, and for a picture that an answer already shows."""
        content = (self.folder / name).read_bytes()
        if picture := render_picture(content, name):
            address = picture.split('"')[1]
            return Markup() if any(address in p for p in self.parts) else self._fitting(picture)
        text = (text_of(name, content) or "")[:MAX_FILE_CHARACTERS]
        return Markup('<pre class="output">{}</pre>').format(text) if text else Markup()

    def _fitting(self, part: Markup) -> Markup:
        self.size += len(part)
        if self.size > MAX_WORK_CHARACTERS and "<img" in part:
            return Markup('<p class="missing">[Left out here, to keep the page small.]</p>')
        self.parts.append(part)
        return part


def _without_title(cells: list[Json]) -> list[Json]:
    """A prompt's first line is most often the heading, which stands above it already."""
    first, *others = cells
    line, _, rest = first["source"].lstrip().partition("\n")
    is_title = (
        line.startswith("#") and "\n#" not in "".join(f"\n{c['source']}" for c in others) + rest
    )
    cells = [first | {"source": rest}, *others] if is_title else cells
    return [cell for cell in cells if cell["source"].strip()]


def _opening(feedback: Feedback) -> str:
    title = f"# Feedback on {literal(feedback.assignment)}"
    return "\n\n".join(
        [title, literal(feedback.student), f"**{feedback.total}**", *feedback.summary]
    )


def _said(remarks: list[str], comments: list[str]) -> str:
    return "\n\n".join([*remarks, *(f"**Your marker:**\n\n{comment}" for comment in comments)])


def _appendices(feedback: Feedback) -> list[str]:
    return ["\n\n".join([f"## {title}", *parts]) for title, parts in feedback.appendices.items()]


def _text(source: str) -> Json:
    return {"cell_type": "markdown", "source": source}
