"""`latent similar`, on a class that is really graded and on planted classes."""

import csv
import random
import re
import shutil

import pytest
from nbformat.v4 import new_markdown_cell

from autograder.course.folder import EARLIER_FILE
from autograder.records.results import load_result
from autograder.topics.library import FOLDER
from tests.autograder.classroom import Work, feedback, grade, hand_in, latent, new_course
from tests.autograder.similar.classes import LIBRARY, MODEL, judge, plant, written
from tests.autograder.similar.courses import PlantedCourse
from tests.autograder.similar.disguises import renamed

ESSAY = "My grandmother </pre><script>alert(1)</script> weighs flour against yesterday's loaf."
MARKUP_NAME = "=1+<b>"
CENTRE = {
    # One wrong result, computed in ways that have nothing else in common.
    "ann": "return X - np.median(X, axis=0)",
    "bob": "s = sorted(X[:, 0]), sorted(X[:, 1]), sorted(X[:, 2])\n"
    "return (3 * X + [-1.5 * (c[1] + c[2]) for c in s]) / 3",
    "cat": "return X - X.min(0)",
    # The question's known mistake, twice.
    "dan": "return (X.T - X.mean(1)).T",
    "eve": "return np.array([row - sum(row) / 3 for row in X])",
    MARKUP_NAME: "return X * np.nan",
    "gus": "return np.full(X.shape, float('nan'))",
}


def rows(course, assignment):
    with (course.root / "grades" / f"{assignment}-similar.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def page(course, assignment):
    return (course.root / "grades" / f"{assignment}-similar.html").read_text("utf-8")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("course"), "light")
    for student, body in CENTRE.items():
        work = Work(course, "light", blank=True).answer("centre", body)
        if student == MARKUP_NAME:
            work.add(ESSAY, new=new_markdown_cell)
        work.hand_in(student)
    hand_in(course, "light", "gus", {"answers.md": ESSAY})
    hand_in(course, "light", "torn", {"light.ipynb": "{"})
    grade(course, "light")
    (course.root / EARLIER_FILE).write_text("../deleted\n")
    files = {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}
    return course, latent(course.root, "similar", "light"), files


@pytest.fixture(scope="module")
def alignment(tmp_path_factory):
    return PlantedCourse(tmp_path_factory.mktemp("terms"), "alignment")


def ranked(planted, students, earlier=None):
    planted.enrol(students, earlier or {})
    assert latent(planted.course.root, "similar", "alignment").exit_code == 0
    return rows(planted.course, "alignment")


def honest():
    return {name: answers for name, answers in written("alignment").items() if " " not in name}


def test_only_an_unforeseen_wrong_result_is_evidence(graded):
    found = [row for row in rows(graded[0], "light") if float(row["wrong_results"])]
    assert [{row["student"], row["other"]} for row in found] == [{"ann", "bob"}]
    assert "centre: the same wrong results on hidden cases" in found[0]["evidence"]


def test_the_student_never_sees_the_digest(graded):
    course = graded[0]
    digest = load_result(course, "light", "ann").marks["light/test_centre"].wrong_result
    notebook = (course.autograded("light", "ann") / "light.ipynb").read_text()
    assert digest and digest not in feedback(course, "light", "ann") + notebook


def test_students_text_stays_text(graded):
    first, html = rows(graded[0], "light")[0], page(graded[0], "light")
    assert {first["student"], first["other"]} == {f"'{MARKUP_NAME}", "gus"}
    assert "<script" not in html and MARKUP_NAME not in html
    assert html.count("<mark>My grandmother &lt;") == 2


def test_it_says_what_it_left_out_and_changes_nothing(graded):
    course, done, files = graded
    for text in (done.output, page(course, "light")):
        assert "a reason to look, and no proof" in text
        assert "not graded yet: torn." in text
        assert re.search("earlier term in .*deleted is gone", text)
    assert [path for path, content in files.items() if path.read_bytes() != content] == []


def test_it_asks_for_grading_first(tmp_path):
    course = new_course(tmp_path, "light")
    Work(course, "light").hand_in("ann")
    done = latent(course.root, "similar", "light")
    assert done.exit_code == 1 and "Run `latent grade light` first" in done.output


def test_planted_copies_stand_above_every_honest_pair(alignment):
    found = []
    for seed in (100, 101):
        planted = plant("alignment", seed)
        scores = [float(r["score"]) for r in ranked(alignment, planted.students, planted.earlier)]
        assert scores == sorted(scores, reverse=True)
        found += [is_above for _, is_above in judge(planted, alignment.scores()).found]
    assert sum(found) >= 0.95 * len(found)


def test_the_book_is_no_evidence_but_the_library_is(alignment):
    chapter = (alignment.course.root / "book" / "alignment" / "alignment.md").read_text()
    cells = re.findall(r"(?ms)^```\{code-cell\} ipython3\n(def .*?)^```", chapter)
    paragraph = max(chapter.split("\n\n"), key=lambda text: text.count(". "))
    pasted = {"sinkhorn": "\n".join(cells), "regularisation": paragraph}
    students = honest()
    for name in ("adler", "banda"):
        students[name] |= pasted
    source = renamed((FOLDER / "merging.py").read_text(), random.Random(0))
    students["costa"]["find_paths"] = source
    first, *others = ranked(alignment, students)
    assert (first["student"], first["other"]) == ("costa", LIBRARY)
    assert "latent/merging.py" in page(alignment.course, "alignment")
    pair = [row for row in others if {row["student"], row["other"]} == {"adler", "banda"}]
    assert cells and all(float(row["score"]) < float(others[0]["score"]) / 2 for row in pair)


def test_a_rubric_that_the_whole_class_pasted_is_still_found(alignment):
    model = {"reading": plant("alignment", 0).model["reading"]}
    students = {name: answers | model for name, answers in honest().items()}
    top = ranked(alignment, students)[: len(students)]
    assert {(row["student"], row["other"]) for row in top} == {(name, MODEL) for name in students}


def test_an_earlier_term_needs_only_its_submitted_folder(alignment):
    students = honest()
    ranked(alignment, students, {"last-term/old": students["engel"]})
    (alignment.last_term.root / "nbgrader_config.py").unlink()
    notebook = next(alignment.last_term.submitted.rglob("*.ipynb"))
    (notebook.parent / "nested").mkdir()
    shutil.move(notebook, notebook.parent / "nested" / "mine (1).ipynb")
    (notebook.parent / "torn.ipynb").write_text("{")
    latent(alignment.course.root, "similar", "alignment")
    first = rows(alignment.course, "alignment")[0]
    assert (first["student"], first["other"]) == ("engel", "last-term/old")
