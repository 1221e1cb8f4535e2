"""A student's path through a real JupyterLab."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.autograder.classroom import BIN
from tests.autograder.student import full_course, half_finished, unpack

pytestmark = pytest.mark.browser

PATIENCE = 120_000


@contextlib.contextmanager
def jupyterlab(notebook, home, scheme):
    """Yield a page that shows the notebook, in the light or the dark theme."""
    settings = {
        "apputils-extension/themes": {"theme": f"JupyterLab {scheme.title()}"},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }
    for name, values in settings.items():
        path = home / f"settings/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    environment = os.environ | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--LabApp.extension_manager=readonly",
    ]
    server = subprocess.Popen([BIN / "jupyter-lab", *options], cwd=notebook.parent, env=environment)
    try:
        while not any(home.glob("runtime/jpserver-*-open.html")):
            assert server.poll() is None
            time.sleep(0.2)
        (record,) = (json.loads(p.read_text()) for p in home.glob("runtime/jpserver-*.json"))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1300, "height": 2700})
            page.set_default_timeout(PATIENCE)
            page.goto(f"{record['url']}lab/tree/{notebook.name}?token={record['token']}")
            page.get_by_text(re.compile(r"\| Idle")).wait_for()
            yield page
    finally:
        server.terminate()
        server.wait()


def restart_and_run_all(page):
    page.get_by_role("menuitem", name="Kernel").click()
    page.locator(".lm-Menu").get_by_text("Restart Kernel and Run All Cells").click()
    page.locator(".jp-Dialog .jp-mod-accept").click()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_student_runs_all_and_debugs(tmp_path, scheme):
    work = half_finished(full_course(tmp_path / "course")).add("# Mine", after="test_centre")
    with jupyterlab(unpack(work, tmp_path), tmp_path, scheme) as page:
        restart_and_run_all(page)
        reports = page.locator(".selfcheck")
        expect(reports.last).to_contain_text("Checked here: 4 of 10 points", timeout=PATIENCE)
        expect(reports.last).to_contain_text("Not finished: 3 answers are blank")
        expect(reports.first).to_contain_text("You subtract the rows' means.")
        expect(reports.first.locator("b[style*=background]")).to_have_count(24)
        page.screenshot(path=tmp_path / f"{scheme}.png")

        editor = page.locator(".cm-content", has_text="def centre")
        editor.fill("def centre(X):\n    top = 6 * 7\n    breakpoint()\n    return X[top]")
        editor.press("Shift+Enter")
        last = page.locator(".cm-content", has_text="# Mine")
        last.fill('# Mine\ncheck("centre")\n%debug')
        last.press("Shift+Enter")
        for command in ("p top + 1000", "c", "p top + 2000", "q"):
            page.locator(".jp-Stdin-input").fill(command)
            prompt = page.locator(".jp-Stdin-input").element_handle()
            prompt.press("Enter")
            prompt.wait_for_element_state("hidden")
        expect(page.locator(".jp-Cell", has=last)).to_contain_text(
            re.compile("1042.*raised IndexError.*2042", re.DOTALL)
        )
