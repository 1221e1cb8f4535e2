"""The grader's machine, its load and its versions change no score, or the mark is held back."""

import json
import os
import sys
import zipfile

import pytest

from autograder.execution import confinement
from autograder.judging.blame import PYTHON
from autograder.release import rehearsal
from tests.autograder.classroom import Work, feedback, grade, hand_in, new_course, regraded, run
from tests.autograder.own_course import answer, answered, asserts, given, marks, own_course, submit

RIGHT, WRONG = "def f(x): return 2 * x", "def f(x): return 3 * x"
WORK = """\
import time
def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
"""
LATER = {"language_info": {"name": "python", "version": "3.99.1"}}

# Student -> (their answer; words of the doubt, or else their score; their notebook's metadata).
STUDENTS = {
    "wrong": (WRONG, 0, LATER),
    "slip": ("def f(x) return 2 * x", 0, LATER),
    "no_such_method": ("def f(x): return x.twice()", 0, {}),
    "unused_import": (f"import no_such_library\n{WRONG}", 0, {}),
    "imports_the_reference": ("from latent.gmm import f", 0, {}),
    "endless": ("def f(x):\n    while True: pass", 0, {}),
    "within_the_limit": (f"{WORK}def f(x): return work(0.7) or 2 * x", 4, {}),
    "just_over_the_limit": (f"{WORK}def f(x): return work(1.15) or 2 * x", "little over", {}),
    "exits": ("import os\ndef f(x): os._exit(9)", 0, {}),
    "killed": ("import os\ndef f(x): os.kill(os.getpid(), 9)", "out of memory", {}),
    "waits": ("import time\ndef f(x): time.sleep(999)", "only waited", {}),
    "missing_library": ("import no_such_library as n\ndef f(x): return n.f(x)", "no_such_library", {}),
    "later_import": ("from itertools import twice\ndef f(x): return twice(x)", "twice", {}),
    "later_function": ("import math\ndef f(x): return math.twice(x)", "another version", {}),
    "later_method": ("def f(x): return x.twice()", "Python 3.99", LATER),
    "later_keyword": ("def f(x): return sum([x], twice=True)", "Python 3.99", LATER),
}  # fmt: skip
LATER_SYNTAX = {
    "nested_quotes": ((3, 12), f'print(f"{{"done"}}")\n{RIGHT}'),
    "backslash": ((3, 12), f"print(f\"{{'\\n'}}\")\n{RIGHT}"),
    "type_parameter": ((3, 12), "def f[T](x: T): return 2 * x"),
    "type_alias": ((3, 12), f"type N = int\n{RIGHT}"),
    "template": ((3, 14), f"t'{{1}}'\n{RIGHT}"),
}
for student, (version, source) in LATER_SYNTAX.items():
    STUDENTS[student] = source, 4 if sys.version_info >= version else f"not Python {PYTHON}", {}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    cells = [answer("f", RIGHT), asserts("test_f", "assert f(2) == 4")]
    return own_course(tmp_path_factory.mktemp("course"), cells, settings="c.Execute.timeout = 1")


@pytest.fixture(scope="module")
def rows(course):
    for student, (source, _, metadata) in STUDENTS.items():
        submit(course, student, {"f": source}, **metadata)
    return grade(course, "hw", students=list(STUDENTS))


@pytest.mark.parametrize("student", STUDENTS)
def test_a_mark_is_final_only_if_any_machine_would_give_it(course, rows, student):
    expected, mark = STUDENTS[student][1], marks(course, student)["test_f"]
    if isinstance(expected, str):
        assert (mark.points, rows[student]["status"]) == (None, "not graded")
        assert expected in rows[student]["notes"]
        assert "Not graded" in feedback(course, "hw", student)
    else:
        assert (mark.points, rows[student]["status"]) == (expected, "graded")


def test_an_error_in_a_test_that_passed_for_the_student_is_held_back(course):
    notebook = answered(course, {"f": "def f(x): return round(x, mode='twice')"})
    notebook.cells[1].execution_count = 2
    hand_in(course, "hw", "passed", {"hw.ipynb": json.dumps(notebook)})
    regraded(course, "hw", students=["passed"])
    mark = marks(course, "passed")["test_f"]
    assert (mark.points, "passed on the student's machine" in mark.doubt) == (None, True)


# Linux shares a processor fairly between sessions, so the rival has to be in the worker's own.
CROWDED_OUT = """\
import concurrent.futures, os, subprocess, sys
def slowed():
    os.nice(13)
    work(0.2)
def f(x):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    busy = "import time\\nwhile time.process_time() < 20: pass"
    rival = subprocess.Popen([sys.executable, "-S", "-c", busy], process_group=0)
    try: return concurrent.futures.%s(1).submit(slowed).result() or 2 * x
    finally: rival.kill()
"""


@pytest.mark.parametrize("pool", ["ThreadPoolExecutor", "ProcessPoolExecutor"])
def test_waiting_for_a_processor_costs_nothing(course, pool):
    """The pool's member gets a twentieth of a processor, so it takes far longer than its limit."""
    submit(course, pool, {"f": WORK + CROWDED_OUT % pool})
    regraded(course, "hw", students=[pool], confined=False)  # So that it may set up the crowding.
    assert marks(course, pool)["test_f"].points == 4


STOPS_ITS_CHILDREN = """\
import multiprocessing, os, subprocess, time
def f(x):
    with multiprocessing.Pool(2) as pool:
        pool.map_async(time.sleep, [99, 99], 1)
        time.sleep(0.1)
    try: subprocess.run(["sleep", "99"], timeout=0.01)
    except subprocess.TimeoutExpired: pass
    try: os.kill(%d, 0)
    except PermissionError: return 2 * x
"""


@pytest.mark.parametrize("abi", [1, 5])
def test_an_older_landlock_lets_code_signal_its_own_children_only(course, monkeypatch, abi):
    monkeypatch.setattr(confinement, "landlock_abi", lambda: abi)
    students = {
        f"pool{abi}": STOPS_ITS_CHILDREN % os.getpid(),
        f"cut{abi}": "import os\ndef f(x): return os.truncate('hw.ipynb', 0) or 2 * x",
    }
    for student, source in students.items():
        submit(course, student, {"f": source})
    regraded(course, "hw", students=list(students))
    points = [marks(course, student)["test_f"].points for student in students]
    assert points == [4, None if abi < 3 else 4]


def test_a_students_own_cell_gets_the_whole_limit(tmp_path):
    course = new_course(tmp_path, "plain")
    work = Work(course, "plain").add(f"{WORK}AXIS = work(1.6) or 0")
    work.answer("centre", "return X - X.mean(AXIS)").hand_in("ada")
    assert grade(course, "plain")["ada"]["score"] == "10"


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    cells = [
        given("setup", "import time\nfrom nose_of_old.tools import assert_equal"),
        answer("f", RIGHT),
        asserts("sound", "assert f(2) == 4"),
        asserts("library", "assert_equal(f(2), 4)"),
        asserts("mistaken", "assert f(2) == 5"),
        asserts("stingy", "f(1)"),
        asserts("timed", "start = time.time()\nf(2)\nassert time.time() - start < 0.5"),
    ]
    return own_course(tmp_path_factory.mktemp("broken"), cells)


def test_a_test_that_the_model_answer_fails_is_never_0(broken):
    submit(broken, "wrong", {"f": "def f(x): return time.sleep(0.6) or 3 * x"})
    submit(broken, "blank", {})
    rows = grade(broken, "hw")
    points = {s: [mark.points for _, mark in sorted(marks(broken, s).items())] for s in rows}
    assert points == {"wrong": [None, None, 0, 3, None], "blank": [None, None, 0, 0, 0]}
    assert "No module named 'nose_of_old'" in rows["wrong"]["notes"]
    assert regraded(broken, "hw") == ["blank", "wrong"], "The library may be installed by now."


def test_releasing_says_so_and_goes_on(broken):
    done = run(broken.root, "latent", "release", "hw")
    library, mistaken, stingy = done.stderr.splitlines()
    assert (
        "fails library in hw.ipynb: ModuleNotFoundError: No module named 'nose_of_old'" in library
    )
    assert "fails mistaken in hw.ipynb: AssertionError" in mistaken
    assert "gets 2 of 4 points from stingy" in stingy
    assert "hand out" in done.stdout


def test_releasing_needs_no_confinement(broken, monkeypatch):
    monkeypatch.setattr(rehearsal, "obstacle", lambda: "this kernel has no Landlock")
    monkeypatch.setattr(confinement, "landlock_abi", lambda: 1 / 0)
    assert len(rehearsal.model_answer_warnings(broken, "hw")) == 3


def test_the_zip_alone_says_which_python_grades(course):
    with zipfile.ZipFile(course.zip("hw")) as archive:
        assert f"Python {PYTHON}" in archive.read("hw/grader-versions.txt").decode()
    assert [path.name for path in course.release("hw").iterdir()] == ["hw.ipynb"]
