"""An instructor's own questions, through the confined grader and through the students' zip."""

import subprocess
import sys

import pytest

from tests.autograder.classroom import grade
from tests.autograder.own_course import answer, asserts, given, marks, own_course, submit

QUESTIONS = """
import numpy as np, pandas as pd
from autograder.questions import Assignment, Check, Question

def sales(rng):
    columns = {"shop": list("baab"), "units": rng.random(4), "price": rng.random(4)}
    return {"table": pd.DataFrame(columns)}

def scores(rng):
    return {"groups": rng.permutation([0, 0, 1, 2, 2]), "values": rng.random(5)}

ASSIGNMENT = Assignment([
    Question("by_shop", lambda table: table.groupby("shop").sum(), [Check("sales", sales)]),
    Question("totals", lambda g, v: np.bincount(g, v), [Check("scores", scores)],
             banned=["numpy.bincount"], keeps_arguments=True),
    Question("best", lambda g, v: np.bincount(g, v).max(), [Check("scores", scores)]),
])
"""
SETUP = "import numpy as np, pandas as pd"
MODEL = {
    "by_shop": "def by_shop(t): return t.groupby('shop')[['price', 'units']].sum()",
    "totals": "def totals(g, v):\n    out = np.zeros(3)\n    np.add.at(out, g, v)\n    return out",
    "best": "def best(g, v): return totals(g, v.copy()).max()",
}
IN_A_THREAD = """def totals(g, v):
    from concurrent.futures import ThreadPoolExecutor
    return ThreadPoolExecutor().submit(lambda: np.bincount(g, v)).result()"""

# Student -> their changes to the model; the points of the three questions; what they are told.
STUDENTS = {
    "right": ({}, [5, 5, 5], []),
    "bare": ({"by_shop": f"{MODEL['by_shop']}.to_numpy()"}, [0, 5, 5], ["a pandas DataFrame"]),
    "labels": ({"by_shop": f"{MODEL['by_shop']}.add_suffix('s')"}, [0, 5, 5], ["column labels"]),
    "repeats": (
        {"totals": MODEL["totals"].replace("np.add.at(out, g, v)", "out[g] += v")},
        [5, 0, 0],
        ["`np.add.at(a, i, x)` adds them all", "calls `totals`, whose own checks"],
    ),
    "in_place": (
        {"totals": MODEL["totals"].replace("return", "v[:] = 0; return")},
        [5, 4, 5],
        ["changes its argument `values`"],
    ),
    "blank": (
        {"totals": "def totals(g, v): raise NotImplementedError()"},
        [5, 0, 0],
        ["needs `totals`, which you have not written yet"],
    ),
    "thread": ({"totals": IN_A_THREAD}, [5, 0, 5], ["calls numpy.bincount"]),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    (root / "questions/hw").mkdir(parents=True)
    (root / "questions/hw/__init__.py").write_text(QUESTIONS)
    cells = [given("setup", SETUP)]
    for name, source in MODEL.items():
        test = f"from selfcheck import check\ncheck({name!r})"
        cells += [answer(name, source), asserts(f"test_{name}", test, points=5)]
    course = own_course(root, cells)
    for student, (changes, _, _) in STUDENTS.items():
        submit(course, student, MODEL | changes)
    grade(course, "hw")
    return course


@pytest.mark.parametrize("student", STUDENTS)
def test_the_grader_and_the_self_check_say_the_same(course, student, tmp_path):
    changes, points, words = STUDENTS[student]
    graded = [marks(course, student)[f"test_{name}"] for name in MODEL]
    assert [mark.points for mark in graded] == points
    assert all(any(said in mark.diagnosis for mark in graded) for said in words)

    checks = [f"selfcheck.check({name!r})" for name in MODEL]
    script = tmp_path / "work.py"
    start = f"import sys; sys.path.insert(0, {str(course.release('hw'))!r}); import selfcheck"
    script.write_text("\n".join([start, SETUP, *(MODEL | changes).values(), *checks]))
    shown = subprocess.run([sys.executable, "-B", script], capture_output=True, text=True).stdout
    for name, mark in zip(MODEL, graded, strict=True):
        assert f"{name}: {'passed, ' * (mark.points == 5)}{mark.points:g} of 5 points" in shown or (
            f"{name}: not answered yet" in shown and mark.error == "NotImplementedError"
        )
        assert mark.error == "NotImplementedError" or mark.diagnosis in shown
