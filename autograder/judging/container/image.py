"""Finding Docker or Podman, and building the image that holds the libraries."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.judging.blame import PYTHON
from autograder.judging.container.contents import requirements
from autograder.records.fingerprints import digest

INTERPRETER = "/opt/latent/bin/python"
# No answer goes into the image, so it can be kept and shared.
RECIPE = f"""\
FROM %s
COPY requirements.txt /opt/
RUN python3 -m venv /opt/latent
RUN {INTERPRETER} -m pip install --no-cache-dir -r /opt/requirements.txt
"""


def find_engine() -> str:
    """The command of Podman or Docker, if one of them is running. Otherwise it is empty."""
    commands = filter(None, map(shutil.which, ("podman", "docker")))
    return next((command for command in commands if _succeeds(command, "info")), "")


def ensure_image(engine: str, course: Course) -> str:
    """The name of an image with this machine's versions of the libraries. It is built once."""
    recipe = RECIPE % course.config.Latent.get("base_image", f"python:{PYTHON}-slim")
    libraries = requirements(course, course.assignments())
    name = f"localhost/latent-grader:{digest([], recipe, libraries)[:12]}"
    if _succeeds(engine, "image", "inspect", name):
        return name
    print("Building the container's image. This needs a network, once.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as context:
        Path(context, "Dockerfile").write_text(recipe, "utf-8", newline="\n")
        Path(context, "requirements.txt").write_text(libraries, "utf-8", newline="\n")
        build = subprocess.run([engine, "build", "--tag", name, context], capture_output=True)
    if build.returncode:
        log = (build.stdout + build.stderr).decode(errors="replace").splitlines()
        raise CourseError("\n".join(["The container's image could not be built:", *log[-20:]]))
    return name


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
