"""Nothing that students get holds a solution or a hidden test, whatever the file is called."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import zipfile

import nbformat
import pytest
from matplotlib.figure import Figure
from nbconvert import HTMLExporter, MarkdownExporter, PythonExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.release import leaks
from autograder.release.assignment import release
from autograder.release.leaks import Secrets
from autograder.release.site import build_checked_book
from tests.autograder.classroom import Work, grade, new_course, run

SOLUTION = "def centre(X):\n    return X - np.mean(X, axis=0)\n"
LONG = "top = X.max(axis=1)\n" + "".join(f"term_number_{n} = top * {n}\n" for n in range(9))


@pytest.fixture
def course(tmp_path):
    return new_course(tmp_path, "plain")


def source_path(course):
    return course.source("plain") / "plain.ipynb"


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def tarred(content):
    file, member = io.BytesIO(), tarfile.TarInfo("a")
    member.size = len(content)
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def printed(text):
    figure, file = Figure(), io.BytesIO()
    figure.text(0, 0, text)
    figure.savefig(file, format="pdf")
    return file.getvalue()


def exported(exporter, text):
    return exporter.from_notebook_node(nbformat.reads(text, 4))[0].encode()


def swap_file(text):
    return b"b0VIM 9.1\0" + "\0".join(reversed(text.splitlines())).encode()


FORMS = {
    "backup": lambda text: text.encode(),
    "cut_off": lambda text: text.encode()[:-300],
    "script": lambda text: exported(PythonExporter(), text),
    "markdown": lambda text: exported(MarkdownExporter(), text),
    "page": lambda text: exported(HTMLExporter(template_name="basic"), text),
    "swap": swap_file,
    "utf_16": lambda text: text.encode("utf-16"),
    "utf_32": lambda _: SOLUTION.encode("utf-32-be"),
    "latin_1": lambda _: f"# é\r\n{SOLUTION}".encode("latin-1"),
    "zip_in_zip": lambda text: zipped("a", zipped("b", text)),
    "tar": lambda text: tarred(text.encode()),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode(), 1),
    "xz": lambda text: lzma.compress(text.encode()),
    "word": lambda _: zipped("document.xml", SOLUTION.replace("np", "<w:t>np</w:t>")),
    "pdf": lambda _: printed(SOLUTION),
    "commented_out": lambda _: b"#  return X-np.mean(X,\n#  axis = 0)",
    "one_hidden_line": lambda text: re.search(r"assert np.allclose\(centre.*", text)[0].encode(),
    "answer_without_rubric": lambda _: b"The *largest* term becomes\nexactly 1.",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_is_found_without_its_markers_in_any_form(course, form):
    text = re.sub(r"### (BEGIN|END) [A-Z ]+", "", source_path(course).read_text())
    assert re.match(
        r"x\S* holds the .* of \w+/\w+$", Secrets(course).found_in("x", FORMS[form](text))
    )


def test_a_secret_is_found_across_the_end_of_a_block(course, monkeypatch):
    monkeypatch.setattr(leaks, "BLOCK", 16)
    secrets = Secrets(course)
    assert all(secrets.found_in("x", b"a" * shift + SOLUTION.encode()) for shift in range(32))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("hw.py", SOLUTION.encode(), r"hw.py holds the solution of \w+/centre"),
        ("data/.x.swp", zipped("in.txt", SOLUTION), "x.swp/in.txt holds the solution"),
        ("old.bak", b"### BEGIN SOLUTION\nsince changed\n### END SOLUTION", "old.bak holds a"),
        ("data.7z", b"7z\xbc\xaf'\x1c", "data.7z cannot be searched"),
        ("cut.zip", zipped("a", SOLUTION)[:-30], "cut.zip cannot be searched"),
    ],
    ids=range(5),
)
def test_a_release_names_the_file_unless_it_is_declared_public(course, name, content, message):
    before = course.zip("plain").read_bytes()
    (course.source("plain") / name).parent.mkdir(exist_ok=True)
    (course.source("plain") / name).write_bytes(content)
    with pytest.raises(CourseError, match=message):
        release(course, "plain")
    assert course.zip("plain").read_bytes() == before
    assert not (course.release("plain") / name).exists()
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Latent.public = ['plain/{name}']\n")
    assert f"plain/{name}" in zipfile.ZipFile(release(Course(course.root), "plain")).namelist()


def write_assignment(course, name, solution, given="import numpy as np"):
    about = {"grade": True, "solution": True, "locked": False, "points": 1, "schema_version": 3}
    cells = [
        new_code_cell(given),
        new_markdown_cell(
            solution, metadata={"nbgrader": about | {"grade_id": "q", "task": False}}
        ),
    ]
    course.source(name).mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=cells), course.source(name) / f"{name}.ipynb")


@pytest.mark.parametrize("solution", [LONG, "Наибольшее слагаемое становится единицей."])
def test_another_assignments_unmarked_solution_is_a_secret_until_it_is_public(course, solution):
    write_assignment(course, "next", solution)
    (course.source("plain") / "notes.txt").write_text(solution)
    with pytest.raises(CourseError, match=r"notes.txt holds the solution of next/q"):
        release(course, "plain")
    course.config.Latent.public = ["next"]
    assert Secrets(course).found_in("notes", solution.encode()) == ""


def test_a_notebook_may_share_a_line_with_a_solution_but_not_all_of_a_long_one(course):
    write_assignment(course, "next", LONG, given=SOLUTION + LONG[:-30])
    release(course, "next")
    write_assignment(course, "next", LONG, given=LONG)
    with pytest.raises(CourseError, match=r"next.ipynb holds the solution of next/q"):
        release(course, "next")


def test_a_checkpoint_that_nbgrader_fails_to_ignore_is_refused(tmp_path):
    course = new_course(tmp_path / "ML [2027]", "plain")
    release(course, "plain")
    (checkpoints := course.source("plain") / ".ipynb_checkpoints").mkdir()
    shutil.copy(source_path(course), checkpoints)
    with pytest.raises(CourseError, match=r"checkpoints/plain.ipynb holds"):
        release(course, "plain")


def test_nbgraders_own_command_refuses_too(course):
    (course.source("plain") / "plain.py").write_text(SOLUTION)
    done = run(course.root, "nbgrader", "generate_assignment", "plain", check=False)
    assert done.returncode and "plain.py holds the solution" in done.stderr
    assert not (course.release("plain") / "plain.py").exists()


def test_a_site_that_holds_a_solution_is_not_left_to_publish(course):
    (course.root / "_config.yml").write_text("only_build_toc_files: true\ninclude_patterns: [a.md]")
    (course.root / "_toc.yml").write_text("format: jb-book\nroot: a")
    (course.root / "a.md").write_text(f"# A page\n\n```python\n{SOLUTION}```\n")
    with pytest.raises(CourseError, match=r"_build/html/\S*a\.\w+ holds the solution"):
        build_checked_book(course)
    assert not (course.root / "_build" / "html").exists()


@pytest.mark.parametrize("name", ["plain-Copy1.ipynb", "Copy of plain.ipynb", "a.ipynb"])
def test_a_stray_copy_of_the_source_is_named(course, name):
    shutil.copy(source_path(course), course.source("plain") / name)
    with pytest.raises(CourseError, match=f"{name} is a copy of plain.ipynb"):
        release(course, "plain")


def test_a_notebook_that_is_added_after_grading_is_named(course):
    Work(course, "plain").hand_in("ada")
    grade(course, "plain")
    nbformat.write(new_notebook(), course.source("plain") / "Untitled.ipynb")
    with pytest.raises(CourseError, match=r"Untitled.ipynb was added"):
        grade(course, "plain")
    (course.source("plain") / "Untitled.ipynb").unlink()
    assert grade(course, "plain")["ada"]["score"] == "10"
