"""What a container needs to grade an assignment. Files are listed by their names inside it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import nbformat

from autograder.course.folder import PACKAGE, Course
from autograder.intake.entries import list_folder
from autograder.intake.releases import record_path
from autograder.notebooks.code import parse
from autograder.topics import library

DISTRIBUTION = "latent-course"
ONLY_FOR_THE_BOOK = ("jupyter-book", "sphinx")


def package_files() -> dict[str, Path]:
    """The grader and the library, without the book and the assignments that the package carries."""
    return {
        f"packages/{package.name}/{entry.path}": package / entry.path
        for package in (PACKAGE, library.FOLDER)
        for entry in list_folder(package)
        if entry.path.parts[0] != "material"
    }


def course_files(course: Course, assignment: str) -> dict[str, Path]:
    """All that a release is made from, and nothing about any student."""
    source, questions = course.source(assignment), course.root / "questions" / assignment
    downloads = course.questions(assignment).downloads
    corpora = {source / "data" / name for name in downloads}
    paths = [
        *course.root.glob("*.py"),  # The settings, and any plugin that they import.
        *course.root.glob("autotests.yml"),  # nbgrader's templates for generated tests.
        *source.parent.glob("*.ipynb"),  # nbgrader's header and footer.
        record_path(course, assignment),  # Students may hand in an earlier release.
        *(questions / entry.path for entry in list_folder(questions)),
        # Unlike a student's, the instructor's links are followed: releasing does so too.
        *(path for path in sorted(source.rglob("*")) if ".ipynb_checkpoints" not in path.parts),
    ]
    files = {
        f"course/{path.relative_to(course.root).as_posix()}": path
        for path in paths
        if path.is_file() and path not in corpora
    }
    return files | {f"data/{n}": path for n in downloads if (path := library.find_download(n))}


def requirements(course: Course, assignments: Iterable[str]) -> str:
    """For pip: what the grader and the notebooks import, at this machine's versions."""
    wanted = {_canonical(name): name for name in course.config.Latent.get("packages", [])}
    for line in metadata.requires(DISTRIBUTION) or []:
        requirement, _, marker = line.partition(";")
        if "extra" not in marker or re.search("extra == .course.", marker):
            wanted[_canonical(re.split(r"[^\w.-]", requirement)[0])] = requirement.strip()
    providers = metadata.packages_distributions()
    for path in (path for name in assignments for path in course.source(name).glob("*.ipynb")):
        cells = [
            cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"
        ]
        for module in (module for cell in cells for module in parse(cell.source).modules):
            for name in providers.get(module.partition(".")[0], []):
                wanted.setdefault(_canonical(name), name)
    for name in wanted:
        # What is only for Linux may not be installed on the instructor's machine.
        with suppress(metadata.PackageNotFoundError):
            wanted[name] = f"{name}=={metadata.version(name).partition('+')[0]}"
    unwanted = (DISTRIBUTION, *ONLY_FOR_THE_BOOK)
    return "".join(
        sorted(f"{line}\n" for name, line in wanted.items() if not name.startswith(unwanted))
    )


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
