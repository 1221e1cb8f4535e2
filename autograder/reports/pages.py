"""The HTML pages: self-contained, and with everything that a student wrote escaped."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from autograder.reports.changes import penalties
from autograder.reports.standings import Item, Standing

BINS = 10


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_environment = Environment(
    loader=PackageLoader("autograder.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters["points"] = lambda number: f"{round(number, 2):g}"
_environment.filters["with_code"] = _with_code


@dataclass(frozen=True)
class QuestionSummary:
    item: Item
    scores: list[float]
    mistakes: list[tuple[str, int]]

    @property
    def pass_rate(self) -> float:
        return sum(score >= self.item.slot.points for score in self.scores) / len(self.scores)

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)


def feedback_page(assignment: str, standing: Standing) -> str:
    return _environment.get_template("feedback.html").render(
        assignment=assignment, standing=standing
    )


def overview_page(assignment: str, standings: list[Standing], feedback: str) -> str:
    """`feedback` is the folder of the students' pages, from the course's root."""
    scores = [standing.score for standing in standings if standing.score is not None]
    full = max((standing.max_score for standing in standings), default=0) or 1
    bins = Counter(min(int(BINS * score / full), BINS - 1) for score in scores)
    return _environment.get_template("overview.html").render(
        assignment=assignment,
        standings=standings,
        feedback=feedback,
        statuses=Counter(standing.status for standing in standings).most_common(),
        median=statistics.median(scores) if scores else None,
        full=full,
        penalties=penalties(standings),
        spread=[(full * i / BINS, full * (i + 1) / BINS, bins[i]) for i in range(BINS)],
        tallest=max(bins.values(), default=1),
        questions=[_summary(items) for items in zip(*(s.items for s in standings), strict=False)],
    )


def _summary(items: tuple[Item, ...]) -> QuestionSummary:
    marks = [item.mark for item in items if item.mark and item.mark.points is not None]
    # The same error in different students' lines is one mistake.
    diagnoses = Counter(re.sub(r" in the line `.*`", "", m.diagnosis) for m in marks if m.diagnosis)
    scores = [item.score for item in items if item.score is not None]
    return QuestionSummary(items[0], scores, diagnoses.most_common(3))
