"""Build the autograder zip that Gradescope takes: two scripts, this package and one assignment."""

import io
import shlex
import sys
import zipfile
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.judging.container.contents import course_files, package_files, requirements
from autograder.lms.gradescope_results import visibility
from autograder.release.assignment import release
from autograder.topics import library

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
        "requirements.txt": requirements(course, [assignment]),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, text in texts.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if text.startswith("#!") else 0o100644) << 16
            archive.writestr(entry, text)
        for name, file in (package_files() | course_files(course, assignment)).items():
            archive.write(file, name)
    path = course.root / "grades" / f"{assignment}-gradescope.zip"
    write_atomically(path, content.getvalue())
    return path
