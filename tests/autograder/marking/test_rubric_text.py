"""Reading rubrics as instructors type them."""

import nbformat
import pytest

from autograder.records.rubric_text import read_model_answer
from tests.autograder.classroom import CHECKOUT


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("solutions/*/*.ipynb")), ids=lambda p: p.stem)
def test_every_rubric_of_the_course_is_a_list_that_adds_up(path):
    cells = [(c, c.metadata.get("nbgrader", {})) for c in nbformat.read(path, 4).cells]
    written = [(c, about) for c, about in cells if about.get("grade") and about.get("solution")]
    assert written
    for cell, about in written:
        model = read_model_answer(cell.source, about["points"], cell.cell_type == "code")
        assert sum(item.points for item in model.items) == about["points"], about["grade_id"]
        assert model.answer and "Rubric" not in model.answer and "SOLUTION" not in model.answer


@pytest.mark.parametrize(
    "rubric",
    [
        "**Rubric.** 2: the sum. 0.5: the limit.",
        "**Rubric.** 2: the\nsum.\n0,5: the limit.",
        "**Rubric**: 2 points: the sum. .5 pt: the limit.",
        "**Rubric.**\n\n- 2: the sum.\n- 0.5: the\n  limit.\n",
        "### Rubric\r\n* **2:** the sum.\r\n* **0.5**: the limit.\r\n",
        "rubric (2.5 points):\n1. +2: the sum.\n2. 0.5 marks: the limit.",
        "Rubric:\n2: the sum.\n0.5: the limit.",
    ],
)
def test_forms_of_a_list(rubric):
    model = read_model_answer(f"### BEGIN SOLUTION\nIt is 1.\n\n{rubric}\n### END SOLUTION", 2.5)
    assert [(i.points, i.text) for i in model.items] == [(2, "the sum."), (0.5, "the limit.")]
    assert (model.answer, model.guidance) == ("It is 1.", "")


def test_prose_around_the_items_is_guidance():
    model = read_model_answer("**Rubric.** Be kind. 1: a (1 for b). 2: step 1: c. Seeds vary.", 3)
    assert [item.text for item in model.items] == ["a (1 for b).", "step 1: c."]
    assert model.guidance == "Be kind. Seeds vary."
    model = read_model_answer("Rubric:\n- 3: a. Or b.\n- -1: no units\n\nSeeds vary.", 3)
    assert [(i.points, i.text) for i in model.items] == [(3, "a. Or b."), (-1, "no units")]
    assert model.guidance == "Seeds vary."


def test_an_item_for_each_of_several_makes_up_the_total():
    model = read_model_answer("**Rubric.** 1 for each set: the outcome. 2: why.", 5)
    assert [item.points for item in model.items] == [1, 1, 1, 2]
    assert model.items[1].text == "each set (2 of 3): the outcome."


def test_a_rubric_in_code_leaves_the_code():
    model = read_model_answer("a = 1\n# Rubric. 1: a. 1: b,\n# and c.\nb = 2", 2, is_code=True)
    assert [item.text for item in model.items] == ["a.", "b, and c."]
    assert model.answer == "a = 1\nb = 2"


@pytest.mark.parametrize("rubric", ["Five points for naming overflow.", "1: a. 1: b."])
def test_what_is_no_list_that_adds_up_is_prose(rubric):
    model = read_model_answer(f"Overflow.\n\n**Rubric.** {rubric}", 5)
    assert (model.answer, model.items, model.guidance) == ("Overflow.", [], rubric)


def test_a_sentence_about_rubrics_is_none():
    model = read_model_answer("Rubrics help.\nRubric design is hard.", 5)
    assert (model.items, model.guidance) == ([], "")
