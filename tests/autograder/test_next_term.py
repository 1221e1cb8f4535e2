"""`latent init NEXT --from COURSE`."""

import shutil
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from autograder.cli import main
from autograder.course.about import About
from autograder.course.folder import Course
from autograder.course.scaffold import write_course
from autograder.records.gradebook import open_gradebook

SETTINGS = """
import late_rule
c.Execute.timeout = 45
c.Exchange.root = "exchange"
c.CourseDirectory.student_id_exclude = (
    "lovelace"
)  # lovelace has left
if True:
    c.CourseDirectory.db_url = "sqlite:///{last}/marks.db"
c.CourseDirectory.submitted_directory = "{last}/inbox"; c.Latent.megabytes = 900
"""


def init(folder, last):
    return CliRunner().invoke(main, ["init", str(folder), "--from", str(last)])


def files(root):
    return {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@pytest.fixture
def last(tmp_path):
    write_course(tmp_path / "2026")
    return tmp_path / "2026"


def test_material_and_settings_are_carried_and_nothing_of_the_students(last, tmp_path, monkeypatch):
    own = ["book/own/data/table.csv", "solutions/own/data/x.csv", "questions/own/__init__.py"]
    theirs = ["inbox/ada/gmm/gmm.ipynb", "grades/gmm.csv", "backups/gradebook-1.db", "roster.csv"]
    theirs += ["marks.db", ".latent/markers.json", "feedback/ada/gmm.html", "email_the_class.py"]
    for name in [*own, "late_rule.py"]:
        (last / name).parent.mkdir(parents=True, exist_ok=True)
        (last / name).write_text("MINE = 1")
    expected = files(last)
    for name in theirs:
        (last / name).parent.mkdir(parents=True, exist_ok=True)
        (last / name).write_text("lovelace")
    with (last / "nbgrader_config.py").open("a") as settings:
        settings.write(SETTINGS.format(last=last.as_posix()))
    monkeypatch.syspath_prepend(last)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    before = files(last)

    result = init(tmp_path / "2027", last)
    assert result.exit_code == 0, result.output
    assert "(3):\n  email_the_class.py\n  marks.db\n  roster.csv\n" in result.output
    assert "c.CourseDirectory.db_url" in result.output
    assert files(last) == before
    carried = files(tmp_path / "2027")
    assert not [name for name, content in carried.items() if b"lovelace" in content]
    del carried["nbgrader_config.py"], expected["nbgrader_config.py"], carried["earlier-terms.txt"]
    assert carried == expected
    course = Course(tmp_path / "2027")
    assert (course.config.Execute.timeout, course.config.Latent.megabytes) == (45, 900)
    assert course.config.Exchange.root == "exchange"
    assert (course.gradebook.parent, course.submitted.parent) == (course.root, course.root)


def test_a_graded_course_of_an_earlier_release_starts_empty(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("course_of_0.2.0.zip")).extractall(tmp_path / "old")
    last = Course(next(tmp_path.rglob("nbgrader_config.py")).parent)
    with open_gradebook(last) as gradebook:
        assert gradebook.students
        gradebook.update_or_create_assignment(last.assignments()[0], duedate="2026-02-01 12:00")

    assert init(tmp_path / "new", last.root).exit_code == 0
    monkeypatch.chdir(tmp_path / "new")
    assert CliRunner().invoke(main, ["release"]).exit_code == 0
    with open_gradebook(Course(tmp_path / "new")) as gradebook:
        assert not gradebook.students
        assert {a.name: a.duedate for a in gradebook.assignments} == dict.fromkeys(
            last.assignments()
        )


def test_earlier_terms_are_found_after_they_move_together(last, tmp_path):
    init(tmp_path / "all/2027", last)
    init(tmp_path / "all/2028", tmp_path / "all/2027")
    shutil.move(tmp_path / "all", tmp_path / "moved")
    assert Course(tmp_path / "moved/2028").earlier == [tmp_path / "moved/2027", last]
    assert Course(last).earlier == []


def test_nothing_is_overwritten_and_only_a_course_is_carried(last, tmp_path):
    assert "already has nbgrader_config.py" in init(last, last).output
    assert "is not a course" in init(tmp_path / "new", tmp_path).output
    assert not (tmp_path / "new").exists()


def test_the_course_is_named_in_one_place(last):
    text = (
        "title: Stats\nauthor: [A. One, B. Two]\nterm: 2027\nhtml:\n  baseurl: https://example.org"
    )
    (last / "_config.yml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Course(last).about == About("Stats", "A. One, B. Two", "2027", "https://example.org")
