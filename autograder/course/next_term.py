"""Starting a course from last term's: its material and settings, and nothing of its students."""

import ast
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from autograder.course.errors import CourseError
from autograder.course.folder import CONFIG_FILE, EARLIER_FILE, Course
from autograder.course.material import GITIGNORE, PARTS, RECORD, SCRATCH, files_of
from autograder.course.scaffold import require_room

# Only what is known to be material is carried: any other file may be a list of students.
CARRIED = (*PARTS, "questions", "autotests.yml", RECORD, ".latent/handouts")
#: Settings that name students or dates, or that would lead back to last term's records.
TERM_SETTINGS = re.compile(
    r".*\.(db_(url|students|assignments)|student_id\w*|CourseDirectory\.root|\w*due_?dates?)"
)
RECORD_FOLDERS = ("submitted", "autograded", "feedback", "release")
GENERATED = {"_build", "_demo", "dist", "grades", "backups", EARLIER_FILE, *SCRATCH}


class Carried(NamedTuple):
    """What the instructor should know of a new term's folder."""

    dropped_settings: list[str]
    #: Files and folders of the instructor's own, which may or may not be material.
    left_behind: list[str]


def write_next_term(folder: Path, last_term: Path) -> Carried:
    """Write a course into `folder` that has the material of the course in `last_term`."""
    if not (last_term / CONFIG_FILE).is_file():
        raise CourseError(f"{last_term} is not a course: it has no {CONFIG_FILE}.")
    last = Course(last_term.resolve())
    parts = _material_parts(last)
    require_room(folder, [*parts, EARLIER_FILE, "submitted", "gradebook.db", ".latent"])
    settings, dropped = _without_term_settings(last)

    files = [name for part in parts if part != CONFIG_FILE for name in files_of(last.root, part)]
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(last.root / name, folder / name)
    _write_gitignore(folder, last.root)
    paths = [_way_to(earlier, folder.resolve()) for earlier in (last.root, *last.earlier)]
    heading = "# The folders of earlier terms, oldest last. `latent similar` looks back at them."
    (folder / EARLIER_FILE).write_text("\n".join([heading, *paths, ""]), "utf-8")
    # Last, since a folder is a course once it has this file.
    (folder / CONFIG_FILE).write_text(settings, "utf-8")

    known = {*parts, *GENERATED, *(path.name for path in _record_folders(last).values())}
    others = (path for path in last.root.glob("[!.]*") if path != folder.resolve())
    names = (path.name for path in others if not path.name.startswith("gradebook.db"))
    return Carried(dropped, sorted(set(names) - known))


def _material_parts(course: Course) -> list[str]:
    sources = course.source(".").resolve()
    renamed = [sources.relative_to(course.root)] if course.root in sources.parents else []
    # The settings may import a plugin that lies beside them, such as a rule for late work.
    statements = ast.unparse(ast.parse((course.root / CONFIG_FILE).read_bytes()))
    words = set(re.findall(r"\w+", statements))
    plugins = [Path(path.name) for path in course.root.glob("*.py") if path.stem in words]
    return list(dict.fromkeys([*CARRIED, *(path.as_posix() for path in renamed + plugins)]))


def _record_folders(course: Course) -> dict[str, Path]:
    settings = [f"{name}_directory" for name in RECORD_FOLDERS]
    return {setting: Path(getattr(course.directory, setting)) for setting in settings}


def _without_term_settings(course: Course) -> tuple[str, list[str]]:
    """The text of the course's settings without those of its term, and their names."""
    shared = {
        setting
        for setting, path in _record_folders(course).items()
        if path.is_absolute() or ".." in path.parts
    }
    text = (course.root / CONFIG_FILE).read_text("utf-8-sig")
    lines, dropped = text.split("\n"), []
    for statement in ast.walk(ast.parse(text)):
        if not isinstance(statement, ast.Assign | ast.AugAssign):
            continue
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        if isinstance(target, ast.Attribute) and (
            TERM_SETTINGS.fullmatch(ast.unparse(target)) or target.attr in shared
        ):
            dropped.append(ast.unparse(target))
            first, last = statement.lineno - 1, statement.end_lineno or statement.lineno
            before = lines[first].encode()[: statement.col_offset].decode()
            after = lines[last - 1].encode()[statement.end_col_offset :].decode()
            # The remark behind such a line may name the student, too.
            rest = after if after.lstrip().startswith(";") else ""
            stand_in = f"{before}pass{rest}  " if before or rest else ""
            note = f"{stand_in}# {dropped[-1]} is not carried over from term to term."
            lines[first:last] = [note] + [""] * (last - first - 1)
    return "\n".join(lines), dropped


def _write_gitignore(folder: Path, last_term: Path) -> None:
    own = last_term / ".gitignore"
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_bytes(
            own.read_bytes() if own.exists() else GITIGNORE.encode()
        )


def _way_to(earlier: Path, root: Path) -> str:
    """Relative where the two are neighbours, so that they can be moved together."""
    is_near = earlier.is_relative_to(root.parent)
    return Path(os.path.relpath(earlier, root) if is_near else earlier).as_posix()
