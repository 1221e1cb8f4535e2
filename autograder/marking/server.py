"""Starting the app, and stopping it with the reports current."""

import getpass
import logging
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import click
import waitress
from filelock import FileLock, Timeout

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.marking.access import LOOPBACK, Access
from autograder.marking.app import MAX_REQUEST_BYTES, create_app
from autograder.marking.desk import Desk
from autograder.marking.upkeep import upkeep
from autograder.records.gradebook import open_gradebook
from autograder.records.markers import issue_token

THREADS = 8


def serve(
    course: Course,
    assignment: str,
    name: str | None,
    host: str,
    port: int,
    url: str | None,
    opens_browser: bool,
) -> None:
    """Run until interrupted. It never takes the course's lock, so `latent grade` can run too."""
    course.require(assignment)
    access = Access(" ".join((name or getpass.getuser()).split()), _origin(url, host))
    with open_gradebook(course) as gradebook:
        if not any(a.name == assignment and a.num_submissions for a in gradebook.assignments):
            raise CourseError(f"Nothing is graded yet. Run `latent grade {assignment}` first.")
        with _only_app(course, assignment), _listening(host, port) as listener:
            desk = Desk(course, gradebook, assignment)
            token = issue_token(gradebook, access.owner)
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)
            server = waitress.create_server(
                create_app(desk, access),
                sockets=[listener],
                threads=THREADS,
                max_request_body_size=MAX_REQUEST_BYTES,
            )
            bound, port = listener.getsockname()[:2]
            local = {"127.0.0.1": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::1": "[::1]"}.get(bound)
            address = f"http://{local}:{port}" if local else access.url
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            sys.setswitchinterval(0.0005)  # Or each query of a request waits 5 ms for the upkeep.
            with upkeep(desk):
                click.echo(f"Marking {assignment} as {access.owner}. Stop with Ctrl+C.")
                click.echo(f"Your link: {address}/enter/{token}")
                if (access.url or "").startswith("http:"):
                    click.echo("Without HTTPS, whoever can read this network can take a link.")
                if opens_browser:  # A text browser would not return.
                    link = f"{address}/enter/{access.stand_in(token)}"
                    threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
                server.run()
                click.echo("Every saved mark is in the gradebook. Writing the reports.")


def _origin(url: str | None, host: str) -> str | None:
    if url is None:
        if host not in LOOPBACK:
            raise CourseError(f"With --host {host}, also give the markers' address with --url.")
        return None
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/"):
        raise CourseError(f"--url must be like https://marks.example.edu, with no path: not {url}.")
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(default_port)}"


@contextmanager
def _only_app(course: Course, assignment: str) -> Iterator[None]:
    """A second one would hand out the same answers."""
    lock = FileLock(course.state / f"marking-{assignment}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CourseError(
            f"`latent mark {assignment}` is running already. Use its link, or ask for your own."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise CourseError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. Choose another --port."
        ) from None
