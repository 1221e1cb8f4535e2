"""Marking a written answer in formgrader, in a real browser."""

import io
import json
import os
import shutil
import subprocess
import time

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect, sync_playwright

from autograder.records.gradebook import open_gradebook
from tests.autograder.classroom import BIN, Work, feedback, grade, hand_in, new_course

pytestmark = pytest.mark.browser

ANSWER = "Overflow. <img src='none.png' onerror='window.ran = 1'><script>window.ran = 1</script>"


@pytest.fixture
def course(tmp_path):
    course = new_course(tmp_path / "course", "plain")
    photograph = io.BytesIO()
    Figure(figsize=(2, 1), facecolor="grey").savefig(photograph, format="jpeg")
    work = Work(course, "plain").write("why", f"{ANSWER}\n\n![](page.jpg)")
    work.add("import matplotlib.pyplot as plt\nplt.plot([1, 3, 2]);", after="why")
    files = {"w/hw.ipynb": work.text(), "w/page.jpg": photograph.getvalue(), "my proof.pdf": "%PDF"}
    hand_in(course, "plain", "ada", files)
    grade(course, "plain")
    return course


@pytest.fixture
def server(course, tmp_path):
    environment = os.environ | {
        "JUPYTER_RUNTIME_DIR": str(tmp_path),
        "JUPYTER_CONFIG_DIR": str(tmp_path),
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    }
    command = [BIN / "jupyter-lab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, cwd=course.root, env=environment) as process:
        info = tmp_path / f"jpserver-{process.pid}.json"
        while not (info.is_file() and info.read_text().endswith("}")):
            assert process.poll() is None
            time.sleep(0.1)
        yield json.loads(info.read_text())
        process.terminate()


def test_a_marker_has_all_at_hand_and_the_mark_counts(course, server, tmp_path):
    with open_gradebook(course) as gradebook:
        submission = gradebook.find_submission_notebook("plain", "plain", "ada").id
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.route(
            "**/*",
            lambda r: r.continue_() if r.request.url.startswith(server["url"]) else r.abort(),
        )
        page.goto(f"{server['url']}formgrader?token={server['token']}")
        page.goto(f"{server['url']}formgrader/submissions/{submission}/", wait_until="networkidle")
        page.screenshot(path=tmp_path / "formgrader.png", full_page=True)

        expect(page.get_by_text("Five points for naming overflow.")).to_be_visible()
        for picture in ("img[src='page.jpg']", "img[src^='data:image/png']"):
            assert page.locator(picture).evaluate("image => image.naturalWidth") > 0
        attached = page.get_by_role("link", name="my proof.pdf").evaluate("link => link.href")
        assert page.request.get(attached).body() == b"%PDF"
        assert page.evaluate("window.ran") is None

        for field, text in (("input#why", "4"), ("textarea#why-comment", "And underflow?")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.fill(field, text)
                page.locator(field).blur()

    row = grade(course, "plain", force=True)["ada"]
    assert (row["status"], row["score"]) == ("graded", "14")
    assert "And underflow?" in feedback(course, "plain", "ada")
