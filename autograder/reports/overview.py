"""The instructor's overview of a class: who needs a person, and what to teach again."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from autograder.course.folder import Course
from autograder.reports.changes import penalties
from autograder.reports.feedback import literal, titles
from autograder.reports.pages import environment
from autograder.reports.reading import Reading
from autograder.reports.standings import Item, Standing

BINS = 10
MAX_MISTAKES = 5
#: A question is called by the first name whose share of the points the class's mean is under.
DIFFICULTIES = {"hard": 0.6, "medium": 0.85}
#: How many folders above the course JupyterLab may have been started.
MAX_LAB_DEPTH = 3


@dataclass(frozen=True)
class QuestionSummary:
    """How the class did on one question."""

    title: str
    points: float
    reading: Reading | None
    #: Without extra credit.
    scores: list[float]
    to_mark: int
    #: Each mistake in Markdown, with those who made it. The commonest comes first.
    mistakes: list[tuple[str, list[Standing]]]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def share(self) -> float:
        return self.mean / self.points if self.points else 1.0

    @property
    def pass_rate(self) -> float:
        return statistics.fmean(score >= self.points for score in self.scores)

    @property
    def difficulty(self) -> str:
        return next((name for name, under in DIFFICULTIES.items() if self.share < under), "easy")


def overview_page(
    course: Course, assignment: str, everyone: list[Standing], readings: dict[str, Reading]
) -> str:
    """The page for `grades/`."""
    scores = [standing.score for standing in everyone if standing.score is not None]
    full = max((standing.max_score for standing in everyone), default=0) or 1
    bins = Counter(min(int(BINS * score / full), BINS - 1) for score in scores)
    items = everyone[0].items if everyone else []
    return environment.get_template("overview.html").render(
        assignment=assignment,
        written=datetime.now().astimezone(),
        standings=everyone,
        places=_places(course.root),
        feedback=quote(course.directory.feedback_directory),
        submitted=course.directory.submitted_directory,
        statuses=Counter(standing.status for standing in everyone).most_common(),
        median=statistics.median(scores) if scores else None,
        full=full,
        penalties=penalties(everyone),
        spread=[(full * i / BINS, bins[i]) for i in range(BINS)],
        tallest=max(bins.values(), default=1),
        questions=[
            _summary(everyone, index, title, readings.get(item.slot.grade_id))
            for index, (item, title) in enumerate(zip(items, titles(items), strict=True))
        ],
    )


def _places(root: Path) -> list[tuple[str, str]]:
    """For each folder that JupyterLab may serve: this page's address there, and the way to `root`.

    JupyterLab shows a page under a `base` element, and then refuses its links to other files, since
    they come with no referrer. Its `view/` pages need none. So each link is written once for the
    disk and once for each such folder, and a style that looks at `base` shows the right one.
    """
    places = []
    for depth, served in enumerate([root, *root.parents][: MAX_LAB_DEPTH + 1]):
        below = "".join(f"{quote(part, safe='!()*')}/" for part in root.relative_to(served).parts)
        places.append((f"/files/{below}grades/", f"{'../' * (depth + 2)}view/{below}"))
    return places


def _summary(
    everyone: list[Standing], index: int, title: str, reading: Reading | None
) -> QuestionSummary:
    scores, to_mark, who = [], 0, defaultdict(list)
    for standing in everyone:
        item = standing.items[index]
        if item.score is not None:
            scores.append(item.score - item.extra_credit)
            for mistake in _mistakes(item):
                who[mistake].append(standing)
        elif not (standing.withheld or standing.result.problem):
            to_mark += 1
    mistakes = sorted(who.items(), key=lambda pair: -len(pair[1]))[:MAX_MISTAKES]
    return QuestionSummary(title, item.slot.points, reading, scores, to_mark, mistakes)


def _mistakes(item: Item) -> list[str]:
    if item.rubric:
        return [
            f"{'Missed' if entry.points > 0 else 'Lost points for'}: {entry.text}"
            for entry, is_ticked in item.rubric.items
            if entry.points and is_ticked != (entry.points > 0)
        ]
    if item.mark and item.mark.points is not None and item.mark.diagnosis:
        # The same error in different students' lines is one mistake.
        return [literal(re.sub(r" in the line `.*`", "", item.mark.diagnosis))]
    is_blank = item.score == 0 and not item.is_overridden and not item.slot.is_test
    return ["No answer."] * is_blank
