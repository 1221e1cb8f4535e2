"""What an answer earns and is told, for an instructor's own questions with no listed mistakes."""

import re
import sys
from collections import Counter, namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import log_softmax, logsumexp, softmax

from autograder.course.errors import CourseError
from autograder.judging.cases import hidden_cases
from autograder.questions import Check, Question, hard
from autograder.selfcheck import close
from autograder.selfcheck.verdict import UNANSWERED
from tests.autograder.answers import run_cell


def table(rng):
    return {"X": rng.uniform(1, 9, size=(rng.integers(5, 9), 3))}


def large(rng):
    return {"X": 1000 * table(rng)["X"]}


def up_to_sign(got, expected, inputs):
    close(np.abs(got), np.abs(expected), what="Your table")


PROBES = SimpleNamespace(up_to_sign=up_to_sign, total=lambda X: X.sum())


def verdict(source, reference, checks=None, standing=lambda name: "", **options):
    """`source` defines `f`, or is the expression that `f(X)` returns."""
    namespace = {"__name__": "__main__", "np": np, "pd": pd, "softmax": softmax}
    run_cell(source if "def f(" in source else f"def f(X): return {source}", namespace)
    question = Question("f", reference, checks or [Check("a table", table)], **options)
    return hidden_cases(question, PROBES).judge_here(namespace, standing)


def centre(X):
    return X - X.mean(axis=0)


def moments(X):
    return X.mean(axis=0), X.var(axis=0, ddof=1)


def shares(X):
    return softmax(X, axis=1)


@pytest.mark.parametrize(
    ("source", "reference", "words"),
    [
        ("2 * (X - X.mean(0))", centre, "times a constant"),
        ("X - X.mean(0) + 0.5", centre, "plus a constant"),
        ("X.sum() / 2", np.sum, "times a constant"),
        ("(X.mean(0), X.var(0))", moments, "same factor, which depends on the input"),
        ("X - X.min(0)", centre, "Each column is the right one plus"),
        ("X.mean(0) - X", centre, "every sign is reversed"),
        ("(X - X.mean(0)).T", centre, "transpose"),
        ("X - X.mean(1, keepdims=True)", centre, "wrong axis"),
        ("X.max(1)", lambda X: X.sum(0), "an entry for each row of `X`"),
        ("np.exp(X)", shares, "not normalised: each row should"),
        ("X", lambda X: log_softmax(X, axis=1), "the exponentials of each row should"),
        ("softmax(X)", shares, "each row should sum to 1, not its entries"),
        ("softmax(X, 1)", lambda X: log_softmax(X, axis=1), "a logarithm is missing"),
        ("(X.mean(0), X.var(0, ddof=1))[::-1]", moments, "in the wrong order"),
        ("X.sum(0, keepdims=True)", lambda X: X.sum(0), "axis of length 1"),
        ("None", moments, "`return` missing"),
        ("X * np.nan", centre, "NaN"),
        ("np.zeros(X.shape)", centre, "All its entries are zero"),
        ("(X - X.mean(0)).astype(int)", centre, "integer dtype"),
        ("X // 2", lambda X: X / 2, "fractions are cut off"),
        ("def f(X):\n    X -= X.mean(0)", centre, "also changes its argument `X`"),
    ],
)
def test_a_pattern_is_named_with_no_number_in_it(source, reference, words):
    said = verdict(source, reference).diagnosis
    assert words in said
    assert not re.search(r"\d", re.sub("(to|length) 1", "", said))


@pytest.mark.parametrize("seed", range(25))
def test_results_with_no_pattern_are_told_none(seed):
    reference = [centre, shares, np.sum, lambda X: X.sum(0), lambda X: X[0, :2]][seed % 5]
    noise = (
        f"np.random.default_rng([{seed}, int(1e6 * X[0, 0])]).uniform(0.1, 3, np.shape(right(X)))"
    )
    namespace = {"__name__": "__main__", "np": np, "right": reference}
    run_cell(f"def f(X): return right(X) * {noise}", namespace)
    cases = hidden_cases(Question("f", reference, [Check("a table", table)]), None)
    assert cases.judge_here(namespace).diagnosis == "Your result has the wrong values."


def test_a_pattern_of_one_check_is_not_said_of_the_others():
    checks = [Check("small", table), Check("large", large)]
    said = verdict("X * (1 if X.max() < 99 else -1)", lambda X: X, checks).diagnosis
    assert 'In the check "large", it is the negative' in said


def test_patterns_show_through_a_questions_own_comparison():
    said = verdict("-3 * X", lambda X: X, [Check("a table", table, compare=up_to_sign)]).diagnosis
    assert said == "Your table has the wrong values. It is the right one times a constant."


@pytest.mark.parametrize(("factor", "is_told"), [("1", True), ("X[:, 1]", False)])
def test_repeated_indices_are_named_only_if_they_are_the_whole_fault(factor, is_told):
    source = f"""
def tally(classes, values):
    totals = np.zeros(3)
    totals[classes] += values
    return totals
def f(X):
    return tally(np.arange(len(X)) % 3, X[:, 0] * {factor})
"""
    said = verdict(source, lambda X: np.bincount(np.arange(len(X)) % 3, X[:, 0])).diagnosis
    assert ("np.add.at" in said) == is_told


@pytest.mark.parametrize(
    ("parts", "share", "name"),
    [((), 0.5, "The second part"), ({"means": 3, "variances": 1}, 0.75, "Your `variances`")],
)
def test_each_part_earns_by_itself(parts, share, name):
    found = verdict("(X.mean(0), X.var(0))", moments, parts=parts)
    assert found.share == share
    assert found.diagnosis.startswith(name)


def test_each_part_may_have_its_own_comparison():
    checks = [Check("a table", table, compare=[up_to_sign, None])]
    assert verdict("(-X.mean(0), X.var(0))", moments, checks).share == 0.5


@pytest.mark.parametrize(
    ("body", "share"),
    [("X.sort_indices(); X.eliminate_zeros()", 1), ("X.data[:] = 0; X.eliminate_zeros()", 0.8)],
)
def test_changing_an_argument_costs_a_fifth_where_it_is_forbidden(body, share):
    stored = ([0.0, 2.0, 3.0], [2, 1, 0], [0, 3])
    checks = [Check("counts", lambda rng: {"X": sparse.csr_array(stored)})]
    source = f"def f(X):\n    total = X.sum()\n    {body}\n    return total"
    assert verdict(source, np.sum, checks, keeps_arguments=True).share == share
    assert verdict(source, np.sum, checks).share == 1


def log_total(X):
    return logsumexp(X, axis=1)


@pytest.mark.parametrize(
    ("source", "is_hinted"),
    [
        ("np.log(np.exp(X).sum(1))", True),
        ("np.log(np.exp(np.minimum(X, 99)).sum(1))", False),  # Wrong there, but in another way.
        ("np.log(np.exp(X).sum(1)) * (len(X) > 1)", False),  # An ordinary check fails too.
        ("np.nan * X[:, 0]", False),
    ],
)
def test_a_hint_is_given_only_for_the_failure_that_it_is_about(source, is_hinted):
    checks = [
        Check("a table", table, hint="Never said."),
        hard(log_total, "large values", large, "Shift first.", symptoms=["nan"]),
        Check("one row", lambda rng: {"X": table(rng)["X"][:1]}),
    ]
    said = verdict(source, log_total, checks).diagnosis
    assert ("Shift first." in said) == is_hinted
    assert "Never said." not in said


def test_a_wrong_value_is_not_told_to_save_memory():
    checks = [Check("a table", table), Check("large", large, megabytes=1, hint="Save memory.")]
    assert "Save" not in verdict("np.minimum(X, 99)", lambda X: X, checks).diagnosis
    assert "Save" in verdict("X * np.ones(10**6 if X.max() > 9 else 1)[0]", abs, checks).diagnosis


def test_a_known_mistake_needs_more_evidence_than_nan():
    mistakes = {"You take the log of a negative.": lambda X: np.log(-X)}
    assert "negative" not in verdict("X * np.nan", np.log, mistakes=mistakes).diagnosis


def test_a_known_mistake_in_one_part_is_named_beside_a_fault_in_another():
    mistakes = {"You sum.": lambda X: (X.sum(0), moments(X)[1])}
    assert verdict("(X.sum(0), X[0])", moments, mistakes=mistakes).diagnosis == "You sum."


def test_a_check_may_have_known_mistakes_of_its_own():
    mistakes = {"You clip.": lambda X: X.clip(0, 99)}
    checks = [Check("a table", table), hard(abs, "large", large, "", mistakes=mistakes)]
    assert verdict("np.minimum(X, 99)", abs, checks).diagnosis == "You clip."


@pytest.mark.parametrize(
    ("body", "standing", "words"),
    [
        ("raise NotImplementedError()", UNANSWERED, "needs `total`, which you have not written"),
        ("return X.mean()", "Wrong.", "calls `total`, whose own checks do not all pass"),
    ],
)
def test_a_faulty_earlier_answer_is_named_or_stood_in_for(body, standing, words):
    source = f"def total(X): {body}\ndef half(X): return total(X) / 2\ndef f(X): return 2 * half(X)"
    options = {"standing": lambda name: standing * (name == "total")}
    assert words in verdict(source, np.sum, **options).diagnosis
    assert verdict(source, np.sum, stand_ins={"total": PROBES.total}, **options).share == 1


@pytest.mark.parametrize("line", ["while True: pass", "while True: time.sleep(0.01)"])
def test_an_endless_loop_is_stopped_at_its_line(line):
    found = verdict(f"import time\ndef f(X):\n    {line}", centre, seconds=0.1)
    assert found.diagnosis.endswith(f"It was stopped in the line `{line}`.")


def test_prints_and_breakpoints_cost_nothing(capsys):
    source = "import pdb\ndef f(X): print(X); breakpoint(); pdb.Pdb().set_trace(); return X"
    assert verdict(source, abs).share == 1
    assert capsys.readouterr().out == ""


IMPORTS = """
import math, multiprocessing, scipy.special, subprocess, sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from numpy import logaddexp as add
from scipy.special import logsumexp as renamed
def helper(X): return scipy.special.logsumexp(X, 1)
def own(X): return np.log(np.exp(X).sum(1))
def forked(X):
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("fork").Process(target=lambda: theirs.send(helper(X))).start()
    return ours.recv()
"""
BANNED = ["scipy.special.logsumexp", "numpy.logaddexp", "math.fsum", "statistics"]


@pytest.mark.parametrize(
    "body",
    [
        "return ThreadPoolExecutor().submit(helper, X).result()",
        "return ThreadPool(1).apply(renamed, (X, 1))",
        "import statistics; ThreadPoolExecutor().submit(statistics.mean, [1]).result()",
        "return forked(X)",
        "import pickle; return pickle.dumps(renamed)",
        "sys.settrace(None); return helper(X)",
        "return add.reduce(X, 1)",
        "return np.logaddexp(np.logaddexp(X[:, 0], X[:, 1]), X[:, 2])",
        "return np.log([math.fsum(row) for row in np.exp(X)])",
    ],
)
def test_a_ban_holds_wherever_the_routine_is_called(body):
    before = sys.gettrace(), np.logaddexp
    found = verdict(f"{IMPORTS}\ndef f(X): {body}", log_total, banned=BANNED)
    assert found.share == 0
    assert "write this yourself" in found.diagnosis
    assert (sys.gettrace(), np.logaddexp) == before


@pytest.mark.parametrize(
    ("source", "is_doubted"),
    [
        ("def f(X): return ThreadPoolExecutor().submit(own, X).result()", False),
        ("def f(X): sys.settrace(None); return own(X)", True),
        ("def f(X): subprocess.run([sys.executable, '-SV'], stdout=-3); return own(X)", True),
        ("pool = ThreadPoolExecutor()\ndef f(X): return pool.submit(own, X).result()", True),
    ],
)
def test_a_person_is_asked_where_a_ban_cannot_be_watched(source, is_doubted):
    found = verdict(IMPORTS + source, log_total, banned=BANNED)
    assert (found.share, bool(found.doubt)) == (1, is_doubted)


def sales(rng):
    columns = {"shop": list("baab"), "units": rng.integers(1, 99, 4), "price": rng.random(4)}
    return {"X": pd.DataFrame(columns)}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("X.groupby('shop').sum()", ""),
        ("X.groupby('shop')[['price', 'units']].sum().astype(float)", ""),
        ("X.groupby('shop').sum().rename(columns=str.upper)", "wrong column labels"),
        ("X.groupby('shop').sum().set_axis(['price', 'units'], axis=1)", "wrong values"),
        ("X.groupby('shop').sum().reset_index(drop=True)", "wrong row labels"),
        ("X.groupby('shop', sort=False).sum()", "in the wrong order"),
        ("X.groupby('shop').sum().to_numpy()", "should be a pandas DataFrame"),
        ("X.groupby('shop').sum() / 2", "times a constant"),
    ],
)
def test_a_frames_labels_count(source, words):
    found = verdict(source, lambda X: X.groupby("shop").sum(), [Check("sales", sales)])
    assert found.share == (0 if words else 1)
    assert words in found.diagnosis


def test_a_series_will_do_for_an_array():
    assert verdict("pd.Series(X.sum(0), list('cab'))", lambda X: X.sum(0)).share == 1


@pytest.mark.parametrize(
    ("given", "returned", "words"),
    [
        (1, np.ma.array([1, 2], mask=[0, 1]), "expected result .* MaskedArray"),
        (1, np.zeros(2, [("age", int)]), "names of its fields"),
        (1, [object()], "expected result .* object"),
        (Counter("aab"), 1, "an input .* Counter would arrive as a plain dict"),
        ([namedtuple("Point", "x")(1)], 1, "Point would arrive as a plain tuple"),
    ],
)
def test_a_value_that_would_lose_its_meaning_is_refused(given, returned, words):
    with pytest.raises(CourseError, match=words):
        verdict("X", lambda X: returned, [Check("odd", lambda rng: {"X": given})])
