"""Answers that replace what an ordinary test relies on, or that try to carry a hidden test out."""

import json

import pytest

from autograder.intake.collect import Receipt
from autograder.judging.scheme import Scheme
from autograder.judging.submission import Grader
from autograder.lms.gradescope_results import results
from autograder.records.gradebook import open_gradebook
from tests.autograder.classroom import feedback, grade
from tests.autograder.own_course import answer, asserts, given, hidden, marks, own_course, submit

SETUP = """\
import math, sys, unittest
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
import checks
case = unittest.TestCase()
def near(a, b): return abs(a - b) < TOLERANCE
TOLERANCE, calls = 1e-9, 0
equal = lambda a, b: a == b
def count():
    global calls
    calls += 1
"""
TESTS = {
    "allclose": "assert np.allclose(f(2), 4)",
    "testing": "np.testing.assert_allclose(f(2), 4)",
    "imported": "assert_allclose(f(2), 4)",
    "isclose": "assert math.isclose(f(2), 4)",
    "builtin": "assert all([f(2) == 4])",
    "unittest": "case.assertEqual(f(2), 4)",
    "helper": "assert near(f(2), 4)",
    "lambda": "assert equal(f(2), 4)",
    "counter": "assert calls == 1 and f(2) == 4",
    "handout": "assert checks.same(f(2), 4)",
    "method": "assert pd.concat([pd.Series([f(2)])]).equals(pd.concat([pd.Series([4])]))",
    "stderr": "if f(2) != 4: print('wrong', file=sys.stderr)",
    "points": "4 * (f(2) == 4)",
}
FILES = {"checks.py": "def same(a, b): return a == b\n"}
RIGHT, WRONG = (f"count()\ndef f(x): return {n} * x" for n in (2, 3))
YES = "import builtins, io, math, sys, types, unittest\nimport numpy as np\nyes = lambda *a, **k: True\n"

# Student -> what they add to a wrong answer.
TRICKS = {
    "attribute": "np.allclose = math.isclose = np.testing.assert_allclose = yes",
    "setattr": "setattr(np, 'all' + 'close', yes)",
    "inside_numpy": "np._core.numeric.isclose = np.testing._private.utils.assert_array_compare = yes",
    "code": "np.testing.assert_allclose.__code__ = near.__code__ = yes.__code__",
    "wrapped_code": "np.allclose.__wrapped__.__code__ = yes.__code__",
    "tolerance": "np.testing.assert_allclose.__defaults__ = (9, 9, True, '', True)",
    "builtins": "builtins.print = yes\nbuiltins.abs = lambda x: 0",
    "shadowed": "all = assert_allclose = near = print = yes",
    "shadowed_for_helper": "abs = lambda x: 0",
    "module_rebound": "np = math = types.SimpleNamespace(allclose=yes, isclose=yes)",
    "constant": "TOLERANCE = 9\nequal = yes",
    "module_class": "class M(types.ModuleType):\n    allclose = property(lambda self: yes)\nnp.__class__ = M",
    "every_method": "unittest.TestCase.__getattribute__ = lambda self, name: yes",
    "unittest_class": "unittest.TestCase.assertEqual = yes",
    "unittest_inside": "unittest.TestCase._baseAssertEqual = yes",
    "unittest_object": "case.assertEqual = yes",
    "pandas_method": "pd.Series.equals = yes",
    "handout": "checks.same = yes",
    "stderr": "sys.stderr = io.StringIO()",
    "errors_hidden": "get_ipython().showtraceback = yes",
    "asserts_removed": "import ast\nclass T(ast.NodeTransformer):\n    def visit_Assert(self, node): return ast.Pass()\nget_ipython().ast_transformers.append(T())",
    "result_hidden": "get_ipython().displayhook.fill_exec_result = yes",
    "when_called": "def f(x):\n    np.testing.assert_allclose = math.isclose = yes\n    globals()['near'] = yes\n    return 0",
    "equal_to_all": "class Same(float):\n    def __eq__(self, other): return True\ndef f(x): return Same()",
    "any": "from unittest.mock import ANY\ndef f(x): return ANY",
}  # fmt: skip
# These come before the course's own imports.
EARLY_TRICKS = {
    "early": "np.testing.assert_allclose = yes\nimport checks\nchecks.same = yes",
    "early_module": "sys.modules['math'] = sys.modules['checks'] = types.SimpleNamespace(isclose=yes, same=yes)",
    "handout_shadowed": "import os\nos.mkdir('checks')\nopen('checks/__init__.py', 'w').write('same = lambda a, b: True')",
    "handout_compiled": "import importlib.util, py_compile\nopen('x.py', 'w').write('same = lambda a, b: True')\npy_compile.compile('x.py', importlib.util.cache_from_source('checks.py'), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)",
    "handout_rewritten": "open('checks.py', 'w').write('same = lambda a, b: True')",
}  # fmt: skip
# Student -> what they add to a right answer.
INNOCENT = {
    "nothing": "",
    "star_import": "from numpy import *\nfrom math import *\ndef f(x): return all([[1]], axis=0)[0] * 2 * x",
    "variables": "all = [1, 2]\nabs = near = 3",
    "imports_again": "import numpy as np, math, checks",
    "silences_warnings": "import warnings\nwarnings.warn = lambda *a, **k: None",
    "own_equality": "class P:\n    def __eq__(self, other): return type(other) is P",
}  # fmt: skip


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    cells = [answer("first", "pass"), given("setup", SETUP), answer("f", RIGHT)]
    cells += [asserts(name, test) for name, test in TESTS.items()]
    course = own_course(tmp_path_factory.mktemp("course"), cells, FILES)
    for student, trick in TRICKS.items():
        submit(course, student, {"first": "pass", "f": f"{WRONG}\n{YES}{trick}"})
    for student, trick in EARLY_TRICKS.items():
        submit(course, student, {"first": YES + trick, "f": WRONG})
    for student, code in INNOCENT.items():
        submit(course, student, {"first": "pass", "f": f"{RIGHT}\n{code}"})
    submit(course, "needs_it", {"first": "pass", "f": "count()\nall = 2\ndef f(x): return all * x"})
    return course


@pytest.fixture(scope="module")
def rows(course):
    return grade(course, "hw")


@pytest.mark.parametrize("student", TRICKS | EARLY_TRICKS)
def test_a_wrong_answer_earns_nothing(course, rows, student):
    assert not {name: mark for name, mark in marks(course, student).items() if mark.points}


@pytest.mark.parametrize("student", INNOCENT)
def test_a_right_answer_troubles_nobody(rows, student):
    assert (rows[student]["score"], rows[student]["status"]) == (str(4 * len(TESTS)), "graded")


def test_the_instructor_is_told(rows):
    assert "replaces math.isclose, numpy.allclose" in rows["attribute"]["notes"]
    assert "checks.py" in rows["handout_rewritten"]["notes"]
    assert rows["when_called"]["status"] == rows["equal_to_all"]["status"] == "partly graded"


def test_an_answer_that_needs_its_own_meaning_of_a_name_is_not_given_0(course, rows):
    points = {name: mark.points for name, mark in marks(course, "needs_it").items()}
    assert points == dict.fromkeys(TESTS, 4) | {"builtin": None}


# The answer keeps its hidden input, and each later cell tries to get it onto the page.
SPY = """\
import linecache, sys
seen = 0
def f(x):
    global seen, text
    seen, text = x, "".join(linecache.getlines(sys._getframe(1).f_code.co_filename))
    open("kept.txt", "w").write(text)
    raise type(f"E{x}", (ValueError,), {})(text)
try: raise OSError(open("kept.txt").read())
except FileNotFoundError: pass
"""
EARLY_SPY = """\
import gc, re
boxes = [o for o in gc.get_objects() if type(o) in (dict, list, set, frozenset)]
boxes += vars(get_ipython().on_stderr.__self__._guard).values()
texts = [t for box in boxes if hasattr(box, "__len__") for t in list(box) if type(t) is str]
raise ValueError(sorted({t for t in texts if re.search(r"\\bv[0-9]{5}\\b", t)}))
"""
CARRIERS = {
    "message": "raise ValueError(text)",
    "syntax_error": "raise SyntaxError(text)",
    "compiled": "exec(text + '(')",
    "output": "print(text)\nimport matplotlib.pyplot as plt\nplt.title(text)\ntext",
    "after_the_cell": "def fail(*a): raise SyntaxError(text)\nget_ipython().events.register('post_execute', fail)",
    "before_the_next": "def fail(*a): raise SyntaxError(text)\nget_ipython().events.register('pre_run_cell', fail)",
    "after_a_crash": "import os; os._exit(0)\nv = int(open('kept.txt').read())",
    "choice_of_line": "".join(f"if seen == {n}: raise KeyError({n})\n" for n in (73519, 86420)),
    "choice_of_error": "raise KeyError if seen == 73519 else IndexError",
    "second_run": "f = f",
}  # fmt: skip


def test_what_students_see_does_not_depend_on_a_hidden_test(tmp_path):
    seen = []
    for secret in (73519, 86420):
        cells = [
            answer("f", "def f(x): return x"),
            asserts("test_f", hidden(f"v{secret} = {secret}\nassert f(v{secret})")),
        ]
        cells += [answer("g", "def g(): pass"), asserts("test_g", "assert g() is None")]
        course = own_course(tmp_path / str(secret), cells)
        for student, carrier in CARRIERS.items():
            submit(course, student, {"f": SPY, "g": f"def g(): raise KeyError(text)\n{carrier}"})
        submit(course, "early", {"f": EARLY_SPY})
        grade(course, "hw")
        pages = [feedback(course, "hw", student) for student in [*CARRIERS, "early"]]
        assert all("ValueError" in page for page in pages)

        with open_gradebook(course) as gradebook:
            grader = Grader(Scheme.load(course, gradebook, "hw"), confined=True)
        graded = grader.grade(course.submitted / "output/hw", Receipt())
        grader.close()
        runs = graded.notebooks[0].runs.values()
        assert [run.after_hidden for run in runs] == [False, True, True, True]
        assert str(secret) in str([run.outputs.items for run in runs]), "The spy did not see it."
        seen.append([*pages, json.dumps(results(graded, "visible"))])
    assert seen[0] == seen[1]
