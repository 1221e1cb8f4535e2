"""Grading in real Podman containers, on a base image that debootstrap makes."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from autograder.judging import whole_class
from autograder.judging.container import outside
from tests.autograder.classroom import Work, grade, hand_in, new_course
from tests.autograder.test_confinement import explorer, succeeded

pytestmark = pytest.mark.container

BASE = "localhost/latent-test-base"
# For a machine that is itself a container. Only the build uses the host's network.
PODMAN_SETTINGS = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "host"
[engine]
runtime = "runc"
"""
IN_A_POOL = "import multiprocessing\nwith multiprocessing.Pool(2) as p: AXIS = p.map(int, '0')[0]"
CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    folder = tmp_path_factory.mktemp("podman")
    (folder / "containers.conf").write_text(PODMAN_SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINERS_CONF", str(folder / "containers.conf"))
        if subprocess.run(["podman", "image", "exists", BASE]).returncode:
            root, packages = folder / "root", "--include=python3-venv,libseccomp2,ca-certificates"
            subprocess.run(
                ["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True
            )
            shutil.copy(
                Path("/", CERTIFICATES), root / CERTIFICATES
            )  # Trust what this machine does.
            (root / "etc/pip.conf").write_text(f"[global]\ncert = /{CERTIFICATES}\n")
            subprocess.run(["tar", "-C", root, "-cf", folder / "base.tar", "."], check=True)
            subprocess.run(["podman", "import", folder / "base.tar", BASE], check=True)
        yield


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("course"), "light", "plain")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Latent.base_image = {BASE!r}\n")
    course = type(course)(course.root)
    for name in ("light", "plain"):
        Work(course, name).hand_in("right")
        Work(course, name).answer("centre", "return X").hand_in("wrong", "übung (1).ipynb")
        Work(course, name).answer("centre", "while True: pass").hand_in("endless")
        Work(course, name).add(IN_A_POOL).answer("centre", "return X - X.mean(AXIS)").hand_in(
            "pool"
        )
        hand_in(course, name, "cut", {"a.ipynb": "{", "notes.txt": "Overflow."})
    return course


@pytest.fixture(params=["with Landlock", "without Landlock"])
def in_containers(request, podman, monkeypatch):
    def switch():
        monkeypatch.setattr(whole_class, "obstacle", lambda: "this is not Linux")
        if request.param == "without Landlock":
            lacking = "import landlockpy; landlockpy.abi_version = lambda: 0\n"
            monkeypatch.setattr(outside, "START", lacking + outside.START)

    return switch


@pytest.mark.parametrize("assignment", ["light", "plain"])
def test_the_scores_are_those_of_this_machine(course, in_containers, assignment):
    students = ["right", "wrong", "endless", "pool", "cut"]
    expected = grade(course, assignment, students=students, force=True)
    assert [expected[student]["score"] for student in students] == ["10", "7", "7", "10", ""]
    in_containers()
    assert grade(course, assignment, students=students, force=True) == expected
    assert not subprocess.check_output(
        ["podman", "ps", "--all", "--quiet", "--filter=label=latent"]
    )


def test_code_reaches_no_answer_no_other_student_and_no_network(course, in_containers):
    in_containers()
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            "solutions": f"open('{outside.ROOT}/course/solutions/light/light.ipynb').read()",
            "library": f"open('{outside.ROOT}/packages/latent/logspace.py').read()",
            "import reference": "import latent",
            "list submissions": f"os.listdir('{outside.ROOT}')",
            "the host's course": f"os.listdir({str(course.root)!r})",
            "other workers": "os.listdir('..')",
            "the grader's pipe": "open('/proc/1/fd/1', 'wb')",
            **{f"leave in {f}": f"open('{f}/note', 'w')" for f in ("/tmp", "/var/tmp", "/dev/shm")},
            "network": f"socket.create_connection({server.getsockname()!r}, 1)",
            "own folder": "open('notes.txt', 'w').write('x')",
            "is in a container": f"os.stat({outside.INTERPRETER!r})",
        }
        explorer(course, attempts).hand_in("explorer")
        assert (
            grade(course, "light", students=["explorer"], force=True)["explorer"]["score"] == "10"
        )
    assert succeeded(course, "explorer") == {"own folder", "is in a container"}
    assert not Path(outside.INTERPRETER).exists()
