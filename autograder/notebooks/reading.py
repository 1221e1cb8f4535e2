"""Reading a notebook from any editor. Only the cells matter, so odd metadata is no fault."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.course.errors import CourseError
from autograder.notebooks.outputs import Outputs, as_text, picture

MAX_BYTES = 50_000_000
MAX_CELLS = 2_000


@dataclass(frozen=True, eq=False)
class Cell:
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


def read_cells(path: Path) -> list[Cell]:
    """Return the notebook's cells, or raise `CourseError` with the reason that it has none."""
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise CourseError(
            f"{path.name} has {size / 1e6:.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. "
            "Clear its outputs and hand it in again."
        )
    try:
        cells = json.loads(path.read_bytes())["cells"]
        if len(cells) > MAX_CELLS:
            raise CourseError(f"{path.name} has {len(cells)} cells, and the limit is {MAX_CELLS}.")
        return [_cell(cell) for cell in cells]
    except json.JSONDecodeError as error:
        cause = f"its JSON is cut off or damaged at line {error.lineno}" if size else "it is empty"
    except UnicodeDecodeError as error:
        cause = f"it is not UTF-8 text (byte {error.start})"
    except RecursionError:
        cause = "its JSON is nested too deeply"
    except (KeyError, TypeError, AttributeError, ValueError):
        cause = "it has no list of cells in Jupyter's format 4"
    raise CourseError(f"{path.name} is not a readable notebook: {cause}.")


def _cell(cell: dict[str, Any]) -> Cell:
    metadata = _mapping(cell.get("metadata"))
    outputs = Outputs()
    saved = [_mapping(output) for output in cell.get("outputs") or []]
    for output in saved:
        outputs.show(picture(output.get("data")) or None)
    attachments = {as_text(k): picture(v) for k, v in _mapping(cell.get("attachments")).items()}
    return Cell(
        is_code=cell["cell_type"] == "code",
        source=as_text(cell.get("source")).replace("\r\n", "\n"),
        id=as_text(cell.get("id") or metadata.get("id")),  # Colab keeps the id in the metadata.
        grade_id=as_text(_mapping(metadata.get("nbgrader")).get("grade_id")),
        attachments={name: image for name, image in attachments.items() if image},
        saved_pictures=outputs.pictures,
        ran=bool(cell.get("execution_count")) and not any("ename" in output for output in saved),
    )


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
