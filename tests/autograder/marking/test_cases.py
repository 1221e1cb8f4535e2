"""The list of those who need a person, and finding a student."""

import re
from urllib.parse import urljoin

from autograder.records.classes import handins
from autograder.records.gradebook import open_gradebook
from tests.autograder.classroom import grade, hand_in
from tests.autograder.marking.markers import form_fields, standing


def settle(marker, action="settle"):
    finding = standing(marker.desk.course, "cut").findings[0]
    files = handins(marker.desk.gradebook, "plain")["cut"].files
    fields = {"id": "cut", "files": files, "finding": finding, "do": action}
    return marker.submit("/student/settle", note="Marked from her e-mail.", **fields)


def test_a_case_is_settled_once_it_has_scores_and_until_its_work_changes(course, olga):
    assert "/student?id=cut" in olga.page("/cases")
    assert settle(olga).status_code == 422
    olga.mark("cut", score="2")
    settle(olga, "zero")
    assert [item.score for item in standing(course, "cut").items] == [0, 0, 0, 2]
    assert settle(olga).status_code == 303
    assert grade(course, "plain", force=True, students=["cut"])["cut"]["notes"] == ""
    assert "Settled by Olga" in olga.page("/student?id=cut")
    assert "Settled" in olga.page("/cases")
    settle(olga, "reopen")
    assert standing(course, "cut").reasons
    settle(olga)

    seen = form_fields(olga.client.get("/student?id=cut").text) | {"do": "settle"}
    hand_in(course, "plain", "cut", {"more.txt": "Sorry."})
    grade(course, "plain")
    assert not standing(course, "cut").settled
    assert olga.submit("/student/settle", **seen).status_code == 409


def test_formgrader_s_names_and_flag_are_seen(course, olga):
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_student("ben", first_name="Zoë <b>", last_name="Núñez")
        gradebook.find_submission_notebook("plain", "plain", "ben").flagged = True
        gradebook.db.commit()
    assert "Zoë &lt;b&gt; Núñez" in olga.client.get("/cases").text
    assert "It is faster." in olga.page("/students?q=nunez, zoe")
    assert "Nobody" in olga.page("/students?q=nobody")
    olga.submit("/student/settle", **form_fields(olga.client.get("/student?id=ben").text))
    assert standing(course, "ben").reasons == []


def test_work_that_may_be_another_class_s_is_admitted(course, olga):
    handin = handins(olga.desk.gradebook, "plain")["ben"]
    handin.class_doubt = "it came in on 2020-01-31"
    olga.desk.gradebook.db.commit()
    assert standing(course, "ben").status == "held back"
    olga.submit("/student/settle", **form_fields(olga.client.get("/student?id=ben").text))
    assert standing(course, "ben").status == "needs marking"


def test_every_link_leads_somewhere(olga):
    olga.mark("ada", score="2", item=[1])
    seen, waiting = set(), ["/"]
    while waiting:
        response = olga.client.get(address := waiting.pop(), follow_redirects=True)
        assert response.status_code == 200, address
        links = re.findall(r'href="([^"#:]+)["#]', response.text) * (
            response.mimetype == "text/html"
        )
        found = {
            urljoin(response.request.path, link.replace("&amp;", "&")) for link in links
        } - seen
        seen |= found
        waiting += found
    assert {"/grades/overview", "/markers", "/student?id=mal"} <= seen
