"""The notebook that formgrader shows: the student's work, its outputs, and the rubrics."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from autograder.execution.notebook import FATAL, CellRun
from autograder.intake.template import Slot
from autograder.judging.notebook import Scored
from autograder.notebooks.reading import Cell
from autograder.records.results import Mark

Json = dict[str, Any]

IMAGE_TAG = re.compile(
    r"""<img\b[^<>]{0,500}?\bsrc=["']([^"'<>]+)["'][^<>]{0,500}>""", re.IGNORECASE
)
# Any tag but the few that students use for layout, and those only without attributes.
OTHER_TAG = re.compile(r"<(?!/?(?:br|b|i|u|em|strong|sub|sup|p)\s?/?>)(?=[a-zA-Z/!?])")
SOLUTION_MARKERS = re.compile(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?")


def autograded_notebook(scored: Scored, notes: list[str], attachments: Iterable[str]) -> bytes:
    """`notes` and links to the attachments go at the top, for the marker."""
    items = [_escaped(note) for note in notes]
    items += [
        f"Attached: [{_escaped(name)}](./{quote(name, errors='replace')})" for name in attachments
    ]
    cells = [_text("**For the marker**\n\n" + "".join(f"- {i}\n" for i in items))] if items else []

    for index, (cell, slot) in enumerate(scored.rebuilt.cells):
        cells.append(_cell(cell, slot))
        if slot and slot.is_test:
            cells[-1]["outputs"] = _outcome(scored.marks[slot.grade_id], slot)
        elif index in scored.runs:
            cells[-1]["outputs"] = _outputs(cell, scored.runs[index])
        if slot and slot.is_answer and slot.is_marked_by_hand:
            model = SOLUTION_MARKERS.sub("", slot.model)
            shown = f"```python\n{model}\n```" if slot.is_code else model
            quoted = "".join(f"> {line}\n" for line in shown.split("\n"))
            cells.append(_text(f"> **For the marker: model answer**\n>\n{quoted}"))

    taken = {cell.get("id") for cell in cells}
    free = (name for index in range(2 * len(cells)) if (name := f"added-{index}") not in taken)
    for node in cells:
        node.setdefault("id", next(free))
    metadata = scored.rebuilt.template.metadata
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def _text(source: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _cell(cell: Cell, slot: Slot | None) -> Json:
    if slot and not slot.is_code and cell.source == slot.cell.source:
        return dict(slot.cell)
    if cell.is_code:
        node = _text(cell.source)
        node.update(cell_type="code", execution_count=None, outputs=[])
    else:
        node = _text(_without_html(cell.source)) | {"attachments": cell.attachments}
    return node | {key: slot.cell[key] for key in ("id", "metadata") if slot and key in slot.cell}


def _without_html(markdown: str) -> str:
    """A space after `<` turns a tag into text, and changes nothing in mathematics."""
    markdown = IMAGE_TAG.sub(lambda tag: f"![]({quote(tag[1], safe='/:;,=+%')})", markdown)
    return OTHER_TAG.sub("< ", markdown)


def _escaped(text: str) -> str:
    return re.sub(r"[^\w .,:()-]|_", lambda m: f"&#{ord(m[0])};", " ".join(text.split()))


def _outputs(cell: Cell, run: CellRun) -> list[Json]:
    items = list(run.outputs.items)
    if cell.saved_pictures and (run.failures or not run.outputs.pictures):
        items += ["The student's own run of this cell showed:\n", *cell.saved_pictures]
    errors = [_error(f.error, f"{f.traceback}\n{FATAL.get(f.error, '')}") for f in run.failures[:3]]
    return [_output(item) for item in items] + errors


def _outcome(mark: Mark, slot: Slot) -> list[Json]:
    """Outputs from which nbgrader reads the same score. To nbgrader, none would mean full marks."""
    report = "\n".join(filter(None, [mark.diagnosis, *mark.failed, mark.traceback]))
    if not mark.points and mark.points != slot.points:
        return [_error("NotGraded" if mark.points is None else "Failed", report)]
    points = {"data": {"text/plain": str(mark.points)}, "metadata": {}, "execution_count": None}
    return [_output(report or "Passed."), {"output_type": "execute_result", **points}]


def _output(item: str | dict[str, str]) -> Json:
    if isinstance(item, str):
        return {"output_type": "stream", "name": "stdout", "text": item}
    return {"output_type": "display_data", "data": item, "metadata": {}}


def _error(name: str, text: str) -> Json:
    return {"output_type": "error", "ename": name, "evalue": "", "traceback": [text.strip()]}
