"""A release writes beside an instructor's files, and never over them."""

import shutil

import pytest

from autograder.course.errors import CourseError
from autograder.course.scaffold import copy_parts
from autograder.release.handout import write_handout
from tests.autograder.classroom import CHECKOUT, new_course


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def course(tmp_path):
    copy_parts(CHECKOUT, tmp_path, ["solutions/gmm"])
    return new_course(tmp_path)


def test_the_packaged_questions_leave_another_notebook_alone(course):
    folder = course.source("gmm")
    text = (course.source("plain") / "plain.ipynb").read_text()
    write(folder / "gmm.ipynb", text.replace("centre", "e_step"))
    own = [write(folder / name, "mine") for name in ("data/two_moons.txt", "selfcheck/plain.py")]
    assert not course.questions("gmm").questions
    write_handout(course, "gmm")
    assert sorted(folder.glob("*/*")) == own
    assert {path.read_text() for path in own} == {"mine"}


@pytest.mark.parametrize("has_record", [True, False])
def test_edited_and_added_files_stay_and_stale_ones_go(course, capsys, has_record):
    folder = course.source("gmm")
    write_handout(course, "gmm")
    own = [write(folder / name, "mine") for name in ("data/two_moons.txt", "selfcheck/notes.json")]
    notebook = folder / "gmm.ipynb"
    notebook.write_text(notebook.read_text().replace('"test_m_step"', '"test_other"'))
    if not has_record:
        shutil.rmtree(course.state)
    write_handout(course, "gmm")
    assert {path.read_text() for path in own} == {"mine"}
    assert "two_moons.txt is not the file that the assignment supplies" in capsys.readouterr().err
    assert not (folder / "selfcheck/m_step.json").exists()


def test_a_file_in_the_self_checks_way_is_named(course):
    own = write(course.source("light") / "selfcheck/__init__.py", "mine")
    with pytest.raises(CourseError, match=r"__init__\.py is not as a release left it"):
        write_handout(course, "light")
    assert list(own.parent.iterdir()) == [own]
    assert own.read_text() == "mine"
