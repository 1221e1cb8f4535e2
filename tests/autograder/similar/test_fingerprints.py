"""What changes a fingerprint or a wrong result's digest, and what does not."""

import random

import numpy as np
import pytest

from autograder.judging.cases import hidden_cases
from autograder.judging.wrong_results import wrong_result
from autograder.questions import Check, Question
from autograder.reports.similar.documents import Document, Kind, Piece, Role, fingerprints
from autograder.reports.similar.ranking import MAX_PARTNERS, Index
from tests.autograder.similar.classes import is_code, written
from tests.autograder.similar.disguises import renamed

ANSWER = written("gmm")["haddad"]["m_step"]


def syntax(source):
    found = fingerprints([Piece("", True, source)])
    return {key for _, kind, keys in found if kind is Kind.CODE for key, _, _ in keys}


def student(name, *sources):
    return Document(name, Role.STUDENT, [Piece(f"q{i}", True, s) for i, s in enumerate(sources)])


def digest(answer):
    inputs = {"X": np.arange(1, 65).reshape(8, 8) / 64}
    question = Question("f", reference=lambda X: X**2, checks=[Check("a table", lambda _: inputs)])
    cases = hidden_cases(question, None)
    return wrong_result(cases.judge_here({"f": answer}), cases)


def test_names_comments_and_layout_change_no_fingerprint_of_code():
    rng = random.Random(0)
    for answer in (text for answers in written("gmm").values() for text in answers.values()):
        if is_code(answer):
            assert syntax(renamed(answer, rng)) == syntax(answer) != set()


def test_the_order_of_statements_and_operands_changes_none():
    assert syntax("a = f(x)\nb = g(y)\nc = a * b < 1") == syntax(
        "q = g(y)\np = f(x)\nr = 1 > q * p"
    )
    assert syntax("c = f(x) - g(y)") != syntax("c = g(y) - f(x)")


def test_magics_do_not_hide_code():
    assert syntax(ANSWER) <= syntax(f"%matplotlib inline\n!ls\n{ANSWER}")


@pytest.mark.parametrize(
    "flaw", ["def (:", "\0", "x = " + "1 + " * 5000 + "1", "(" * 500, "\rx\r\f"]
)
def test_code_that_cannot_be_parsed_is_still_compared(flaw):
    copies = [student(name, f"{ANSWER}\n{flaw}") for name in "ab"]
    (pair,) = Index([*copies, student("c", "x = 1")], set(), set()).pairs()
    assert (pair.student.id, pair.other.id) == ("a", "b")


def test_a_match_weighs_less_the_more_students_have_it():
    def score(sharing):
        students = [student(f"s{i}", ANSWER if i < sharing else f"f{i}(x)") for i in range(40)]
        return max((pair.score for pair in Index(students, set(), set()).pairs()), default=0)

    assert score(2) > score(4) > 4 * score(20) > score(40) == 0


def test_a_helper_is_found_in_any_cell_and_a_large_ring_lists_everyone_a_few_times():
    ring = [student(f"r{i}", *["x = 1"] * (i % 3), ANSWER) for i in range(30)]
    others = [student(f"s{i}", f"f{i}(x)") for i in range(270)]
    pairs = Index(others[:80] + ring + others[80:], set(), set()).pairs()
    assert {d for pair in pairs for d in (pair.student, pair.other)} == set(ring)
    assert len(pairs) <= MAX_PARTNERS * len(ring)


def test_rounding_noise_does_not_change_a_digest():
    noise = np.random.default_rng(0).normal(0, 1e-13, (20, 8, 8))
    assert {digest(lambda X, n=n: X * (1 + n)) for n in noise} == {digest(lambda X: X)} != {""}
    assert len({digest(lambda X, f=f: f * X) for f in (1, 1.001, 2, -1)}) == 4


@pytest.mark.parametrize(
    "answer",
    [
        lambda X: X**2,
        lambda X: (X**2).T,
        lambda X: (X**2).ravel(),
        lambda X: np.where(X > 0.5, np.nan, X**2),
        lambda X: 0 * X,
        lambda X: None,
        lambda X: "wrong",
        lambda X: X[100],
    ],
)
def test_a_result_that_many_faults_give_has_no_digest(answer):
    assert digest(answer) == ""
