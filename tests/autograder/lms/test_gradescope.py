"""Gradescope's folders are laid out here, with this environment in place of the one it installs."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import nbformat
import pytest

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.execution.confinement import obstacle
from autograder.judging.container import inside
from autograder.judging.submission import Graded
from autograder.lms import gradescope_results
from autograder.lms.gradescope import build_gradescope_zip

pytestmark = pytest.mark.skipif(bool(obstacle()), reason="needs Linux with Landlock")
LIGHT = Path(__file__).parents[1] / "light"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = shutil.copytree(LIGHT, tmp_path_factory.mktemp("gradescope") / "course")
    shutil.copy(Path(__file__).parents[3] / "nbgrader_config.py", root)
    (root / "submitted/ada/light").mkdir(parents=True)
    (root / "submitted/ada/light/light.ipynb").write_text("{}")
    return Course(root)


@pytest.fixture(scope="module")
def archive(course):
    return build_gradescope_zip(course, "light")


@pytest.fixture(scope="module")
def root(archive):
    # As open to every user as /autograder is, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as container:
        Path(container).chmod(0o755)
        root = Path(container, "autograder")
        shutil.unpack_archive(archive, root / "source")
        shutil.copy(root / "source/run_autograder", root)
        (root / "results").mkdir()
        (root.parent / "environment").symlink_to(sys.prefix)
        assert gradescope_results.main("prepare", root, "light") == 0
        yield root


def notebook(course, **answers):
    model = nbformat.read(course.source("light") / "light.ipynb", as_version=4)
    for cell in model.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    return nbformat.writes(model)


def submit(root, text):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    (root / "submission" / "my work.ipynb").write_text(text)


def read_results(root):
    return json.loads((root / "results/results.json").read_text())


def test_the_zip_holds_the_package_and_one_assignment(archive):
    with zipfile.ZipFile(archive) as zipped:
        names = set(zipped.namelist())
        requirements = zipped.read("requirements.txt").decode()
        for script in ("setup.sh", "run_autograder"):
            assert zipped.getinfo(script).external_attr >> 16 & 0o111
            subprocess.run(["bash", "-n"], input=zipped.read(script), check=True)
    assert {"packages/latent/__init__.py", "packages/autograder/cli.py"} <= names
    assert {Path(name).parts[1:3] for name in names if name.startswith("course/")} == {
        (".latent", "released"),
        ("nbgrader_config.py",),
        ("questions", "light"),
        ("solutions", "light"),
    }
    assert f"numpy=={version('numpy')}\n" in requirements
    assert "nbgrader==" in requirements
    assert not any(name in requirements for name in ("latent", "jupyter-book", "pyspark"))


# A right answer, as long as nothing here is allowed.
GUARDED = """
import socket
def centre(X):
    for attempt in (
        lambda: open("{root}/source/course/solutions/light/light.ipynb"),
        lambda: open("{root}/source/packages/latent/__init__.py"),
        lambda: open("{root}/results/results.json", "w"),
        socket.socket,
    ):
        try:
            attempt()
            return None
        except PermissionError:
            pass
    with open(__import__("os").path.abspath("notes.txt"), "w"):
        return X - X.mean(axis=0)
"""


@pytest.mark.parametrize("has_landlock", [True, False])
def test_run_autograder_scores_confined_work(course, root, has_landlock):
    stand_in = root / "source/packages/landlockpy.py"
    if not has_landlock:
        stand_in.write_text("def abi_version():\n    return 0\n")
    wrong = "def shares(X):\n    return X"
    submit(root, notebook(course, centre=GUARDED.format(root=root), shares=wrong))
    places = {"AUTOGRADER_ROOT": str(root), "AUTOGRADER_TOOLS": str(root.parent)}
    run = subprocess.run(
        ["bash", "run_autograder"],
        cwd=root,
        env=os.environ | places,
        capture_output=True,
        text=True,
    )
    stand_in.unlink(missing_ok=True)
    results = read_results(root)
    if not has_landlock and os.geteuid() != 0:
        assert "cannot be confined" in run.stderr
        assert "score" not in results
        return
    assert run.returncode == 0, run.stderr
    assert results["score"] == 6
    assert [(test["name"], test["score"], test["max_score"]) for test in results["tests"]] == [
        ("test_centre", 3, 3),
        ("test_log_total", 3, 3),
        ("test_shares", 0, 4),
    ]
    assert results["tests"][2]["output"]


def test_an_unreadable_notebook_gets_no_score(course, root, capsys):
    submit(root, notebook(course)[:200])
    assert gradescope_results.main("grade", root, "light") == 1
    results = read_results(root)
    assert not {"score", "tests"} & results.keys()
    assert "my work.ipynb" in results["output"]
    assert "Needs a person" in capsys.readouterr().out


def test_one_question_that_is_not_graded_fails_the_run(course, root):
    submit(root, notebook(course, centre=""))
    (root / "submission" / "mine.py").write_text("def centre(X): return X - X.mean(0)")
    assert gradescope_results.main("grade", root, "light") == 1
    results = read_results(root)
    # Gradescope's specification requires one of the two.
    assert not {"score", "tests"} & results.keys()
    assert "test_centre: The answer cell is blank" in results["output"]


def test_the_graders_own_failure_gets_no_score(root, monkeypatch):
    monkeypatch.setattr(inside, "obstacle", lambda: "no Landlock")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert gradescope_results.main("grade", root, "light") == 1
    assert "score" not in read_results(root)
    assert "no fault of yours" in read_results(root)["output"]


def test_visibility_is_the_courses_choice(tmp_path):
    config = tmp_path / "nbgrader_config.py"
    config.write_text("c.Latent.gradescope_visibility = 'after_published'")
    shown = gradescope_results.visibility(Course(tmp_path))
    assert gradescope_results.results(Graded(), shown)["visibility"] == "after_published"
    config.write_text("c.Latent.gradescope_visibility = 'later'")
    with pytest.raises(CourseError, match="after_due_date"):
        gradescope_results.visibility(Course(tmp_path))
