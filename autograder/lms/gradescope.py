"""Build the autograder zip that Gradescope takes: two scripts, this package and one assignment."""

import io
import re
import shlex
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import nbformat

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import CONFIG_FILE, PACKAGE, Course
from autograder.intake.entries import list_folder
from autograder.intake.releases import record_path
from autograder.lms.gradescope_results import visibility
from autograder.notebooks.code import parse
from autograder.release.assignment import release
from autograder.topics import library

DISTRIBUTION = "latent-course"
ONLY_FOR_THE_BOOK = ("jupyter-book", "sphinx")

# The package is not installed but lies under /autograder, so the environment that students' code
# reads holds no answers. The two variables move both folders, for a trial on another machine.
PREAMBLE = """\
#!/usr/bin/env bash
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
tools="${AUTOGRADER_TOOLS:-/opt/latent}"
grader() {
    PYTHONPATH="$root/source/packages" LATENT_DATA="$root/source/data" \\
        "$tools/environment/bin/python" -P -m autograder.lms.gradescope_results "$1" "$root" %s
}
"""
SETUP = """\
umask 022
if ! dpkg -s python3-venv libseccomp2 > /dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-venv libseccomp2
fi

# Gradescope's Ubuntu 22.04 has Python 3.10. uv fetches the instructor's version if need be.
python3 -m venv "$tools/uv"
"$tools/uv/bin/pip" install uv
export UV_PYTHON_INSTALL_DIR="$tools/python" UV_NO_CACHE=1
"$tools/uv/bin/uv" venv --python %s "$tools/environment"
"$tools/uv/bin/uv" pip install --python "$tools/environment" --compile-bytecode \\
    --requirement "$root/source/requirements.txt"

grader prepare
"""


def build_gradescope_zip(course: Course, assignment: str) -> Path:
    """Write the zip and return its path. It holds the answers, so it lies with the grades."""
    course.require(assignment)
    visibility(course)
    downloads = course.questions(assignment).downloads
    if missing := library.missing_downloads(downloads):
        raise CourseError(
            f"Gradescope needs {', '.join(missing)} to grade {assignment}. "
            "Download it into the folder that LATENT_DATA names, and build the zip again."
        )
    release(course, assignment)  # A fault in the source is easier to read here than in a build log.

    preamble = PREAMBLE % shlex.quote(assignment)
    texts = {
        "setup.sh": preamble + SETUP % f"{sys.version_info.major}.{sys.version_info.minor}",
        "run_autograder": preamble + "grader grade\n",
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(course, assignment)),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, text in texts.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if text.startswith("#!") else 0o100644) << 16
            archive.writestr(entry, text)
        for package in (PACKAGE, library.FOLDER):
            for file in _files(package):
                # An installed package also carries the book and the other assignments.
                if not file.is_relative_to(package / "material"):
                    archive.write(file, "packages" / file.relative_to(package.parent))
        for file in _course_files(course, assignment, downloads):
            archive.write(file, "course" / file.relative_to(course.root))
        for name in downloads:
            archive.write(str(library.find_download(name)), f"data/{name}", zipfile.ZIP_STORED)
    path = course.root / "grades" / f"{assignment}-gradescope.zip"
    write_atomically(path, content.getvalue())
    return path


def _files(folder: Path) -> list[Path]:
    return [folder / entry.path for entry in list_folder(folder)]


def _course_files(course: Course, assignment: str, downloads: Iterable[str]) -> Iterator[Path]:
    """All that a release is made from, and nothing about any student."""
    source = course.source(assignment)
    yield from course.root.glob(CONFIG_FILE)
    yield from course.root.glob("autotests.yml")  # nbgrader's templates for generated tests.
    yield from source.parent.glob("*.ipynb")  # nbgrader's header and footer.
    yield record_path(course, assignment)  # Students may hand in an earlier release.
    yield from _files(course.root / "questions" / assignment)
    corpora = {source / "data" / name for name in downloads}
    # Unlike a student's, the instructor's links are followed: releasing does so too.
    for path in sorted(source.rglob("*")):
        if path.is_file() and path not in corpora and ".ipynb_checkpoints" not in path.parts:
            yield path


def _requirements(course: Course, assignment: str) -> list[str]:
    """What the grader and the notebooks import, at the versions that the instructor grades with."""
    wanted = {}
    for line in metadata.requires(DISTRIBUTION) or []:
        requirement, _, marker = line.partition(";")
        if "extra" not in marker or re.search("extra == .course.", marker):
            wanted[_canonical(re.split(r"[^\w.-]", requirement)[0])] = requirement.strip()
    providers = metadata.packages_distributions()
    for path in course.source(assignment).glob("*.ipynb"):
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
    return sorted(line for name, line in wanted.items() if not name.startswith(unwanted))


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
