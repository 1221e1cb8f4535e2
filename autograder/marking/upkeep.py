"""Between requests, the piles follow the gradebook and the reports follow the marks."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from filelock import Timeout
from sqlalchemy.exc import SQLAlchemyError

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.marking.desk import Desk
from autograder.marking.groups import Sorter
from autograder.records.backups import back_up
from autograder.reports.writing import refresh_reports

#: After a turn comes a rest of this many seconds, or of so many times its length if that is more.
REST_SECONDS, REST_FACTOR, LONGEST_REST = 1.0, 4, 10.0
#: Backups rotate, so one after each mark would soon push out those from before a mistake.
BACKUP_SECONDS = 600


@contextmanager
def upkeep(desk: Desk) -> Iterator[None]:
    """Keep all current while the block runs. Reports get a process, so as to slow no save."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    arguments = (theirs, desk.course.root, desk.assignment)
    reporter = context.Process(target=_report_on_request, args=arguments, daemon=True)
    reporter.start()
    theirs.close()
    stop, sorter = threading.Event(), Sorter(desk)

    def index() -> bool:
        desk.refresh()
        sorter.sort(stop.is_set)
        return True

    def report(is_last: bool = False) -> bool:
        ours.send(is_last)
        reply = ours.recv()
        if isinstance(reply, str):
            raise CourseError(f"The reports could not be written: {reply}")
        desk.cases = desk.cases if reply is None else reply
        return reply is not None

    threads = [
        threading.Thread(target=_on_each_change, args=(desk, job, stop), daemon=True)
        for job in (index, report)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        with ours:
            report(is_last=True)
        reporter.join()


def _on_each_change(desk: Desk, job: Callable[[], bool], stop: threading.Event) -> None:
    """Run `job` until it succeeds, and again whenever anyone has changed the gradebook."""
    done, rest = None, 0.0
    while not stop.wait(rest):
        started, path = time.monotonic(), desk.course.gradebook
        try:
            state = desk.writes, path and path.stat().st_mtime_ns
            if state != done and job():
                done = state
            desk.troubles[job.__name__] = ""
        except (CourseError, SQLAlchemyError, OSError, EOFError) as error:
            desk.troubles[job.__name__] = str(getattr(error, "orig", error)) or repr(error)
        finally:
            desk.gradebook.db.remove()
        rest = min(max(REST_SECONDS, REST_FACTOR * (time.monotonic() - started)), LONGEST_REST)


def _report_on_request(pipe: Connection, root: Path, assignment: str) -> None:
    """Reply with how many students need a person, None if the course is busy, or what failed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends when the app's end of the pipe closes.
    backup_due = time.monotonic()
    with suppress(EOFError, OSError):
        while True:
            is_last, course = pipe.recv(), Course(root)
            try:
                if is_last or time.monotonic() >= backup_due:
                    with suppress(Timeout), course.lock(wait=False):
                        back_up(course)
                        backup_due = time.monotonic() + BACKUP_SECONDS
                everyone = refresh_reports(course, assignment)
                pipe.send(None if everyone is None else sum(bool(s.reasons) for s in everyone))
            except Exception as error:  # Marking goes on, and the next turn tries again.
                pipe.send(str(error) or repr(error))
