"""Writing a new course folder from the material that comes with the package."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import autograder
from autograder.course.errors import CourseError

PARTS = ("nbgrader_config.py", "_config.yml", "_toc.yml", "book", "solutions")
GITIGNORE = """\
# Generated
_build/
_demo/
dist/
__pycache__/
.ipynb_checkpoints/
/solutions/*/selfcheck/
/assignments/

# Students' work and grades
/submitted/
/autograded/
/feedback/
/grades/
/backups/
/gradebook.db*
/.latent/
"""


def material() -> Path:
    """A wheel has the material inside this package, and a checkout beside it."""
    package = Path(autograder.__file__).parent
    return package / "material" if (package / "material").is_dir() else package.parent


def write_course(folder: Path) -> None:
    if taken := [part for part in PARTS if (folder / part).exists()]:
        raise CourseError(f"{folder} already has {', '.join(taken)}. Choose a folder without them.")
    copy_parts(material(), folder, PARTS)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(GITIGNORE)


def copy_parts(origin: Path, folder: Path, parts: Sequence[str]) -> None:
    """Copy files and folders of a course, without what releasing writes into them."""
    generated = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "selfcheck", "data")
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if (origin / part).is_dir():
            shutil.copytree(origin / part, folder / part, ignore=generated)
        else:
            shutil.copyfile(origin / part, folder / part)
