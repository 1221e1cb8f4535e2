"""Where the whole notebook stands: what `summary` shows."""

import hashlib
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from . import unfinished
from .examples import FOLDER, load
from .report import Block, Table, Text, Title, points_of
from .verdict import UNANSWERED, Verdict

#: Lists each notebook's graded cells. No function has this name, so no question's file has.
OUTLINE = "notebook-outline.json"


def text_digest(text: str) -> str:
    """The same for texts that differ only in their spaces."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()


def summarise(namespace: dict[str, Any]) -> list[Block]:
    """Check every answer afresh, and look in the saved notebook for blank written ones."""
    outline = json.loads((FOLDER / OUTLINE).read_text("utf-8"))
    filename, entries = max(
        outline["notebooks"].items(),
        key=lambda item: sum(entry.get("question") in namespace for entry in item[1]),
    )
    path, cells = _saved(filename, namespace)
    rows, known = [], dict[str, Verdict | None]()
    earned = checked = 0.0
    for entry in entries:
        if (name := entry.get("question")) and (question := load(name)).cases:
            verdict, full = question.verdict(namespace, known), question.visible_points
            earned, checked = earned + verdict.points(full), checked + full
            is_blank = verdict.diagnosis == UNANSWERED or not verdict.findings
            state = "passed" if verdict.share == 1 else "blank" if is_blank else "failed"
            rows.append(
                [state, f"`{name}`", points_of(verdict.points(full), full), verdict.diagnosis]
            )
            continue
        state, said = "", "This summary cannot check it. The grader does."
        if "blank" in entry:
            state, said = _written(cells.get(entry["id"]), entry["blank"], outline["stubs"])
        title = f"`{name}`" if name else re.sub(r"\s*\([\d.]+ points?\)$", "", entry["title"])
        rows.append([state, title, f"? of {entry['points']:g}", said])

    states = [row[0] for row in rows]
    undone = [
        f"{count} {what[count > 1]}"
        for count, *what in (
            (states.count("blank"), "answer is blank", "answers are blank"),
            (states.count("failed"), "answer loses points", "answers lose points"),
            (len(unfinished.failed_cells), "cell raised an error", "cells raised an error"),
        )
        if count
    ]
    unread = [entry for entry in entries if "blank" in entry and entry["id"] not in cells]
    if undone:
        heading = Title(f"Not finished: {', '.join(undone)}.", "failed")
    elif unread:
        heading = Title("Ready to hand in, if your written answers are all there.", "passed")
    else:
        heading = Title("Ready to hand in.", "passed")
    total = f"Checked here: {points_of(earned, checked)} points."
    if rest := round(sum(entry["points"] for entry in entries) - checked, 2):
        total += f" The other {rest:g} are given when your work is marked."
    notes = [
        Text(f"The cell `{line}` raised {kind}.") for line, kind in unfinished.failed_cells.values()
    ]
    if path and any("blank" in entry for entry in entries):
        notes.append(Text(f"Written answers are read from `{path.name}`, as you last saved it."))
    return [heading, Text(total), Table(["", "Question", "Points", ""], rows), *notes]


def _written(cell: dict[str, Any] | None, blank: str, stubs: list[str]) -> tuple[str, str]:
    if cell is None:
        return (
            "",
            "Its cell was not found in a saved notebook. See for yourself that it is answered.",
        )
    text = bare = "".join(cell["source"])
    for stub in stubs:
        bare = bare.replace(stub, "")
    if text_digest(text) == blank or not (bare.strip() or cell.get("attachments")):
        return "blank", "This answer is still blank."
    return "passed", "Answered. A person will mark it."


def _saved(filename: str, namespace: dict[str, Any]) -> tuple[Path | None, dict[str, Any]]:
    """The running notebook's file, and its cells by grade id."""
    if "google.colab" in sys.modules:
        return None, {}  # The notebook is in Drive. The file here is the one from the zip.
    told = [namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME")]
    paths = [Path(path) for name in told if name for path in (name, Path(name).name)]
    beside = sorted(FOLDER.parent.glob("*.ipynb"))
    for path in (*paths, FOLDER.parent / filename, *beside[: len(beside) == 1]):
        try:
            cells = json.loads(path.read_bytes())["cells"]
        except (OSError, ValueError, KeyError):
            continue
        ids = (
            cell["metadata"].get("nbgrader", {}).get("grade_id", cell.get("id")) for cell in cells
        )
        return path, dict(zip(ids, cells, strict=True))
    return None, {}
