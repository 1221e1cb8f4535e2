"""The self-check as a student meets it: from the zip, in a real kernel."""

import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from tests.autograder.classroom import BIN, Work, feedback, grade, run
from tests.autograder.student import full_course, half_finished, unpack

PATH = f"{BIN}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return full_course(tmp_path_factory.mktemp("course"))


def run_all(path):
    """What each cell shows, as text, after *Restart and Run All*."""
    notebook = nbformat.read(path, 4)
    client = NotebookClient(notebook, resources={"metadata": {"path": str(path.parent)}})
    client.execute(env=os.environ | {"PATH": PATH})
    return {
        cell.id: "\n".join(
            out.get("text") or out.get("ename") or out.data["text/plain"] for out in cell.outputs
        )
        for cell in notebook.cells
        if cell.cell_type == "code"
    }


def run_script(path, *sources):
    cells = [sys.executable, "-c", "\n".join(["import numpy as np, selfcheck", *sources])]
    done = subprocess.run(
        cells, cwd=path.parent, input="p top\nc\n", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_half_finished_notebook_runs_to_its_end_and_shows_the_graders_points(course, tmp_path):
    work = half_finished(course).add("centre(None)", after="test_centre")
    shown = run_all(unpack(work, tmp_path))
    assert shown["test_centre"].count("shape (4, 3)") == 1
    for words in ("centre: 0 of 3 points", "rows' means", "X (shape 4 x 3)", "Expected", "off by"):
        assert words in shown["test_centre"]
    assert shown["test_log_total"] == "log_total: not answered yet, 0 of 3 points"
    assert "shares: passed, 4 of 4 points\nA working `log_total` stood in" in shown["test_shares"]
    assert shown["supplied"] == "This cell needs your answer to `log_total`."
    assert "needs `table`, from a cell above" in shown["further"]
    assert shown["plot"] == "This cell is not answered yet."
    assert shown["summary"].startswith(
        "Not finished: 3 answers are blank, 1 answer loses points, 1 cell raised an error.\n"
        "Checked here: 4 of 10 points. The other 3 "
    )
    work.hand_in("ada")
    assert grade(course, "light")["ada"]["score"] == "4"
    assert "FileNotFoundError" not in feedback(course, "light", "ada")


def test_a_finished_notebook_is_ready_and_its_errors_stop_the_run(course, tmp_path):
    work = Work(course, "light").write("why", "It overflows.")
    assert run_all(unpack(work, tmp_path))["summary"].startswith("Ready to hand in.\n")
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        run_all(unpack(work.add("1 / 0", after="further"), tmp_path))


def test_nbgrader_validate_reports_the_failures(course, tmp_path):
    path = unpack(half_finished(course), tmp_path)
    said = run(path.parent, "nbgrader", "validate", path.name, env=os.environ | {"PATH": PATH})
    assert "centre: 0 of 3 points" in said.stdout
    assert "log_total: not answered yet" in said.stdout
    assert 'check("shares")' not in said.stdout


def test_a_notebook_that_has_left_its_folder_says_so(course, tmp_path):
    path = unpack(Work(course, "light"), tmp_path).rename(tmp_path / "light.ipynb")
    with pytest.raises(CellExecutionError, match=r"FileNotFoundError.*folder that it came in"):
        run_all(path)


def test_the_debuggers_stop_in_the_students_function(course, tmp_path):
    path = unpack(Work(course, "light"), tmp_path)
    stops = "def centre(X):\n    top = 6 * 7\n    breakpoint()\n    return X"
    said = run_script(path, stops, "selfcheck.check('centre')")
    assert said.count("(Pdb) 42") == 1
    assert "centre: 0 of 3 points" in said

    raises = "def centre(X):\n    top = 6 * 7\n    return X[top]"
    said = run_script(path, raises, "selfcheck.check('centre')", "import pdb; pdb.pm()")
    assert "raised IndexError" in said
    assert "(Pdb) 42" in said


def test_any_example_can_be_had(course, tmp_path):
    said = run_script(
        unpack(Work(course, "light"), tmp_path),
        "def log_total(X): return np.log(np.exp(X).sum(1))",
        "selfcheck.check('log_total')",
        "failing, first = selfcheck.example('log_total'), selfcheck.example('log_total', 1)",
        "assert failing.inputs['X'].min() > 999 and np.isinf(failing.run()).all()",
        "assert np.allclose(log_total(**first.inputs), first.expected)",
    )
    assert "log_total: 1 of 3 points" in said
    assert "Shift first." in said


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while True: print(X)", "did not finish in time"),
        pytest.param(
            "return X - X.mean(0) + np.zeros(10**8)[0]",
            "more memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory"),
        ),
    ],
)
def test_the_graders_limits_hold(course, tmp_path, body, words):
    path = unpack(Work(course, "light"), tmp_path)
    said = run_script(path, f"def centre(X):\n    {body}", "selfcheck.check('centre')")
    assert words in said
    assert len(said) < 15_000


@pytest.mark.parametrize(("error", "is_warned"), [("5e-7", True), ("1e-12", False)])
def test_a_narrow_pass_is_pointed_out(course, tmp_path, error, is_warned):
    answer = f"def centre(X): return (X - X.mean(0)) * (1 + {error})"
    said = run_script(unpack(Work(course, "light"), tmp_path), answer, "selfcheck.check('centre')")
    assert "centre: passed" in said
    assert ("only narrowly" in said) == is_warned


def test_the_summary_costs_a_grader_nothing(course, tmp_path, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    path = unpack(Work(course, "light"), tmp_path)
    script = "import sys", "selfcheck.summary()", "print('selfcheck.trial' in sys.modules)"
    assert run_script(path, *script) == "False\n"
