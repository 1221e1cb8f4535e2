"""Editing a rubric in the app, and in the source notebook."""

from tests.autograder.classroom import Work, grade, mark
from tests.autograder.marking.markers import form_fields, set_rubric, written


def propose(marker, query="", **changes):
    address = f"{marker.address}/rubric"
    return marker.submit(address, **form_fields(marker.client.get(address + query).text) | changes)


def agree(marker, proposal):
    return marker.submit(f"{marker.address}/rubric", **form_fields(proposal.text))


def scores(course, *students):
    return [written(course, student).score for student in students]


def test_an_item_s_points_reach_every_answer_that_has_it_after_saying_how_many(course, olga, pat):
    olga.mark("ada", score="5", item=[1, 2, 3])
    olga.mark("ben", score="2.5", item=[1])
    olga.mark("cy", score="2", item=[2])
    olga.mark("dee", score="2", item=[1])
    mark(course, "plain", "dee", "why", 3)
    sheet = pat.open("eli")

    proposal = propose(olga, points=["1,5", "2", "1", "", ""])
    assert "This changes 2 marks" in proposal.text and "1 from 2.5 to 2<" in proposal.text
    assert scores(course, "ada", "ben") == [5, 2.5]
    assert "2 marks have changed" in agree(olga, proposal).text
    assert scores(course, "ada", "ben", "cy", "dee") == [4.5, 2, 2, 3]
    assert "rubric has changed" in pat.save(sheet, score="2", item=[1]).json["error"]
    assert "Versions" in olga.page("/history")

    agree(olga, propose(olga, "?version=1"))
    assert scores(course, "ada", "ben", "cy", "dee") == [5, 2.5, 2, 3]


def test_the_count_is_given_again_if_it_has_grown(course, olga, pat):
    olga.mark("ada", score="2", item=[1])
    proposal = propose(olga, points=["1", "2", "1", "", ""])
    pat.mark("ben", score="2", item=[1])
    assert "This changes 2 marks" in agree(olga, proposal).text
    assert scores(course, "ada", "ben") == [2, 2]


def test_a_score_stays_in_range_and_a_removed_item_comes_back_with_its_ticks(course, olga):
    olga.mark("ada", score="5", item=[1, 2, 3])
    assert "0 marks have changed" in propose(olga, points=["3", "2", "1", "", ""]).text
    agree(olga, propose(olga, points=["", "2", "1", "-1", ""], text=["", "b", "c", "new", ""]))
    assert [(i.text, is_ticked) for i, is_ticked in written(course, "ada").rubric.items] == [
        *[("b", True), ("c", True), ("new", False)]
    ]
    assert scores(course, "ada") == [3]
    agree(olga, propose(olga, "?version=1"))
    assert scores(course, "ada") == [5]


def test_a_held_mark_stays_held_through_an_edit(course, olga):
    olga.mark("ada", score="2", item=[1])
    Work(course, "plain").write("why", "Second thoughts.").hand_in("ada")
    grade(course, "plain")
    assert "0 marks have changed" in propose(olga, points=["1", "3", "1", "", ""]).text
    assert written(course, "ada").held


def test_a_refused_edit_keeps_what_was_typed(olga, pat):
    earlier = form_fields(olga.client.get(f"{olga.address}/rubric").text)
    refused = propose(olga, points=["two", "2", "1", "", ""], text=["my words", "b", "c", "", ""])
    assert refused.status_code == 422 and "my words" in refused.text
    propose(pat, text=["a", "b", "c", "", ""])
    assert olga.submit(f"{olga.address}/rubric", **earlier).status_code == 409


def test_a_rubric_follows_the_source_until_it_is_used(course, olga):
    set_rubric(course, "**Rubric.**\n- 4: names overflow.\n- 1: an example.")
    assert 'data-points="4.0"' in olga.open("ada")["html"]
    olga.mark("ada", score="4", item=[1])

    set_rubric(course, "**Rubric.** 1: is brief. 1: an example. 3: names the overflow.")
    grade(course, "plain")
    sheet = olga.open("ben")["html"]
    assert "source notebook has changed" in sheet and "is brief" not in sheet
    assert scores(course, "ada") == [4]
    proposal = propose(olga, "?source=1")
    assert "1 from 4 to 3" in proposal.text
    agree(olga, proposal)
    assert [is_ticked for _, is_ticked in written(course, "ada").rubric.items] == [
        False,
        False,
        True,
    ]
    assert "source notebook has changed" not in olga.open("ben")["html"]


def test_the_source_s_change_can_be_declined(course, olga):
    olga.mark("ada", score="2", item=[1])
    set_rubric(course, "**Rubric.** 5: anything.")
    propose(olga)
    assert "source notebook has changed" not in olga.open("ben")["html"]
    assert scores(course, "ada") == [2]


def test_a_question_without_items_is_marked_and_can_get_some(course, olga):
    set_rubric(course, "**Rubric.** Use your judgement.")
    assert "Use your judgement." in olga.open("ada")["html"]
    olga.mark("ada", score="3")
    propose(olga, points=["5", ""], text=["all of it", ""])
    olga.mark("ben", score="5", item=[1])
    assert scores(course, "ada", "ben") == [3, 5]
    assert olga.page(f"{olga.address}/answers?item=1").count("review=1") == 1
