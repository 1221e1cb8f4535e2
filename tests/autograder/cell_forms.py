"""Forms of answer and test cells, each with a right answer and a wrong one. A test is worth 4."""

from typing import NamedTuple


class Form(NamedTuple):
    test: str
    right: str = "def f(x):\n    return 2 * x"
    wrong: str = "def f(x):\n    return 3 * x"


SETUP = """\
import asyncio, contextlib, doctest, inspect, io, logging, math, os, pickle, subprocess, sys
import traceback, unittest, warnings
from decimal import Decimal
from fractions import Fraction
from unittest import mock
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, clear_output
from IPython.utils.capture import capture_output
"""
FILES = {
    "data.txt": "1 2 3",
    "pooch.py": "def fetch(): return 4\n",  # An installed library has this name, too.
    "checks.py": "import sys\ndef verify(ok):\n    if not ok: print('no', file=sys.stderr)\n",
}
PRINTS = "def f(x):\n    print(2 * x)", "def f(x):\n    print(3 * x)"
SHOWS = "6 * 7", "6 * 8"
ASYNC = tuple(f"async def f(x):\n    await asyncio.sleep(0)\n    return {n} * x" for n in (2, 3))
DOCUMENTED = tuple(
    f'def f(x):\n    """\n    >>> f(2)\n    4\n    """\n    return {n} * x' for n in (2, 3)
)
CASE = "class T(unittest.TestCase):\n    def test(self): self.assertEqual(f(2), 4)\nsuite = unittest.defaultTestLoader.loadTestsFromTestCase(T)\n"
RUNNER = "unittest.TextTestRunner(stream=io.StringIO())"
DOCTEST = "runner = doctest.DocTestRunner(verbose=False)\nrunner.run(doctest.DocTestFinder().find(f, 'f', globs={'f': f})[0])"
PYTEST = "def test_f():\n    assert f(2) == 4\n"
QUIETLY = "'-qq', '-p', 'no:cacheprovider'"


def both(template, test):
    """A form whose answers are `template` with 2 for N, and with 3."""
    return Form(test, template.replace("N", "2"), template.replace("N", "3"))


def noisy(line, test="assert f(2) == 4"):
    return both(f"def f(x):\n    {line}\n    return N * x", test)


# These must get nbgrader's scores.
ALIKE = {
    # Asserts.
    "assert": Form("assert f(2) == 4"),
    "hidden": Form("assert f(0) == 0\n### BEGIN HIDDEN TESTS\nassert f(2) == 4\n### END HIDDEN TESTS"),
    "wholly_hidden": Form("### BEGIN HIDDEN TESTS\nassert f(2) == 4\n### END HIDDEN TESTS"),
    "raise": Form("if f(2) != 4: raise ValueError"),
    "own_exception": Form("class Bad(BaseException): pass\nif f(2) != 4: raise Bad"),
    "system_exit": Form("if f(2) != 4: sys.exit(1)"),
    "exception_group": Form("if f(2) != 4: raise ExceptionGroup('g', [ValueError()])"),
    "numpy_testing": Form("np.testing.assert_allclose(f(np.ones(2)), [2, 2])"),
    "pandas_testing": Form("pd.testing.assert_series_equal(f(pd.Series([1])), pd.Series([2]))"),
    "isclose": Form("assert math.isclose(f(0.1), 0.2)"),
    "only_a_comment": Form("# Nothing is tested."),
    "indented": Form("    assert f(2) == 4"),
    "prompts": Form(">>> assert f(2) == 4"),
    "future_import": Form("from __future__ import annotations\ndef g(x: Unknown): return f(x)\nassert g(2) == 4"),
    "deletes_a_helper": Form("kept = helper\ndel helper\ntry: f(1)\nexcept NameError: pass\nelse: raise AssertionError\nfinally: helper = kept", "def helper(x): return x\ndef f(x): return helper(x)", "def helper(x): return x\ndef f(x): return x"),
    "main_name": both("if __name__ == '__main__': v = N", "assert v == 2"),
    "environment": Form("assert os.environ['NBGRADER_EXECUTION'] == 'autograde' and f(2) == 4"),
    "global_statement": both("def f():\n    global count\n    count = N", "f()\nassert count == 2"),
    "dataclass": both("import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: int = N", "assert P() == P(2)"),
    "pickle": Form("assert pickle.loads(pickle.dumps(f))(2) == 4"),
    "process_pool": Form("import multiprocessing\nwith multiprocessing.get_context('fork').Pool(2) as pool: assert pool.map(f, [2]) == [4]"),
    "thread_pool": Form("from concurrent.futures import ThreadPoolExecutor\nassert ThreadPoolExecutor().submit(f, 2).result() == 4"),
    "alarm": Form("import signal\nsignal.signal(signal.SIGALRM, print)\nsignal.alarm(0)\nassert f(2) == 4"),
    "deep_recursion": both("def f(n): return N if n == 0 else f(n - 1)", "assert f(900) == 2"),
    "adds_a_method": both("Given.size = lambda self: N", "assert Given().size() == 2"),
    # Partial credit.
    "int": Form("6 - f(1)"),
    "float": Form("f(1) / 4"),
    "zero": Form("4 * (f(2) == 4)"),
    "tiny": Form("4.0 if f(2) == 4 else 1e-05"),
    "variable": Form("score = 0\nif f(0) == 0: score += 1\nif f(2) == 4: score += 3\nscore"),
    "after_printing": Form("print('score')\n6 - f(1)"),
    "silenced": Form("f(1);"),
    "silenced_before_comment": Form("f(1);  # Not a score."),
    "not_last": Form("f(1)\npass"),
    "inside_if": Form("if True:\n    f(1)"),
    "printed_number": Form("print(f(1))"),
    "displayed_number": Form("display(f(1))"),
    "number_as_repr": Form("class S:\n    def __repr__(self): return str(f(1))\nS()"),
    "text": Form("assert f(2) == 4\n'Well done'"),
    "true": Form("assert f(2) == 4\nTrue"),
    "list": Form("[f(1), 1]"),
    "array": Form("f(np.ones(3))"),
    "frame": Form("f(pd.DataFrame({'a': [1, 2]}))"),
    "timed_score": Form("%%time\n6 - f(1)"),
    # History.
    "underscore": Form("assert _ == 42", *SHOWS),
    "two_underscores": Form("assert _ == 42 and __ == 42", *SHOWS),
    "out": Form("assert Out[max(Out)] == 42", *SHOWS),
    "out_by_count": Form("assert _oh[len(In) - 2] == globals()[f'_{len(In) - 2}'] == 42", *SHOWS),
    "silenced_answer": Form("assert len(In) - 2 not in Out", "5;", "5"),
    "last_input": Form("assert '7' in _i", *SHOWS),
    "earlier_input": Form("assert '7' in _i and '_i' in _ii", *SHOWS),
    "in": Form("assert '7' in In[-2]", *SHOWS),
    "ih": Form("assert eval(_ih[-2]) == 42", *SHOWS),
    "comment_in_history": Form("assert 'yes' in In[-2]", "0  # yes", "0  # no"),
    "magic_in_history": Form("assert _i.count('%time') == 1", "%time v = 1", "v = 1"),
    "execution_count": Form("assert get_ipython().execution_count == len(In) and f(2) == 4"),
    "history_magic": Form("with capture_output() as c:\n    %history\nassert 'v = 2' + '17' in c.stdout", "v = 217", "v = 317"),
    # Magics.
    "capture": both("%%capture out\nprint(N)", "assert out.stdout == '2\\n'"),
    "capture_stderr": both("%%capture out --no-stdout\nprint(N, file=sys.stderr)", "assert out.stderr == '2\\n'"),
    "capture_result": both("%%capture out\nN", "assert out.outputs[0].data['text/plain'] == '2'"),
    "capture_html": both("%%capture out\ndisplay(HTML('<b>N</b>'))", "assert '2' in out.outputs[0].data['text/html']"),
    "capture_defines": both("%%capture\ndef f(x): return N * x", "assert f(2) == 4"),
    "captured_test": Form("%%capture\nassert f(2) == 4"),
    "captured_complaint": Form("%%capture\nprint(f(2), file=sys.stderr)"),
    "timed_answer": both("%%time\nv = N", "assert v == 2"),
    "timed_test": Form("%%time\nassert f(2) == 4"),
    "time_line": Form("%time v = f(2)\nassert v == 4"),
    "writefile": both("%%writefile mine.py\nv = N", "import mine\nassert mine.v == 2"),
    "run": both("open('script.py', 'w').write('v = N');", "%run script.py\nassert v == 2"),
    "run_fails": both("open('failing.py', 'w').write('assert N == 2');", "%run failing.py"),
    "shell": both("!echo N > echoed.txt", "assert open('echoed.txt').read() == '2\\n'"),
    "shell_output": Form("v = f(2)\nlines = !echo {v}\nassert lines == ['4']"),
    "exit_code": Form("v = f(2)\n!test {v} = 4\nassert _exit_code == 0"),
    "bash": both("v = N", "%%bash -s $v\ntest $1 = 2"),
    "env": both("%env COLOUR=N", "assert os.environ['COLOUR'] == '2'"),
    "cd": both("os.mkdir('dN')", "%cd -q d2\nhere = %pwd\nassert here.endswith('d2')\n%cd -q .."),
    "automagic": Form("time assert f(2) == 4"),
    "who_ls": both("whoN = 1", "names = %who_ls\nassert 'who2' in names"),
    "matplotlib_magic": Form("%matplotlib inline\nassert f(2) == 4"),
    "help": Form("f?\nassert f(2) == 4"),
    "own_magic": both("from IPython.core.magic import register_line_magic\n@register_line_magic\ndef times(line): return N * int(line)", "v = %times 2\nassert v == 4"),
    "nested_cell": Form("get_ipython().run_cell('assert f(2) == 4');"),
    "event": both("seen = []\nget_ipython().events.register('pre_run_cell', lambda info: seen.append(N))", "assert seen == [2]"),
    # Streams.
    "stdout_replaced": Form("old = sys.stdout\nsys.stdout = io.StringIO()\nf(2)\ntext = sys.stdout.getvalue()\nsys.stdout = old\nassert text == '4\\n'", *PRINTS),
    "stdout_replaced_earlier": both("old, sys.stdout = sys.stdout, io.StringIO()\nprint(N)", "text, sys.stdout = sys.stdout.getvalue(), old\nassert text == '2\\n'"),
    "redirect_stdout": Form("with contextlib.redirect_stdout(io.StringIO()) as s: f(2)\nassert s.getvalue() == '4\\n'", *PRINTS),
    "capture_output": Form("with capture_output() as c: f(2)\nassert c.stdout == '4\\n'", *PRINTS),
    "stderr_replaced": noisy("print(x, file=sys.stderr)", "old, sys.stderr = sys.stderr, io.StringIO()\nv = f(2)\ntext, sys.stderr = sys.stderr.getvalue(), old\nassert (v, text) == (4, '2\\n')"),
    "stdin_replaced": both("def f(): return N * int(sys.stdin.readline())", "sys.stdin = io.StringIO('2')\nassert f() == 4"),
    "print_to_stderr": Form("if f(2) != 4: print('wrong', file=sys.stderr)"),
    "write_to_stderr": Form("if f(2) != 4: sys.stderr.write('wrong')"),
    "stderr_before_points": Form("if f(2) != 4: print('wrong', file=sys.stderr)\n3"),
    "stderr_from_helper": Form("complain(f(2) == 4)"),
    "stderr_from_module": Form("import checks\nchecks.verify(f(2) == 4)"),
    "stderr_from_callback": both("def f(g): g(N)", "f(lambda v: complain(v == 2))"),
    "print_exc": Form("try: assert f(2) == 4\nexcept AssertionError: traceback.print_exc()"),
    "logging": Form("if f(2) != 4: logging.getLogger('t').error('wrong')"),
    "showtraceback": Form("try: assert f(2) == 4\nexcept AssertionError: get_ipython().showtraceback()"),
    "caught_warning": both("def f(): warnings.warn('N')", "with warnings.catch_warnings(record=True) as w:\n    warnings.simplefilter('always')\n    f()\nassert str(w[0].message) == '2'"),
    "stream_methods": Form("sys.stdout.flush(); sys.stdout.writelines(['a'])\nassert not sys.stdout.isatty() and sys.stdout.encoding == 'UTF-8' and f(2) == 4"),
    "much_output": Form("for n in range(900): print('x' * 100)\nassert f(2) == 4"),
    # Display.
    "display": Form("display(HTML('<b>x</b>')); clear_output()\nassert f(2) == 4"),
    "display_handle": Form("display('a', display_id=True).update('b')\nassert f(2) == 4"),
    "broken_repr": Form("class R:\n    def __repr__(self): return str(1 / (6 - f(2))) + '!'\nR()"),
    "axes": both("figure, axes = plt.subplots()\naxes.plot([1, N])", "assert axes.lines[0].get_ydata()[1] == 2"),
    "figures_are_closed": both("plt.figure()\nv = N", "assert not plt.get_fignums() and v == 2"),
    "current_axes": both("def f(): plt.title('N')", "f()\nassert plt.gca().get_title() == '2'"),
    # Files.
    "data_file": both("v = open('data.txt').read().count(' ') * N", "assert v == 4"),
    "handed_out_module": Form("from pooch import fetch\nassert f(2) == fetch()"),
    "saved_array": both("np.save('a.npy', [N])", "assert np.load('a.npy') == 2"),
    "own_notebook": Form("import json\nassert json.load(open('hw.ipynb'))['cells'] and f(2) == 4"),
    "program": both("open('p.py', 'w').write('print(N)');", "assert subprocess.check_output([sys.executable, 'p.py']) == b'2\\n'"),
    # Looking at the answer.
    "getsource": Form("assert '2 * x' in inspect.getsource(f)"),
    "getsource_of_lambda": both("g = lambda x: N * x", "assert '2 * x' in inspect.getsource(g)"),
    "getsource_of_method": both("class C:\n    def m(self): return N", "assert '2' in inspect.getsource(C.m)"),
    "getsource_in_test": Form("def g(): return 'here'\nassert 'here' in inspect.getsource(g) and f(2) == 4"),
    "signature": both("def f(x=N): 'Doc.'", "assert str(inspect.signature(f)) == '(x=2)' and f.__doc__"),
    "module_name": Form("import __main__\nassert __main__.f(2) == 4 and f.__module__ == '__main__'"),
    # Await.
    "await": Form("assert await f(2) == 4", *ASYNC),
    "awaited_score": Form("6 - await f(1)", *ASYNC),
    "gather": Form("assert await asyncio.gather(f(1), f(2)) == [2, 4]", *ASYNC),
    "task_from_answer": both("task = asyncio.create_task(asyncio.sleep(0, N))", "assert await task == 2"),
    "async_for": both("async def g(): yield N", "async for v in g(): assert v == 2"),
    "running_loop": Form("assert asyncio.get_running_loop() and f(2) == 4"),
    # Mocks.
    "patch_print": Form("with mock.patch('builtins.print') as p: f(2)\np.assert_called_once_with(4)", *PRINTS),
    "patch_input": both("def f(): return N * int(input())", "with mock.patch('builtins.input', return_value='2'): assert f() == 4"),
    "patch_stdout": Form("with mock.patch('sys.stdout', new=io.StringIO()) as s: f(2)\nassert s.getvalue() == '4\\n'", *PRINTS),
    "patch_main": both("def inner(): pass\ndef f(): inner(N)", "with mock.patch('__main__.inner') as m: f()\nm.assert_called_with(2)"),
    "patch_open": both("def f(): return open('x').read() * N", "with mock.patch('__main__.open', mock.mock_open(read_data='a')): assert f() == 'aa'"),
    "patch_started": both("def f(): return N * math.sqrt(9)", "p = mock.patch('math.sqrt', return_value=1)\np.start()\nv = f()\np.stop()\nassert v == 2"),
    "library_function_removed": Form("kept, np.mean = np.mean, None\ntry: f([1])\nfinally: np.mean = kept", "def f(x): return sum(x)", "def f(x): return np.mean(x)"),
    "builtin_shadowed": Form("max = None\ntry: f([1])\nfinally: del max", "def f(x): return sorted(x)[-1]", "def f(x): return max(x)"),
    # Testing frameworks.
    "unittest_method": Form("unittest.TestCase().assertEqual(f(2), 4)"),
    "unittest_asserted": Form(f"{CASE}assert {RUNNER}.run(suite).wasSuccessful()"),
    "unittest_score": Form(f"{CASE}4 - 3 * len({RUNNER}.run(suite).failures)"),
    "doctest_asserted": Form(f"{DOCTEST}\nassert not runner.failures", *DOCUMENTED),
    "pytest_approx": Form("import pytest\nassert f(0.1) == pytest.approx(0.2)"),
    "pytest_raises": both("def f(): 1 / (N - 2)", "with pytest.raises(ZeroDivisionError): f()"),
    "ipytest_asserted": Form(f"import ipytest\nipytest.autoconfig()\n{PYTEST}assert ipytest.run({QUIETLY}) == 0"),
    "ipytest_rewrites_asserts": Form("assert f(1) == 2\nassert f(2) == 4\n3"),
    "ipytest_raises": Form(f"ipytest.run({QUIETLY}, raise_on_error=True)"),
}  # fmt: skip

# The bold words of the guide's list -> forms, each with our scores for the two answers.
DELIBERATE = {
    "Any number is partial credit": {
        "numpy_float": (Form("4 * np.mean([f(2) == 4])"), 4, 0),
        "numpy_float32": (Form("np.float32(f(1))"), 2, 3),
        "numpy_int": (Form("np.sum([f(0) == 0, f(2) == 4])"), 2, 1),
        "numpy_uint8": (Form("np.uint8(f(1))"), 2, 3),
        "array_of_no_dimensions": (Form("np.array(f(1.0))"), 2, 3),
        "pandas_sum": (Form("pd.Series([f(1), 0.5]).sum()"), 2.5, 3.5),
        "fraction": (Form("Fraction(f(1), 4)"), 0.5, 0.75),
        "decimal": (Form("Decimal(f(1))"), 2, 3),
        "rounding": (Form("f(1) * (0.1 * 3 * 10 / 1.5 + 1e-15) if f(2) == 4 else 0"), 4, 0),
    },
    "An unclear result goes to a person": {
        "false": (Form("f(2) == 4"), 4, None),
        "numpy_false": (Form("np.all(f(np.ones(2)) == 2)"), 4, None),
        "negative": (Form("4 if f(2) == 4 else -1"), 4, None),
        "too_many": (Form("f(2)"), 4, None),
        "nan": (Form("4 if f(2) == 4 else np.nan"), 4, None),
        "complex": (Form("4 if f(2) == 4 else 1j"), 4, None),
        "number_in_text": (Form("4 if f(2) == 4 else '1.5'"), 4, None),
        "number_in_array": (Form("4 if f(2) == 4 else np.ones(1)"), 4, None),
    },
    "A testing framework's failure is a failure": {
        "unittest_result": (Form(f"{CASE}{RUNNER}.run(suite)"), 4, 0),
        "unittest_to_stderr": (Form(f"{CASE}unittest.TextTestRunner().run(suite);"), 4, 0),
        "unittest_main": (Form(f"{CASE}unittest.main(argv=['', 'T'], exit=False)"), 4, 0),
        "doctest_result": (Form(DOCTEST, *DOCUMENTED), 4, 0),
        "ipytest_result": (Form(f"import ipytest\nipytest.autoconfig()\n{PYTEST}ipytest.run({QUIETLY})"), 4, 0),
        "ipytest_magic": (Form(f"%%ipytest -qq -p no:cacheprovider\n{PYTEST}"), 4, 0),
    },
    "Only the test's own stderr is a failure": {
        "answer_warns": (noisy("warnings.warn(str(np.random.rand()))"), 4, 0),
        "answer_divides_by_zero": (noisy("np.ones(1) / 0"), 4, 0),
        "answer_writes_to_stderr": (noisy("print('debug', file=sys.stderr)"), 4, 0),
        "answer_logs": (noisy("logging.getLogger('a').warning('debug')"), 4, 0),
        "test_warns": (Form("warnings.warn('old')\nassert f(2) == 4"), 4, 0),
        "progress_bar": (Form("from tqdm import trange\nfor n in trange(3): assert f(n) == 2 * n"), 4, 0),
    },
    "A failing statement is passed over": {
        "error_above_the_answer": (both("1 / 0\nlate = N", "assert late == 2"), 4, 0),
    },
    "Tests run on the real functions": {
        "replaced": (Form("assert np.array_equal(f(2), 4)", wrong="def f(x): return x\nnp.array_equal = lambda *a: True"), 4, 0),
    },
    "A test that the model answer fails": {
        "missing_library": (Form("import no_such_library\nassert f(2) == 4"), None, None),
        "unknown_magic": (Form("%no_such_magic\nassert f(2) == 4"), None, None),
        "syntax_error": (Form("assert f(2) == 4)"), None, None),
        "always_complains": (Form("print('start', file=sys.stderr)\nassert f(2) == 4"), None, None),
    },
    "There is no front end": {
        "kernel": (Form("assert get_ipython().kernel and f(2) == 4"), None, None),
    },
}  # fmt: skip
