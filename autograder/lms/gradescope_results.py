"""What runs inside Gradescope's container: grade the one submission, and write results.json."""

import json
import sys
import traceback
from contextlib import closing
from pathlib import Path
from typing import Any

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.intake.collect import Receipt
from autograder.intake.template import Slot
from autograder.judging.container.inside import confined_grader
from autograder.judging.scheme import Scheme
from autograder.judging.submission import Graded
from autograder.records.gradebook import open_gradebook
from autograder.records.results import Mark
from autograder.release.assignment import release

VISIBILITIES = ("visible", "after_due_date", "after_published", "hidden")
NOT_A_ZERO = "This is not a score of 0. Submit again, or ask your instructor to look."


def visibility(course: Course) -> str:
    """When students see their results."""
    chosen = course.config.Latent.get("gradescope_visibility", "visible")
    if chosen not in VISIBILITIES:
        raise CourseError(
            f"c.Latent.gradescope_visibility is {chosen!r}. Choose from {', '.join(VISIBILITIES)}."
        )
    return str(chosen)


def grade(root: Path, course: Course, assignment: str) -> Graded:
    """Grade the submission that Gradescope has put under `root`."""
    with open_gradebook(course) as gradebook:
        scheme = Scheme.load(course, gradebook, assignment)
    with closing(confined_grader(scheme, root)) as grader:
        return grader.grade(root / "submission", Receipt())


def results(graded: Graded, shown: str) -> dict[str, Any]:
    """The content of results.json.

    Gradescope adds up whatever tests have a score. So unless all is graded there are neither tests
    nor a total, which its specification does not allow, and the run fails.
    """
    tests, written = [], 0.0
    for notebook in graded.notebooks:
        template = notebook.rebuilt.template
        prefix = f"{template.name}/" if len(graded.notebooks) > 1 else ""
        written += sum(slot.points for slot in template.slots if slot.is_marked_by_hand)
        slots = [slot for slot in template.slots if slot.is_test]
        tests += [_test(prefix, slot, notebook.marks[slot.grade_id]) for slot in slots]

    is_whole = not graded.problem and all("score" in test for test in tests)
    paragraphs = [] if is_whole else [f"Not graded. {graded.problem}".strip(), NOT_A_ZERO]
    if not (is_whole or graded.problem):
        paragraphs += [f"{test['name']}: {test['output']}" for test in tests if "score" not in test]
    if is_whole and written:
        paragraphs.append(f"Written questions, worth {written:g} more points, are marked by hand.")
    if graded.repairs:
        paragraphs.append("\n".join(["What the grader put right:", *graded.repairs]))
    if tracebacks := [text for notebook in graded.notebooks for text in notebook.tracebacks]:
        paragraphs += ["Errors while your notebook ran:", *tracebacks[:10]]
    content = {
        "output": "\n\n".join(paragraphs),
        # Students' own words are in these, and must not be read as HTML.
        "output_format": "text",
        "test_output_format": "text",
        "visibility": shown,
        "stdout_visibility": "hidden",
    }
    if is_whole:
        return {"score": round(sum(test["score"] for test in tests), 4), **content, "tests": tests}
    return content


def _test(prefix: str, slot: Slot, mark: Mark) -> dict[str, Any]:
    failed = f"Checks not passed: {'; '.join(mark.failed)}." if mark.failed else ""
    test = {
        "name": prefix + slot.grade_id,
        "max_score": slot.points,
        "output": "\n".join(filter(None, [mark.diagnosis, failed, mark.traceback])),
    }
    return test if mark.points is None else test | {"score": mark.points}


def main(step: str, root: Path, assignment: str) -> int:
    """`prepare` runs as the image is built, `grade` for each submission. Only staff see prints."""
    course = Course(root.resolve() / "source" / "course")
    if step == "prepare":
        release(course, assignment)
        return 0
    try:
        graded = grade(root.resolve(), course, assignment)
    except Exception:
        traceback.print_exc()
        graded = Graded(problem="The grader failed, through no fault of yours.")
    content = results(graded, visibility(course))
    write_atomically(root / "results" / "results.json", json.dumps(content, indent=1).encode())
    for line in filter(None, [graded.problem, *graded.doubts]):
        print(f"Needs a person: {line!a}")
    return 0 if "score" in content else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3]))
