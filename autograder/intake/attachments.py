"""A student's other files, under names and in forms that formgrader can safely serve."""

import hashlib
import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from autograder.course.errors import CourseError
from autograder.intake.entries import is_notebook, list_folder
from autograder.intake.finding import Candidate
from autograder.intake.releases import Releases
from autograder.notebooks.reading import read_cells

#: A browser shows or saves these, and runs nothing in them. Any other file gets a second ending.
HARMLESS = frozenset(
    {
        *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".bmp", ".tif", ".tiff"),
        *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".xlsx", ".ods", ".pptx", ".txt"),
    }
)
#: nbgrader's exchange writes these into a submission, and reads them in `autograded/`.
NBGRADER_FILES = ("timestamp.txt", "submission_secret.txt")
MAX_NAME_BYTES = 200


def find_attachments(
    folder: Path, graded: Sequence[Candidate], releases: Releases
) -> dict[str, bytes]:
    """Every file in `folder` that is the student's and is not graded, by a name that is safe.

    Names start from the notebook's folder, so that its links to pictures go on working.
    """
    home = graded[0].path.parent if graded else folder
    seen = {cell.source for notebook in graded for cell in notebook.cells}
    attachments: dict[str, bytes] = {}
    for path in sorted(folder / entry.path for entry in list_folder(folder)):
        if path in (notebook.path for notebook in graded) or _is_bookkeeping(path, folder):
            continue
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() in releases.files:
            continue
        if is_notebook(path.name):
            content = _as_text(path, seen, releases) if _is_readable(path) else content
        if content.strip():
            name = path.relative_to(home if path.is_relative_to(home) else folder)
            attachments[_safe_name(name, content, attachments)] = content
    return attachments


def text_of(name: str, content: bytes) -> str | None:
    """An attachment's text, or None if it is a picture, a PDF or another file that has none."""
    if not name.lower().endswith(".txt"):
        return None
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def _is_bookkeeping(path: Path, folder: Path) -> bool:
    is_selfcheck = path.parent.name == "selfcheck" and path.suffix in (".py", ".json")
    return is_selfcheck or (path.parent == folder and path.name in NBGRADER_FILES)


def _is_readable(notebook: Path) -> bool:
    try:
        read_cells(notebook)
    except CourseError:
        return False
    return True


def _as_text(notebook: Path, seen: Collection[str], releases: Releases) -> bytes:
    """The cells of a second notebook that are neither ours nor in the one that is graded."""
    texts = [
        cell.source + f"\n[Its pictures are in {notebook.name}.]" * has_pictures
        for cell in read_cells(notebook)
        if (has_pictures := bool(cell.attachments or cell.saved_pictures)) or cell.source.strip()
        if cell.source not in seen and not releases.handed_out(cell)
    ]
    return "\n\n".join(texts).encode()


def _safe_name(path: Path, content: bytes, taken: Collection[str]) -> str:
    *folders, name = (_safe_part(part) for part in path.parts)
    if PurePosixPath(name).suffix.lower() not in HARMLESS:
        is_text = b"\0" not in content[:4096] or content.startswith((b"\xff\xfe", b"\xfe\xff"))
        name += ".txt" if is_text else ".bin"
    # Without dots, no folder has the name of a file.
    folders = [folder.replace(".", "_") for folder in folders]
    used = {other.lower() for other in (*taken, *NBGRADER_FILES)}
    while (whole := "/".join([*folders, name])).lower() in used:
        name = f"_{name}"
    return whole


def _safe_part(name: str) -> str:
    """Jupyter serves no hidden file, and Windows holds no name with one of these signs."""
    name = re.sub(r'^\.|[\x00-\x1f<>:"\\|?*]', "_", name)
    return name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
