"""Feedback on a phone, and the overview's links from the disk and from JupyterLab."""

import io
import json
import os
import shutil
import subprocess
import time

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from autograder.reports.writing import feedback_path, overview_path
from tests.autograder.classroom import BIN, Work, grade, hand_in, mark, new_course

pytestmark = pytest.mark.browser

STUDENT = "ada #1"
ANSWER = f"""![](photo.jpg) ![](drawing.svg) ![](https://example.org/a.png)

$${" + ".join(["x_i^2"] * 60)}$$

- in a list, ${" + ".join(["x_i^2"] * 60)}$

|{" a long heading |" * 12}
|{"---|" * 12}

{"unbroken" * 40} <img src=x onerror="window.ran = 1">"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("home") / "my course (new)", "plain")
    Image.new("RGB", (4000, 3000), "grey").save(photo := io.BytesIO(), "JPEG")
    drawing = '<svg width="50" height="50" onload="window.ran = 1"><circle r="40"/></svg>'
    files = {"photo.jpg": photo.getvalue(), "drawing.svg": drawing}
    files["plain.ipynb"] = Work(course, "plain").write("why", ANSWER).text()
    hand_in(course, "plain", STUDENT, files)
    grade(course, "plain")
    mark(course, "plain", STUDENT, "why", 2)
    grade(course, "plain")
    return course


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


def test_a_page_fits_a_phone_and_asks_for_nothing(course, page):
    asked = []
    page.route("http*://**", lambda route: (asked.append(route.request.url), route.abort()))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(overview_path(course, "plain").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name=STUDENT).click()
    expect(page.get_by_text("12 of 15")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    widths = page.locator(".answer img[src]").evaluate_all("all => all.map(i => i.naturalWidth)")
    assert widths == [1400, 50]
    assert (asked, page.evaluate("window.ran")) == ([], None)
    assert feedback_path(course, "plain", STUDENT).stat().st_size < 100_000


@pytest.mark.parametrize("depth", [0, 1], ids=["started in the course", "started above it"])
def test_the_overviews_links_work_in_jupyterlab(course, page, tmp_path, depth):
    served = [course.root, *course.root.parents][depth]
    names = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    command = [BIN / "jupyter-lab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--ServerApp.base_url=/user/me/", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    environment = os.environ | dict.fromkeys(names, str(tmp_path))
    with subprocess.Popen(command, cwd=served, env=environment) as process:
        try:
            info = tmp_path / f"jpserver-{process.pid}.json"
            while not (info.is_file() and info.read_text().endswith("}")):
                assert process.poll() is None
                time.sleep(0.1)
            server = json.loads(info.read_text())
            path = overview_path(course, "plain").relative_to(served)
            page.set_default_timeout(120_000)
            page.goto(f"{server['url']}lab/tree/{path}?token={server['token']}")
            viewer = page.frame_locator(".jp-HTMLViewer iframe")
            viewer.get_by_role("link", name=STUDENT).click()
            viewer.frame_locator("iframe").get_by_text("12 of 15").wait_for()
            page.screenshot(path=tmp_path / "lab.png")
        finally:
            process.terminate()
