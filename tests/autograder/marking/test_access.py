"""Tokens, addresses, students' files, and starting the app."""

import re
import socket
from importlib.util import find_spec
from pathlib import Path

import pytest
from filelock import FileLock

from tests.autograder.classroom import latent, new_course, run
from tests.autograder.marking.markers import running, written


def test_no_page_opens_without_a_link(olga):
    app = olga.client.application
    stranger = app.test_client()
    for rule in app.url_map.iter_rules():
        if rule.endpoint != "static":
            method = "POST" if "POST" in rule.methods else "GET"
            address = re.sub("<.*?>", "1", rule.rule)
            response = stranger.open(address, method=method, headers={"Origin": "http://localhost"})
            assert response.status_code == 403 and "plain" not in response.text, rule


def test_the_owner_gives_a_link_and_revokes_it(course, olga, pat):
    assert pat.client.get("/markers").status_code == 403
    page = olga.submit("/markers", name=" Grace  Hopper ").text
    link = re.search(r"http://localhost(/enter/[\w-]+)", page)[1]
    assert link.rpartition("/")[2].encode() not in course.gradebook.read_bytes()
    grace = olga.client.application.test_client()
    assert "Grace Hopper" in grace.get(link, follow_redirects=True).text
    assert olga.submit("/markers", name="Grace Hopper").status_code == 422
    olga.submit("/markers", name="Grace Hopper", do="revoke")
    assert grace.get("/").status_code == grace.get(link).status_code == 403


def test_the_link_that_opens_the_browser_works_once(olga):
    app = olga.client.application
    link = f"/enter/{app.extensions['access'].stand_in(olga.token)}"
    assert [app.test_client().get(link).status_code for _ in range(2)] == [302, 403]


def test_host_and_origin_are_checked(course, olga):
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80"):
        assert olga.client.get(f"/enter/{olga.token}", headers={"Host": host}).status_code == 400
    for host in ("127.0.0.1:9000", "[::1]:9000"):
        assert olga.client.get(f"/enter/{olga.token}", headers={"Host": host}).status_code == 302
    fields = {"answer": "{id}:{stamp}".format(**olga.open("ada")), "score": "5"}
    for origin in ("http://other.example", "http://localhost:8888", "null", None):
        headers = {"Origin": origin} if origin else {}
        assert (
            olga.client.post(f"{olga.address}/save", data=fields, headers=headers).status_code
            == 403
        )
    assert written(course, "ada").score is None


def test_behind_a_proxy_links_and_cookies_are_for_https(course):
    with running(course, "https://marks.example") as let_in:
        olga, there = let_in("Olga"), {"base_url": "http://marks.example"}
        assert "https://marks.example/enter/" in olga.submit("/markers", name="Pat").text
        assert "Secure" in olga.client.get(f"/enter/{olga.token}", **there).headers["Set-Cookie"]
        headers = {"Origin": "https://marks.example"}
        assert olga.client.post("/names", headers=headers, **there).status_code == 302


def test_only_a_real_pdf_is_shown_by_the_browser(olga):
    address = f"/answers/{olga.answer_id('mal')}/files"
    files = [olga.client.get(f"{address}/{number}") for number in range(4)]
    shown = [file.data for file in files if "attachment" not in file.headers["Content-Disposition"]]
    assert shown == [b"%PDF-1.4"]
    assert {file.mimetype for file in files} == {"application/pdf", "application/octet-stream"}
    assert olga.client.get(f"{address}/4").status_code == 404


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--host", "marks.example"], "--url"), (["--url", "https://marks.example/a"], "no path")],
)
def test_addresses_that_cannot_work_are_refused(course, arguments, message):
    assert message in latent(course.root, "mark", "plain", *arguments).output


def test_what_keeps_the_app_from_starting_is_named(course, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = str(ours.getsockname()[1])
        assert "another --port" in latent(course.root, "mark", "plain", "--port", port).output
    with FileLock(course.state / "marking-plain.lock"):
        assert "running already" in latent(course.root, "mark", "plain").output
    fresh = new_course(tmp_path / "fresh", "plain")
    assert "latent grade plain" in latent(fresh.root, "mark", "plain").output


def test_the_app_imports_nothing_that_only_unix_has():
    script = "import sys, autograder.marking.server; print(*sys.modules)"
    modules = run(".", "python", "-c", script).stdout.split()
    ours = [Path(find_spec(name).origin) for name in modules if name.startswith("autograder")]
    unix = re.compile(r"(?m)^(import|from) (resource|fcntl|pwd|grp|termios|landlockpy|pyseccomp)")
    assert len(ours) > 20 and not [path for path in ours if unix.search(path.read_text())]
