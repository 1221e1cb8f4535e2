"""Merging notebooks by cells: changes to different cells never conflict."""

import json
from difflib import SequenceMatcher
from typing import Any

from autograder.course.material import notebook_bytes
from autograder.course.merging.text import Merged, both_sides, merge_text

Cell = dict[str, Any]
#: Cells in their order. A cell has the same key in each version of the notebook.
Cells = dict[int, Cell]

#: The share of words that two cells must have in common, to count as one cell without a common id.
ALIKE = 0.6
MISSING = object()


def merge_notebooks(base: bytes, yours: bytes, new: bytes) -> Merged:
    """Merge cell by cell. A cell whose text is in conflict stays yours, whole."""
    notebooks = [json.loads(side) for side in (base, yours, new)]
    given = dict(enumerate(notebooks[0].pop("cells")))
    latest = _keyed(notebooks[2].pop("cells"), given)
    own = _keyed(notebooks[1].pop("cells"), given, latest)
    # Outputs follow from all the code above them. They are new unless you changed the code.
    is_your_run = _code(own) != _code(given)

    cells, conflicts = [], []
    for key in _order(given, own, latest):
        cell, clashes = _merge_cell(given.get(key), own.get(key), latest.get(key))
        if cell is None:
            continue
        if cell["cell_type"] == "code":
            is_yours = key in own and is_your_run and _text(cell) == _text(own[key])
            run = own[key] if is_yours or key not in latest else latest[key]
            cell |= {
                "outputs": run.get("outputs", []),
                "execution_count": run.get("execution_count"),
            }
        cells.append(cell)
        name = _grade_id(cell) or cell.get("id", "no id")
        conflicts += [f"Cell {len(cells)} ({name}): ".encode() + clash for clash in clashes]

    minor = max(notebook["nbformat_minor"] for notebook in notebooks)
    # The rest, such as the kernel's name, describes your machine more than our material.
    rest = _merge_values(notebooks[0], notebooks[1], notebooks[2], [], "")
    if minor >= 5:
        _give_unique_ids(cells)
    merged = notebook_bytes(rest | {"cells": cells, "nbformat_minor": minor})
    return Merged(merged, b"\n".join(conflicts) or None)


def _keyed(cells: list[Cell], *versions: Cells) -> Cells:
    """Give each cell the key of its counterpart in `versions`, or a new one."""
    free = {key: cell for version in reversed(versions) for key, cell in version.items()}
    keys: dict[int, int] = {}
    first_new = max(free, default=-1) + 1
    signs = [_grade_id, lambda c: (c.get("id"), _text(c)), _text, lambda c: c.get("id")]
    for sign in signs:
        for place, cell in enumerate(cells):
            if place not in keys and sign(cell):
                for key in sorted(free):
                    if sign(free[key]) == sign(cell):
                        keys[place] = key
                        del free[key]
                        break
    for place, cell in enumerate(cells):
        if place not in keys and free:
            likeness, key = max((_likeness(cell, other), key) for key, other in free.items())
            if likeness >= ALIKE:
                keys[place] = key
                del free[key]
    return {keys.get(place, first_new + place): cell for place, cell in enumerate(cells)}


def _likeness(cell: Cell, other: Cell) -> float:
    if cell["cell_type"] != other["cell_type"] or _grade_id(cell) or _grade_id(other):
        return 0
    return SequenceMatcher(None, _text(cell).split(), _text(other).split()).ratio()


def _order(given: Cells, own: Cells, latest: Cells) -> list[int]:
    """The new order, unless you moved cells. The other side's cells follow those they followed."""
    is_moved = [key for key in own if key in given] != [key for key in given if key in own]
    leading, following = (own, latest) if is_moved else (latest, own)
    order, place = list(leading), 0
    for key in following:
        if key not in leading:
            order.insert(place, key)
        place = order.index(key) + 1
    return order


def _merge_cell(
    base: Cell | None, yours: Cell | None, new: Cell | None
) -> tuple[Cell | None, list[bytes]]:
    if yours is None:
        return (dict(new) if new and not base else None), []
    if new is None:
        if base is None:
            return dict(yours), []
        if _substance(yours) == _substance(base):
            return None, []
        return dict(yours), [b"you changed it, and the new notebook no longer has it.\n"]

    sides = [base or {"source": [], "metadata": {}}, yours, new]
    text = merge_text(*(_text(side).encode() for side in sides))
    if text.conflict:
        return dict(yours), [b"its text\n" + text.conflict]
    clashes: list[bytes] = []
    run = ("source", "outputs", "execution_count")
    given, own, latest = ({k: v for k, v in side.items() if k not in run} for side in sides)
    cell = _merge_values(given, own, latest, clashes, "")
    return cell | {"source": text.content.decode().splitlines(keepends=True)}, clashes


def _merge_values(base: Any, yours: Any, new: Any, clashes: list[bytes], path: str) -> Any:
    """Merge JSON values key by key. Where both changed one, keep yours and add to `clashes`."""
    if yours == base:
        return new
    if new in (base, yours):
        return yours
    if isinstance(yours, dict) and isinstance(new, dict):
        sides = [base if isinstance(base, dict) else {}, yours, new]
        merged = {}
        for key in sorted(yours.keys() | new.keys()):
            given, own, latest = (side.get(key, MISSING) for side in sides)
            merged[key] = _merge_values(given, own, latest, clashes, f"{path} {key}")
        return {key: value for key, value in merged.items() if value is not MISSING}
    if yours == [] and base is MISSING:  # JupyterLab gives empty tags to each cell that it shows.
        return new
    if path != " id":
        shown = (b"" if side is MISSING else json.dumps(side).encode() for side in (yours, new))
        clashes.append(f"its{path}\n".encode() + both_sides(*shown))
    return yours


def _give_unique_ids(cells: list[Cell]) -> None:
    seen = set()
    for place, cell in enumerate(cells):
        if "id" not in cell or cell["id"] in seen:
            cell["id"] = f"{cell.get('id', 'cell')[:50]}-{place}"
        seen.add(cell["id"])


def _text(cell: Cell) -> str:
    return "".join(cell["source"])


def _grade_id(cell: Cell) -> str | None:
    return cell["metadata"].get("nbgrader", {}).get("grade_id")


def _substance(cell: Cell) -> tuple[object, ...]:
    points = cell["metadata"].get("nbgrader", {}).get("points")
    return cell["cell_type"], _text(cell), points, cell.get("attachments") or None


def _code(cells: Cells) -> list[str]:
    return [_text(cell) for cell in cells.values() if cell["cell_type"] == "code"]
