"""Writing a new course folder from the material that comes with the package."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.material import (
    PARTS,
    installed_material,
    record_material,
)


def write_course(folder: Path) -> None:
    """Write the package's material into `folder`, with a record of it."""
    require_room(folder, PARTS)
    files = installed_material()
    for name, content in files.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    record_material(folder, files)


def require_room(folder: Path, parts: Sequence[str]) -> None:
    """Refuse a folder in which one of `parts` would be overwritten."""
    if taken := [part for part in parts if (folder / part).exists()]:
        raise CourseError(f"{folder} already has {', '.join(taken)}. Choose a folder without them.")


def copy_parts(origin: Path, folder: Path, parts: Sequence[str]) -> None:
    """Copy files and folders of a course, without what releasing writes into them."""
    generated = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "selfcheck", "data")
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if (origin / part).is_dir():
            shutil.copytree(origin / part, folder / part, ignore=generated)
        else:
            shutil.copyfile(origin / part, folder / part)
