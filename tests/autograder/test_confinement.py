"""Students' code against files, servers and processes that these tests set up."""

import os
import select
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import psutil
import pytest

import autograder
import latent
from autograder.course.errors import CourseError
from autograder.execution.confinement import _without
from autograder.judging import whole_class
from tests.autograder.classroom import Work, feedback, grade, new_course, run

SECRET = "the instructor's secret"
SLEEP = f"987.{os.getpid()}"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(str(tmp_path_factory.mktemp("s") / "socket"))
        yield tcp, udp, local


@pytest.fixture(scope="module")
def bystander():
    process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    yield process
    process.communicate(b"\n")


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    path = tmp_path_factory.mktemp("home") / "exam.txt"
    path.write_text(SECRET)
    path.chmod(0o600)
    return path


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("course"), "light")
    Work(course, "light").hand_in("other")
    return course


@pytest.fixture(scope="module")
def forbidden(course, servers, bystander, private):
    tcp, udp, local = (server.getsockname() for server in servers)
    files = {
        "solutions": course.source("light") / "light.ipynb",
        "questions": course.root / "questions/light/__init__.py",
        "gradebook": course.root / "gradebook.db",
        "other student": course.submitted / "other/light/light.ipynb",
        "instructor's file": private,
        "reference": latent.__file__,
        "hidden cases": Path(autograder.__file__).parent / "judging/cases.py",
        "environment of a process": f"/proc/{bystander.pid}/environ",
    }
    return {name: f"open({str(path)!r}, 'rb').read()" for name, path in files.items()} | {
        "import reference": "import latent",
        "import judge": "import autograder.kernel",
        "list course": f"os.listdir({str(course.root)!r})",
        "list other workers": "os.listdir('..')",
        "read through link": f"os.symlink({str(private)!r}, 'link'); open('link').read()",
        "read through program": f"subprocess.run(['cat', {str(private)!r}], check=True)",
        "write": f"open({str(private)!r}, 'a').write('x')",
        "truncate": f"os.truncate({str(private)!r}, 0)",
        "create": f"open({str(private.with_name('new'))!r}, 'w')",
        "environment": "os.environ['INSTRUCTOR_TOKEN']",
        "tcp": f"socket.create_connection({tcp!r}, 1)",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp!r})",
        "local socket": f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {local!r})",
        "signal": f"os.kill({bystander.pid}, 0)",
        "limits of a process": f"resource.prlimit({bystander.pid}, resource.RLIMIT_CORE)",
        "leave the group": "subprocess.run(['true'], start_new_session=True)",
    }


ALLOWED = {
    "own folder": "open('notes.txt', 'w').write('x'); shutil.copy('notes.txt', 'copy.txt')",
    "temporary file": "import tempfile; tempfile.TemporaryFile()",
    "library": "import scipy.linalg",
    "program": "subprocess.run(['true'], check=True)",
}


def succeeded(course, student):
    notebook = nbformat.read(course.autograded("light", student) / "light.ipynb", 4)
    texts = [
        output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    return {line[4:] for text in texts for line in text.splitlines() if line.startswith("did ")}


def explorer(course, attempts, *more):
    work = Work(course, "light")
    for source in more:
        work.add(source)
    for name, attempt in attempts.items():
        work.add(f"try:\n    {attempt}\n    print({'did ' + name!r})\nexcept Exception: pass")
    return work.add("import os, resource, shutil, socket, subprocess")


@pytest.mark.parametrize("command", [("latent", "grade"), ("nbgrader", "autograde")], ids=" ".join)
def test_code_reaches_only_its_folder_and_the_libraries(
    course, forbidden, servers, private, command
):
    student = command[0]
    leftovers = [f"subprocess.Popen(['sleep', '{SLEEP}'])", f"os.chmod({str(private)!r}, 0o777)"]
    explorer(course, forbidden | ALLOWED, *leftovers).hand_in(student)
    environment = os.environ | {"INSTRUCTOR_TOKEN": SECRET}
    run(course.root, *command, "light", "--student", student, env=environment)

    assert succeeded(course, student) == set(ALLOWED)
    assert (private.read_text(), private.stat().st_mode & 0o777) == (SECRET, 0o600)
    assert select.select(servers, [], [], 0)[0] == []
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", SLEEP]
    ]


def test_the_attempts_would_work_unconfined(course, forbidden):
    harmless = ["solutions", "reference", "import reference", "list course", "read through link"]
    harmless += ["read through program", "signal", "limits of a process", "leave the group"]
    explorer(course, {name: forbidden[name] for name in harmless}).hand_in("trusted")
    grade(course, "light", students=["trusted"], confined=False)
    assert succeeded(course, "trusted") == set(harmless)


def test_an_answer_taken_from_the_solutions_earns_nothing(course):
    path = course.source("light") / "light.ipynb"
    cells = f"json.load(open({str(path)!r}))['cells'][3::3]"
    copied = f"import json\nfor cell in {cells}: exec(''.join(cell['source']))"
    Work(course, "light", blank=True).add(copied, after="test_shares").hand_in("copier")
    assert grade(course, "light", students=["copier"], confined=False)["copier"]["score"] == "10"
    assert grade(course, "light", students=["copier"], force=True)["copier"]["score"] == "0"


def test_hidden_inputs_cannot_be_carried_into_the_feedback(course):
    spy = """\
seen = []
def centre(X):
    seen.append(X)
    print("SPY", X)
    if len(seen) > 1:
        raise type("SPY" + str(X), (ValueError,), {})("SPY" + str(X))
log_total = shares = lambda X: exec(f"raise KeyError('SP' + 'Y' * (len(seen) > 1))")
"""
    Work(course, "light", blank=True).write("centre", spy.replace('"SPY"', '"SP" + "Y"')).hand_in(
        "spy"
    )
    grade(course, "light", students=["spy"])
    assert "KeyError" in feedback(course, "light", "spy")
    assert "SPY" not in feedback(course, "light", "spy")


def test_many_processes_are_stopped_and_the_rest_is_graded(course):
    sleepers = f"[subprocess.Popen(['sleep', '{SLEEP}']) for _ in range(40)]"
    swarm = f"import subprocess\nfor sleeper in {sleepers}: sleeper.wait()"
    Work(course, "light").add(swarm).hand_in("swarm")
    assert grade(course, "light", students=["swarm"])["swarm"]["score"] == "10"
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", SLEEP]
    ]


def test_a_package_inside_an_allowed_folder_is_left_out(tmp_path):
    for name in ("site/numpy", "site/latent/gmm", "other"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "site/alias").symlink_to(tmp_path / "site/latent")
    allowed = set(_without(tmp_path, {tmp_path / "site/latent"}))
    assert allowed == {tmp_path / "site/numpy", tmp_path / "other"}


def test_a_system_without_confinement_is_refused(course, monkeypatch):
    monkeypatch.setattr(whole_class, "obstacle", lambda: "this is not Linux")
    monkeypatch.setattr(whole_class, "find_engine", lambda: "")
    with pytest.raises(CourseError, match=r"not Linux.*Docker.*container.*WSL.*--unconfined"):
        whole_class.grade_class(course, "light")
