"""Reading a notebook from any editor. Only the cells matter, so odd metadata is no fault."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.utils import compute_checksum

from autograder.course.errors import CourseError
from autograder.notebooks.outputs import Outputs, as_text, picture

MAX_BYTES = 50_000_000
MAX_CELLS = 2_000


@dataclass(frozen=True, eq=False)
class Cell:
    """One cell, as far as grading needs it. Raw cells count as text."""

    is_code: bool
    source: str
    id: str = ""
    grade_id: str = ""
    #: Pictures pasted into a text cell, by name.
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    #: The figures that a code cell showed when the student ran it.
    saved_pictures: list[dict[str, str]] = field(default_factory=list)
    #: The student ran it, and it raised no error.
    ran: bool = False
    #: Its metadata calls it an answer cell.
    is_solution: bool = False
    #: Whether the checksum that nbgrader gave it on release still holds. None if it has none.
    fits_checksum: bool | None = None
    #: It is just as some release had it. Only the intake knows, and sets this.
    is_ours: bool = False


def read_cells(path: Path) -> list[Cell]:
    """Return the notebook's cells, or raise `CourseError` with the reason that it has none."""
    name, size = path.name, path.stat().st_size
    if size > MAX_BYTES:
        raise CourseError(
            f"{name} has {size / 1e6:.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. "
            "Clear its outputs and hand it in again."
        )
    return parse_cells(path.read_bytes(), name)


def parse_cells(content: bytes, name: str) -> list[Cell]:
    """Like `read_cells`, for the content of a file that is called `name`."""
    try:
        cells = json.loads(content)["cells"]
        if len(cells) > MAX_CELLS:
            raise CourseError(f"{name} has {len(cells)} cells, and the limit is {MAX_CELLS}.")
        return [_cell(cell) for cell in cells]
    except json.JSONDecodeError as error:
        cause = f"its JSON is cut off or damaged at line {error.lineno}"
    except UnicodeDecodeError as error:
        cause = f"it is not UTF-8 text (byte {error.start})"
    except RecursionError:
        cause = "its JSON is nested too deeply"
    except (KeyError, TypeError, AttributeError, ValueError):
        cause = "it has no list of cells in Jupyter's format 4"
    raise CourseError(f"{name} is not a readable notebook: {cause if content else 'it is empty'}.")


def _cell(cell: dict[str, Any]) -> Cell:
    metadata = _mapping(cell.get("metadata"))
    outputs = Outputs()
    saved = [_mapping(output) for output in cell.get("outputs") or []]
    for output in saved:
        outputs.show(picture(output.get("data")) or None)
    attachments = {as_text(k): picture(v) for k, v in _mapping(cell.get("attachments")).items()}
    source = as_text(cell.get("source")).replace("\r\n", "\n")
    grading = _mapping(metadata.get("nbgrader"))
    return Cell(
        is_code=cell["cell_type"] == "code",
        source=source,
        id=as_text(cell.get("id") or metadata.get("id")),  # Colab keeps the id in the metadata.
        grade_id=as_text(grading.get("grade_id")),
        attachments={name: image for name, image in attachments.items() if image},
        saved_pictures=outputs.pictures,
        ran=bool(cell.get("execution_count")) and not any("ename" in output for output in saved),
        is_solution=bool(grading.get("solution")),
        fits_checksum=_fits_checksum(cell["cell_type"], source, grading),
    )


def _fits_checksum(cell_type: str, source: str, grading: dict[str, Any]) -> bool | None:
    node = {"cell_type": cell_type, "source": source, "metadata": {"nbgrader": grading}}
    try:
        return bool(grading["checksum"] == compute_checksum(nbformat.from_dict(node)))
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError):
        return None


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
