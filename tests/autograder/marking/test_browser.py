"""`latent mark` as a process, driven by keys in a real browser."""

import io
import re
import shutil
import subprocess
import time

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from autograder.records.backups import backups
from tests.autograder.classroom import BIN, Work, feedback, grade, hand_in, table
from tests.autograder.marking.markers import BAIT, WAITING, standing, written

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


class App:
    def __init__(self, course):
        self.course, self.port = course, 0
        self.start()

    def start(self):
        words = ["mark", "plain", "--no-browser", "--name", "Olga", "--port", str(self.port)]
        self.process = subprocess.Popen(
            [BIN / "latent", *words], cwd=self.course.root, stdout=subprocess.PIPE, text=True
        )
        self.link = next(line for line in self.process.stdout if "/enter/" in line).split()[-1]
        self.address = self.link.partition("/enter/")[0]
        self.port = int(self.address.rpartition(":")[2])

    def stop(self):
        self.process.terminate()
        self.process.communicate()
        return self.process.returncode


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def app(course):
    app = App(course)
    yield app
    if app.process.poll() is None:
        app.stop()


@pytest.fixture
def visit(browser, app):
    """Opens a link in a browser of its own, which may only ask for the app's pages."""
    pages, faults = [], []

    def check(route):
        if route.request.url.startswith(app.address) and BAIT not in route.request.url:
            return route.continue_()
        faults.append(route.request.url)
        route.abort()

    def visit(link):
        page = browser.new_page()
        pages.append(page)
        page.context.route(re.compile("^http"), check)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.goto(link)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert faults == []


@pytest.fixture
def page(visit, app):
    return visit(app.link)


def start_marking(page):
    page.get_by_role("link", name="Mark", exact=True).first.click()
    page.wait_for_selector("[data-ready]")


def open_answer(page, app, student):
    page.goto(f"{app.address}/student?id={student}")
    address = page.locator("section.card a.button").last.get_attribute("href")
    page.goto(app.address + address.replace("&regrade=1", ""))
    page.wait_for_selector("[data-ready]")


def shown(page):
    return page.locator("form.sheet").get_attribute("data-id")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def move_on(page, *keys):
    answer = shown(page)
    press(page, *keys)
    expect(page.locator(f"form[data-id='{answer}']")).to_have_count(0)
    return answer


def invite(page, name):
    page.get_by_role("link", name="Markers").click()
    page.get_by_label("A marker's name").fill(name)
    page.get_by_role("button", name="Make a link").click()
    link = page.locator("code.link").inner_text()
    page.get_by_role("link", name="Questions").click()
    return link


def eventually(page, condition):
    """Playwright lets the page's requests through only while it is being waited on."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)


def test_two_markers_share_the_class_with_two_keys_an_answer(course, app, page, visit):
    other, marked, loads = visit(invite(page, "Pat")), [], []
    for marker in (page, other):
        start_marking(marker)
        marker.on("load", loads.append)
    while markers := [m for m in (page, other) if m.locator("form.sheet").count()]:
        marked += [move_on(marker, "f", "Enter") for marker in markers]
    assert len(marked) == len(set(marked)) == WAITING and not loads
    expect(page.locator("#progress")).to_have_text("9 of 9 marked")
    eventually(page, lambda: table(course, "plain")["ada"]["score"] == "15")

    page.get_by_role("link", name="Markers").click()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("revoked")).to_be_visible()
    assert other.reload().status == 403
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("Pat").first).to_be_visible()


def test_ticking_typing_reusing_undoing_and_editing_the_rubric(course, app, page):
    open_answer(page, app, "ada")
    press(page, "Enter")
    expect(page.get_by_text("Tick an item or type a score.")).to_be_visible()
    press(page, "1", "2", "3", "2")
    expect(page.get_by_label("Score")).to_have_value("3")
    press(page, "s", "7", "Enter")
    expect(page.get_by_text("between 0 and 5")).to_be_visible()
    page.get_by_label("Score").fill("2,5")
    press(page, "Escape", "c")
    page.keyboard.type("Say for 1 term why.")
    page.reload()
    expect(page.get_by_text("What you typed is restored")).to_be_visible()
    move_on(page, "c", "Control+Enter")
    expect(page.locator("#status")).to_contain_text("Saved")
    item = written(course, "ada")
    assert (item.score, item.comments) == (2.5, ["Say for 1 term why."])

    page.get_by_role("button", name="Say for 1 term why.").click()
    expect(page.locator("textarea")).to_have_value("Say for 1 term why.")
    second = move_on(page, "Escape", "0", "Enter")
    expect(page.locator("#progress")).to_have_text("3 of 9 marked")
    move_on(page, "u")
    assert shown(page) == second
    expect(page.locator("#progress")).to_have_text("2 of 9 marked")
    move_on(page, "ArrowRight")
    move_on(page, "ArrowLeft")
    assert shown(page) == second

    page.get_by_role("link", name="Rubric").click()
    page.get_by_label("Points of item 3").fill("2")
    press(page, "Enter")
    expect(page.get_by_text("This changes 1 mark.")).to_be_visible()
    page.get_by_role("button", name="Save, and change").click()
    expect(page.get_by_text("1 mark has changed")).to_be_visible()
    assert app.stop() == 0
    assert table(course, "plain")["ada"]["why"] == "3.5"
    assert "Say for 1 term why." in feedback(course, "plain", "ada")
    assert b"Say for 1 term why." in backups(course)[-1].read_bytes()


def test_a_clash_is_shown_with_both_marks(course, app, page, visit):
    other = visit(invite(page, "Pat"))
    open_answer(page, app, "ada")
    open_answer(other, app, "ada")
    expect(other.get_by_text("has this answer open too")).to_contain_text("Olga")
    move_on(page, "f", "Enter")
    expect(page.locator("#status")).to_contain_text("Saved")
    other.locator("textarea").fill("Too short.")
    move_on(other, "Escape", "1", "Enter")
    expect(other.locator("#outbox")).to_contain_text("Olga gave this answer 5")
    assert written(course, "ada").score == 5

    other.get_by_role("link", name="Look again").click()
    expect(other.locator(".sheet")).to_contain_text("Olga gave this answer 5")
    expect(other.locator("textarea")).to_have_value("Too short.")
    move_on(other, "Enter")
    eventually(page, lambda: written(course, "ada").score == 2)


def test_a_kill_loses_nothing_and_a_failed_save_is_sent_again(course, app, page):
    open_answer(page, app, "ben")
    move_on(page, "1", "Enter")
    expect(page.locator("#status")).to_contain_text("Saved")
    open_answer(page, app, "ada")
    children = psutil.Process(app.process.pid).children()
    app.process.kill()
    app.process.communicate()  # Which ends only once its children have gone too.
    assert children

    page.locator("textarea").fill("Typed in the dark.")
    move_on(page, "Escape", "f", "Enter")
    expect(page.locator("#outbox")).to_contain_text("Not saved")
    assert (written(course, "ben").score, written(course, "ada").score) == (2, None)
    app.start()
    page.context.request.get(app.link)
    expect(page.locator("#outbox")).to_be_empty()
    item = written(course, "ada")
    assert (item.score, item.comments) == (5, ["Typed in the dark."])


def test_marking_goes_on_while_the_class_is_graded_again(course, app, page):
    open_answer(page, app, "ben")
    Work(course, "plain").write("why", "Second thoughts.").hand_in("ben")
    with course.lock():  # As `latent grade` holds it.
        move_on(page, "f", "Enter")
        expect(page.locator("#status")).to_contain_text("Saved")
    command = [BIN / "latent", "grade", "plain", "--force"]
    with subprocess.Popen(command, cwd=course.root, stdout=subprocess.PIPE) as grading:
        while page.locator("form.sheet").count():
            if page.get_by_text("The mark is held back.").count():
                break
            move_on(page, "1", "Enter")
            page.wait_for_timeout(500)
        grading.communicate()
    assert grading.returncode == 0 and written(course, "ben").held

    page.goto(app.address)
    start_marking(page)
    expect(page.locator("form.sheet")).to_be_visible()
    while not page.get_by_text("Second thoughts.").count():
        move_on(page, "1", "Enter")
        expect(page.locator("form.sheet")).to_be_visible()
    press(page, "Enter")
    expect(page.get_by_text("Keep the earlier mark, or")).to_be_visible()
    press(page, "k")
    eventually(page, lambda: written(course, "ben").score == 5)
    expect(page.locator("#outbox")).to_be_empty()


def test_students_files_and_markup_do_nothing(app, page):
    open_answer(page, app, "mal")
    expect(page.locator("[name=score]")).to_have_count(1)
    assert page.locator(".file img").evaluate("image => image.naturalWidth") == 40
    press(page, "n")
    expect(page.locator("dialog")).to_contain_text("Overflow.")
    assert page.locator("a[href^=javascript], .work :is(script, style, iframe)").count() == 0
    assert page.evaluate("window.ran") is None
    page.goto(f"{app.address}/student?id=mal")
    expect(page.get_by_role("link", name="img src=x onerror")).to_be_visible()
    assert page.evaluate("window.ran") is None


def test_a_photo_fits_and_turns(course, app, page):
    Image.new("RGB", (4000, 3000), "ivory").save(photo := io.BytesIO(), "JPEG")
    hand_in(course, "plain", "ben", {"IMG 1.jpg": photo.getvalue()})
    grade(course, "plain")
    open_answer(page, app, "ben")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    press(page, "r")
    expect(page.locator(".file img")).to_have_js_property("naturalWidth", 1500)


def test_a_group_a_regrade_and_a_case(course, app, page):
    open_answer(page, app, "eli")
    eventually(
        page,
        lambda: (
            page.reload()
            and page.wait_for_selector("[data-ready]")
            and page.get_by_text("one of 2").count()
        ),
    )
    press(page, "g")
    expect(page.get_by_text("Greetings from fox")).to_be_visible()
    move_on(page, "0", "Enter")
    eventually(page, lambda: written(course, "eli").score == written(course, "fox").score == 0)

    page.get_by_role("link", name="Students").click()
    page.get_by_label("A name or an id").fill("fox")
    press(page, "Enter")
    page.get_by_role("link", name="Change").first.click()
    page.wait_for_selector("[data-ready]")
    press(page, "s", "2", "Enter")
    expect(page.get_by_text("Give a reason")).to_be_visible()
    page.keyboard.type("A loop.")
    press(page, "Enter")
    expect(page.locator(".total")).to_have_text("9 of 15")
    expect(page.locator(".change").first).to_contain_text("A loop.")

    page.get_by_role("link", name="Needs a person").click()
    page.get_by_role("link", name="cut", exact=True).click()
    page.get_by_label("The reason for giving 0").fill("No new upload came.")
    press(page, "Enter")
    page.get_by_role("button", name="Settle").click()
    expect(page.get_by_text("Settled by Olga")).to_be_visible()
    assert (standing(course, "cut").status, standing(course, "cut").reasons) == ("graded", [])
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("h1")).to_contain_text("the class")
