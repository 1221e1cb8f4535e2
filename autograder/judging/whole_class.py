"""Grading a class: only what changed, on every core, recorded by one writer."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from itertools import islice

from nbgrader.api import Gradebook
from tqdm import tqdm

from autograder.course.errors import CourseError, is_machine_fault
from autograder.course.folder import Course
from autograder.execution.confinement import obstacle
from autograder.intake.collect import read_receipt
from autograder.judging.recording import record
from autograder.judging.scheme import Scheme
from autograder.judging.submission import Graded, Grader
from autograder.records import fingerprints
from autograder.records.gradebook import open_gradebook
from autograder.records.results import Result, load_result


def grade_class(
    course: Course,
    assignment: str,
    students: Sequence[str] = (),
    *,
    force: bool = False,
    confined: bool = True,
) -> list[str]:
    """Grade the submissions in `submitted/` that need it, and return those students.

    The assignment's release must be current.
    """
    course.require(assignment)
    if confined and (reason := obstacle()):
        raise CourseError(
            f"Students' code cannot be confined here: {reason}. Grade on Linux, in WSL 2 or in a "
            "container, or pass --unconfined if you trust every submission with your files."
        )
    # The grader comes first, so that its process warms up while the fingerprints are taken.
    with (
        _scheme(course, assignment) as (scheme, gradebook),
        closing(Grader(scheme, confined)) as grader,
    ):
        waiting = _changed(scheme, gradebook, _submitters(course, assignment, students), force)
        finished = _in_parallel(lambda s: _grade(grader, s, waiting[s]), list(waiting))
        with closing(finished):
            bar = tqdm(
                finished, assignment, len(waiting), unit="submission", disable=len(waiting) < 2
            )
            for student, (graded, result) in bar:
                record(course, gradebook, assignment, student, graded, result)
    return list(waiting)


def require_current(course: Course, assignment: str) -> None:
    """Refuse to pass on grades of work that has changed since, or of a question that has."""
    course.require(assignment)
    with _scheme(course, assignment) as (scheme, gradebook):
        waiting = _changed(scheme, gradebook, _submitters(course, assignment, ()), force=False)
    # Those that the grader failed on, or that nbgrader's own executor graded, have no fingerprint.
    known = {student: load_result(course, assignment, student).fingerprint for student in waiting}
    if outdated := [
        s for s in waiting if known[s] or not course.autograded(assignment, s).is_dir()
    ]:
        raise CourseError(
            f"The grades of {len(outdated)} students, such as {outdated[0]}, are missing or out of "
            f"date: their work, the assignment or the grader has changed. Run `latent grade "
            f"{assignment}` first."
        )


@contextmanager
def _scheme(course: Course, assignment: str) -> Iterator[tuple[Scheme, Gradebook]]:
    with course.lock(), open_gradebook(course) as gradebook:
        yield Scheme(course, gradebook, assignment), gradebook


def _submitters(course: Course, assignment: str, chosen: Sequence[str]) -> list[str]:
    excluded = course.directory.student_id_exclude.split(",")
    folders = [
        folder for folder in course.submitted.glob("[!.]*/") if (folder / assignment).is_dir()
    ]
    everyone = sorted(folder.name for folder in folders if folder.name not in excluded)
    if not everyone or set(chosen) - set(everyone):
        absent = min(set(chosen) - set(everyone), default="<student>")
        raise CourseError(
            f"There is no {course.submitted / absent / assignment}. To take in submissions, "
            f"name your LMS's download: latent grade {assignment} submissions.zip"
        )
    return list(chosen) or everyone


def _changed(
    scheme: Scheme, gradebook: Gradebook, students: Sequence[str], force: bool
) -> dict[str, str]:
    """The students to grade, each with the fingerprint of what their grade will be made from."""
    course, assignment = scheme.course, scheme.assignment
    recorded = {
        submission.student_id for submission in gradebook.find_assignment(assignment).submissions
    }
    waiting, common = {}, scheme.fingerprint
    for student in students:
        folder = course.submitted / student / assignment
        fingerprint = f"{common} {fingerprints.of_submission(folder)}"
        notebooks = [
            course.autograded(assignment, student) / f"{t.name}.ipynb" for t in scheme.templates
        ]
        is_current = (
            student in recorded
            and all(notebook.is_file() for notebook in notebooks)
            and load_result(course, assignment, student).fingerprint == fingerprint
        )
        if force or not is_current:
            waiting[student] = fingerprint
    return waiting


def _grade(grader: Grader, student: str, fingerprint: str) -> tuple[Graded, Result]:
    folder = grader.scheme.course.submitted / student / grader.scheme.assignment
    receipt = read_receipt(folder)
    try:
        graded = grader.grade(folder, receipt)
    except CourseError:
        raise
    except Exception as error:
        if is_machine_fault(error):
            raise
        # Whatever one submission sets off, the others are graded, and it is tried again next time.
        failed = Graded(problem=f"The grader failed on this submission: {error!r}")
        return grader.ungraded(failed), Result(name=receipt.name)
    if receipt.late and not (folder / "timestamp.txt").exists():
        graded.doubts.append(
            "The LMS calls this late but gives no time, so no penalty was applied."
        )
    is_provisional = any(scored.is_provisional for scored in graded.notebooks)
    return graded, Result("" if is_provisional else fingerprint, name=receipt.name)


def _in_parallel(
    work: Callable[[str], tuple[Graded, Result]], students: list[str]
) -> Generator[tuple[str, tuple[Graded, Result]], None, None]:
    """Keep every core busy, with few finished submissions waiting in memory."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    pool, queue = ThreadPoolExecutor(cores), iter(students)
    running: dict[Future[tuple[Graded, Result]], str] = {}
    try:
        while True:
            running |= {pool.submit(work, s): s for s in islice(queue, cores + 2 - len(running))}
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
