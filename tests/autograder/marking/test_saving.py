"""Handing out answers, saving marks, clashes and undoing."""

import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from sqlalchemy.event import listen

from autograder.marking import piles
from autograder.records.backups import back_up, backups
from benchmarks.marking import copy_student
from tests.autograder.classroom import Work, editing, grade, mark
from tests.autograder.marking.markers import WAITING, running, standing, written


def test_a_sheet_holds_all_that_a_marker_needs_and_no_name(olga):
    sheet = olga.open("ada")["html"]
    for part in ("Why subtract the maximum?", "One term is 1.", "names overflow", "<math"):
        assert part in sheet
    assert "so nothing overflows" in sheet and not re.search(r"\bada\b(?![0-9a-f])", sheet)
    assert "proof" not in olga.open("mal")["html"]
    assert "Greetings from eli" in olga.open("eli")["html"]
    assert "def centre" in re.sub(
        "<.*?>", "", olga.page(f"/answers/{olga.answer_id('ada')}/notebook")
    )
    olga.submit("/names")
    assert "<h2>ada</h2>" in olga.open("ada")["html"]


def test_ticks_and_a_comment_reach_the_gradebook(course, olga, pat):
    olga.mark("ada", score="4", item=[1, 2], comment="Add an\r\nexample.")
    item = written(course, "ada")
    assert (item.score, item.comments) == (4, ["Add an\nexample."])
    assert [is_ticked for _, is_ticked in item.rubric.items] == [True, True, False]
    news = pat.next()
    assert (news["marked"], news["total"], news["comments"]) == (2, 9, ["Add an\nexample."])
    assert "Last changed by Olga" in pat.open("ada")["html"]


def test_a_typed_score_adjusts_the_ticks_or_stands_alone(course, olga):
    olga.mark("ada", score=" 2,5 ", item=[1], extra_credit="1")
    olga.mark("ben", score=".5")
    assert (written(course, "ada").score, written(course, "ada").rubric.adjustment) == (3.5, 0.5)
    assert (written(course, "ben").score, written(course, "ben").rubric) == (0.5, None)


def test_what_is_no_score_in_range_is_refused(course, olga):
    sheet = olga.open("ada")
    for score in ("5.5", "-1", "nan", "inf", "1e0", "2,5,1", "two", "4/5", "9" * 400):
        assert olga.save(sheet, score=score, comment="Kept?").status_code == 422, score
    assert olga.save(sheet, score="").status_code == 422
    for fields in ({"extra_credit": "-1"}, {"item": [9]}, {"comment": "x" * 20_001}):
        assert olga.save(sheet, score="1", **fields).status_code == 422
    assert (written(course, "ada").score, written(course, "ada").comments) == (None, [])


def test_a_comment_alone_is_kept_and_its_answer_goes_on_waiting(course, olga):
    olga.mark("cut", comment="Please hand it in again.")
    assert written(course, "cut").comments == ["Please hand it in again."]
    assert olga.next()["marked"] == 1


def test_the_work_of_marking_an_answer_does_not_grow_with_the_class(course):
    def work():
        """SQLite's steps, and Python's calls."""
        counts = Counter()
        with running(course) as let_in:
            olga = let_in("Olga")
            olga.undo(olga.mark("ada", score="2", item=[1]))  # Which fills the caches.
            count_steps = partial(counts.update, ["steps"])
            listen(
                olga.desk.gradebook.engine,
                "checkout",
                lambda c, *_: c.set_progress_handler(count_steps, 1),
            )
            others = set(olga.desk.students) - {olga.answer_id("ada")}
            after = max((answer for answer in others if answer < olga.answer_id("ada")), default="")
            sys.setprofile(lambda *_: counts.update(["calls"]))
            sheet = olga.next(after=after)
            olga.post(f"{olga.address}/hold", ahead=sheet["id"])
            saved = olga.save(sheet, score="2", item=[1])
            olga.page("/")
            sys.setprofile(None)
            olga.undo(saved.json["batch"])
        return counts

    small = work()
    copy_student(course, "plain", "ada", [f"copy{number}" for number in range(300)])
    large = work()
    assert all(0 < large[kind] < 1.2 * small[kind] for kind in ("steps", "calls")), (small, large)


def test_the_order_is_the_same_after_a_restart(course):
    def order():
        with running(course) as let_in:
            marker, seen = let_in("Olga"), []
            while (sheet := marker.next(held=seen))["id"]:
                seen.append(sheet["id"])
            return seen

    first = order()
    assert len(set(first)) == WAITING and order() == first


def test_markers_at_once_never_get_the_same_answer(let_in):
    def work(marker):
        marked = []
        while (sheet := marker.next())["id"]:
            assert marker.save(sheet, score="1", comment=marker.name).status_code == 200
            marked.append(sheet["id"])
        return marked

    markers = [let_in(name) for name in "ABCD"]
    with ThreadPoolExecutor(4) as pool:
        marked = [answer for share in pool.map(work, markers) for answer in share]
    assert len(marked) == len(set(marked)) == WAITING


def test_an_answer_is_free_again_when_its_tab_closes_or_falls_silent(olga, pat, monkeypatch):
    first = olga.next()["id"]
    assert pat.next()["id"] != first
    assert pat.post(f"{pat.address}/hold", held=[first]).json["taken"] == {first: "Olga"}
    olga.post(f"{olga.address}/hold")
    monkeypatch.setattr(piles, "LEASE_SECONDS", -1)
    assert pat.next()["id"] == olga.next()["id"] == first


def test_the_second_of_two_marks_is_a_clash(course, olga, pat):
    sheet = pat.open("ada")
    olga.mark("ada", score="3", comment="Mine.")
    refused = pat.save(sheet, score="1")
    assert refused.status_code == 409 and "Olga gave this answer 3" in refused.json["error"]
    assert written(course, "ada").score == 3
    again = pat.open("ada", seen=sheet["stamp"])
    assert "The saved comment: Mine." in again["html"]
    assert pat.save(again, score="1").status_code == 200


def test_a_save_that_is_sent_twice_counts_once(olga):
    sheet = olga.open("ada")
    assert [olga.save(sheet, score="2", item=[1]).status_code for _ in range(2)] == [200, 200]
    assert olga.page("/history").count("Undo") == 1


def test_formgrader_clashes_and_its_score_has_no_ticks(course, olga):
    olga.mark("ada", score="2", item=[1])
    sheet = olga.open("ada")
    mark(course, "plain", "ada", "why", 3)
    assert "formgrader gave this answer 3" in olga.save(sheet, score="5").json["error"]
    assert written(course, "ada").rubric is None
    assert "checked" not in olga.open("ada")["html"]
    mark(course, "plain", "ben", "why", 1)
    held = [answer for answer in olga.desk.students if answer != olga.answer_id("ben")]
    assert olga.next(held=held)["id"] is None


def test_new_work_refuses_an_old_screen_and_holds_an_old_mark(course, olga):
    batch = olga.mark("ada", score="2", item=[1])
    sheet = olga.open("ben")
    for student in ("ada", "ben"):
        Work(course, "plain").write("why", "Second thoughts.").hand_in(student)
    grade(course, "plain")
    assert "work has changed" in olga.save(sheet, score="5").json["error"]
    olga.desk.refresh()
    assert olga.next()["marked"] == 1
    assert "changed after it was marked (its work)" in olga.open("ada")["html"]

    kept = olga.mark("ada", do="keep")
    assert written(course, "ada").score == 2 and written(course, "ada").rubric
    olga.undo(kept)
    assert written(course, "ada").held
    olga.undo(olga.mark("ada", do="withdraw"))
    assert written(course, "ada").held
    olga.undo(batch)
    assert (written(course, "ada").score, written(course, "ada").held) == (None, "")


def test_other_points_refuse_an_old_screen_and_a_mark_is_rescaled(course, olga):
    olga.mark("ada", score="4", item=[1, 2])
    sheet = olga.open("ben")
    with editing(course, "plain") as cells:
        cells["why"].metadata.nbgrader.points = 10
    grade(course, "plain")
    assert "question has changed" in olga.save(sheet, score="5").json["error"]
    assert "Rescale" in olga.open("ada")["html"]
    olga.mark("ada", do="rescale")
    assert (written(course, "ada").score, written(course, "ada").rubric) == (8, None)


def test_undoing_restores_all_of_a_mark_and_never_a_later_one(course, olga, pat):
    first = olga.mark("ada", score="2", item=[1], comment="One.")
    second = pat.mark("ada", score="5", item=[1, 2, 3], comment="Two.")
    assert olga.undo(first).status_code == 409
    assert olga.undo(second).json == {"answers": [olga.answer_id("ada")]}
    item = written(course, "ada")
    assert (item.score, item.comments, item.rubric.adjustment) == (2, ["One."], 0)
    history = olga.page("/history")
    assert history.count("Undo") == 3 and "Pat" in history and "(undo)" in history
    olga.undo(first)
    assert (written(course, "ada").comments, olga.next()["marked"]) == ([], 1)


@pytest.mark.parametrize(("lead", "other"), [("cy", "dee"), ("eli", "fox")])
def test_like_answers_are_marked_together(course, olga, lead, other):
    assert "one of 2 answers" in olga.open(lead)["html"]
    sheet = olga.open(lead, group=1)
    assert set(sheet["ids"]) == {olga.answer_id(lead), olga.answer_id(other)}
    assert ("Greetings from fox" in sheet["html"]) == (other == "fox")
    batch = olga.save(sheet, score="2", item=[1]).json["batch"]
    assert written(course, lead).score == written(course, other).score == 2
    olga.undo(batch)
    assert written(course, lead).score is written(course, other).score is None


def test_a_group_is_saved_whole_or_not_and_takes_nobody_s_answer(course, olga, pat):
    assert "one of" not in olga.open("cut")["html"]
    sheet = olga.open("cy", group=1)
    pat.mark("dee", score="1")
    assert olga.save(sheet, score="2").status_code == 409
    assert written(course, "cy").score is None
    pat.open("fox")
    assert olga.open("eli", group=1)["ids"] == [olga.answer_id("eli")]


def test_a_regrade_needs_a_reason(course, olga):
    olga.address = olga.questions["test_centre"]
    sheet = olga.open("ada", regrade=1)
    assert "The grader gave 3 of 3" in sheet["html"]
    assert "reason" in olga.save(sheet, score="1").json["error"]
    olga.mark("ada", score="1", reason="It uses a loop.", comment="No loops.")
    first = standing(course, "ada").items[0]
    assert (first.score, first.comments) == (1, ["No loops."])
    assert "It uses a loop." in olga.page("/students?q=ADA")


def test_a_backup_notices_other_ticks_with_the_same_score(course, olga):
    for item in (1, 2):
        olga.mark("ada", score="2", item=[item])
        before = backups(course)
        back_up(course)
        assert backups(course) != before
