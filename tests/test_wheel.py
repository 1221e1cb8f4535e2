"""The built package, away from the checkout."""

import email
import os
import subprocess
import sys
import zipfile

import pytest

from autograder.course.folder import Course
from tests.autograder.classroom import CHECKOUT, hand_in, table


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment") / "site-packages"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder.parent]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    zipfile.ZipFile(next(folder.parent.glob("*.whl"))).extractall(folder)
    return folder


def test_it_holds_two_packages_and_nothing_generated(packages):
    assert {path.name for path in packages.glob("*") if "dist-info" not in path.name} == {
        "latent",
        "autograder",
    }
    assert {path.suffix for path in packages.glob("autograder/material/solutions/*/*")} == {
        ".ipynb"
    }


def test_the_library_alone_brings_no_jupyter(packages):
    metadata = email.message_from_string(next(packages.glob("*/METADATA")).read_text())
    always = [line for line in metadata.get_all("Requires-Dist") if "extra ==" not in line]
    assert any(line.startswith("numpy") for line in always)
    assert not [
        line for line in always if line.startswith(("jupyter", "nb", "ipy", "sphinx", "pyspark"))
    ]


def test_a_course_made_from_it_grades_and_keeps_its_answers(packages, tmp_path):
    def latent(*arguments):
        command = [sys.executable, "-c", "from autograder.cli import main; main()", *arguments]
        subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(packages)}, check=True
        )

    latent("init", ".")
    latent("release", "gmm")
    course = Course(tmp_path)
    blank = (course.release("gmm") / "gmm.ipynb").read_text()
    right = "return np.logaddexp.reduce(log_values, axis)"
    secrets = {
        "material": "autograder/material/solutions/gmm/gmm.ipynb",
        "topics": "autograder/topics/gmm/__init__.py",
        "library": "latent/logspace.py",
    }
    assert all((packages / path).is_file() for path in secrets.values())
    answers = {
        "own": right,
        "imports": "import latent.logspace as m; return m.log_sum_exp(log_values, axis)",
        **{name: f"open('{packages / path}').read(); {right}" for name, path in secrets.items()},
    }
    for student, answer in answers.items():
        work = blank.replace('    raise NotImplementedError()"', f'    {answer}"', 1)
        assert work != blank
        hand_in(course, "gmm", student, {"gmm.ipynb": work})
    latent("grade", "gmm")
    scores = {student: row["test_log_sum_exp"] for student, row in table(course, "gmm").items()}
    assert float(scores.pop("own")) > 0
    assert set(scores.values()) == {"0"}
