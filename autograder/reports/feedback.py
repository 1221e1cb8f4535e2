"""What a student is told, in Markdown. The page, the notebook and the plain text all say this."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.records.results import Result
from autograder.records.rubrics import TickedRubric
from autograder.reports.reading import Reading, readings
from autograder.reports.standings import Item, Standing

#: Whose wording a student sees. That of an item which they missed would tell them the answer.
RUBRIC_WORDINGS = ("ticked", "all", "none")
MAX_TRACEBACKS = 10


@dataclass(frozen=True)
class Question:
    """The feedback on one cell that has points."""

    key: str
    title: str
    score: str
    #: "full", "part" or "none" of the points, or "open" while there is no score.
    outcome: str
    is_written: bool
    remarks: list[str]
    comments: list[str]


@dataclass(frozen=True)
class Feedback:
    """All that one student is told. Their own work is in `Work`."""

    assignment: str
    student: str
    total: str
    summary: list[str]
    questions: list[Question]
    #: Further sections, by their headings.
    appendices: dict[str, list[str]]


class Explainer:
    """Puts standings into words, by one assignment's settings."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.assignment = assignment
        self.readings = readings(course, assignment)
        self.wording = course.config.Latent.get("rubric_wording", "ticked")
        if self.wording not in RUBRIC_WORDINGS:
            raise CourseError(
                f"c.Latent.rubric_wording is {self.wording!r}. "
                f"Choose from {', '.join(RUBRIC_WORDINGS)}."
            )

    def explain(self, standing: Standing) -> Feedback:
        """Nothing is taken from a result's doubts, which are for staff."""
        pairs = zip(standing.items, titles(standing.items), strict=True)
        questions = [self._question(standing, item, title) for item, title in pairs]
        if standing.score is None and standing.result.problem:  # There is no work to go through.
            questions = [question for question in questions if question.comments]
        return Feedback(
            assignment=self.assignment,
            student=f"{standing.name} ({standing.student})" if standing.name else standing.student,
            total=_total(standing),
            summary=_summary(standing),
            questions=questions,
            appendices={} if standing.withheld else _appendices(standing),
        )

    def _question(self, standing: Standing, item: Item, title: str) -> Question:
        full = item.slot.points
        if item.score is None:
            outcome, state = "open", "not graded" if _is_ungraded(standing, item) else "pending"
            score, remarks = f"{_points(full)}, {state}", _why_open(standing, item)
        else:
            earned = item.score - item.extra_credit
            outcome = "full" if earned >= full else "part" if earned > 0 else "none"
            extra = f" + {number(item.extra_credit)} extra" * bool(item.extra_credit)
            score, remarks = f"{number(earned)} / {number(full)}{extra}", self._remarks(item)
        reading = self.readings.get(item.slot.grade_id)
        if reading and (outcome in ("part", "none") or (item.mark and item.mark.failed)):
            remarks.append(_read_again(reading))
        # A line that ends in two spaces keeps its break, as it did in the marker's text box.
        comments = [re.sub(r"\r?\n", "  \n", comment) for comment in item.comments]
        return Question(item.key, title, score, outcome, not item.slot.is_test, remarks, comments)

    def _remarks(self, item: Item) -> list[str]:
        remarks = []
        if mark := item.mark:
            if item.is_overridden:
                found = " The automatic check said:" * bool(mark.points is not None and mark.failed)
                remarks.append(f"Your marker set this score.{found}")
            if mark.points is not None:
                remarks += [literal(mark.diagnosis)] * bool(mark.diagnosis)
                if mark.failed:
                    remarks.append(f"Checks not passed: {literal('; '.join(mark.failed))}.")
                remarks += [_fenced(mark.traceback)] * ("\n" in mark.traceback)
        elif item.score == 0 and not item.is_overridden and not item.slot.is_test:
            remarks.append("No answer was found.")
        if item.rubric:
            remarks.append(self._rubric(item.rubric))
        return remarks

    def _rubric(self, rubric: TickedRubric) -> str:
        lines = []
        for item, is_ticked in rubric.items:
            is_worded = self.wording == "all" or (self.wording == "ticked" and is_ticked)
            wording = f": {' '.join(item.text.split())}" if is_worded else ""
            if is_ticked:
                verb = "taken off" if item.points < 0 else "earned"
                sign = "\N{MINUS SIGN}" if item.points < 0 else "\N{CHECK MARK}"
                lines.append(f"- {sign} **{_points(abs(item.points))} {verb}**{wording}")
            elif item.points > 0:
                lines.append(f"- \N{BALLOT X} {_points(item.points)} not earned{wording}")
        if rubric.adjustment:
            verb = "added" if rubric.adjustment > 0 else "taken off"
            lines.append(f"- {_points(abs(rubric.adjustment))} {verb} apart from the rubric")
        return "\n".join(lines)


def titles(items: Sequence[Item]) -> list[str]:
    """Each question's heading. Where there is none, or several share one, the cell is named."""
    uses = Counter(item.slot.heading for item in items)
    return [
        item.slot.heading
        if item.slot.heading and uses[item.slot.heading] == 1
        else f"{item.slot.heading} `{item.name}`".lstrip()
        for item in items
    ]


def number(points: float) -> str:
    """Points, to two decimals at most."""
    return f"{round(points, 2):g}"


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, but for what stands in backticks, which is code."""
    return re.sub(
        r"(`[^`]+`)|[\\`*_<>\[\]$&#|~]|^[-+]",
        lambda found: found[1] or f"&#{ord(found[0])};",
        " ".join(text.split()),
    )


def _total(standing: Standing) -> str:
    if standing.score is None:
        return "Not graded" if standing.status == "not graded" else "Not marked yet"
    so_far = " so far" * any(item.score is None for item in standing.items)
    return f"{number(standing.score)} of {number(standing.max_score)}{so_far}"


def _summary(standing: Standing) -> list[str]:
    problem = literal(_problem(standing.result))
    if standing.withheld:
        return ["Your instructor has yet to confirm this grade. This is not a score of 0."]
    if standing.status == "not graded":
        if not problem:
            return [
                "The grader could not score your notebook. This is not a score of 0.",
                "**What to do next.** Nothing for now: your instructor will look at it.",
            ]
        return [
            f"{problem} This is not a score of 0.",
            "**What to do next.** Keep a copy of what you handed in. Open your notebook, choose "
            "*Restart Kernel and Run All Cells*, and save it. Then ask your instructor whether you "
            "may hand in that `.ipynb` file.",
        ]
    lines = [f"Your work was marked by hand, since it could not be run. {problem}"] * bool(problem)
    if pending := sum(item.slot.points for item in standing.items if item.score is None):
        lines.append(
            f"Questions worth {_points(pending)} are still to be marked. They are not counted yet, "
            "and you need do nothing."
        )
    if extra := sum(item.extra_credit for item in standing.items if item.score is not None):
        lines.append(f"This includes {_points(extra)} of extra credit, on top of the usual points.")
    if standing.late_penalty:
        earned = sum(item.score or 0 for item in standing.items)
        lines.append(
            f"Your answers earned {_points(earned)}. The work came {_duration(standing.lateness)} "
            f"after the deadline, so a late penalty of {_points(standing.late_penalty)} has been "
            "taken off."
        )
    return lines


def _problem(result: Result) -> str:
    """What was wrong with the student's files. The grader's own failure is not their business."""
    if not result.is_finished:
        return ""
    return re.sub(r"^The student (handed in .*); ask for .*", r"You \1.", result.problem)


def _is_ungraded(standing: Standing, item: Item) -> bool:
    return item.slot.is_test and not (item.held or standing.withheld)


def _why_open(standing: Standing, item: Item) -> list[str]:
    if standing.score is None:  # The summary says why.
        return []
    if item.held:
        return ["Your marker will look at this answer again."]
    if item.slot.is_test:
        return ["The grader could not score this answer, so a person will. It is not a 0."]
    return []


def _read_again(reading: Reading) -> str:
    place = f"*{literal(reading.section or reading.chapter)}*"
    link = f"[{place}](<{reading.address}>)" if reading.address else place
    if reading.section:
        return f"In the book: the section {link} of the chapter *{literal(reading.chapter)}*."
    return f"In the book: the chapter {link}."


def _appendices(standing: Standing) -> dict[str, list[str]]:
    result, sections = standing.result, {}
    if result.tracebacks:
        sections["Errors while your notebook ran"] = [
            "The grader went on after each. An error costs points only if an answer depends on "
            "that code.",
            *map(_fenced, result.tracebacks[:MAX_TRACEBACKS]),
        ]
    if result.repairs:
        listed = "\n".join(f"- {literal(repair)}" for repair in result.repairs)
        sections["What the grader put right"] = [listed]
    return sections


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.strip(chr(10))}\n{fence}"


def _points(points: float) -> str:
    return f"{number(points)} point{'s' * (number(points) != '1')}"


def _duration(time: timedelta) -> str:
    parts = {"day": time.days, "hour": time.seconds // 3600, "minute": time.seconds // 60 % 60}
    words = [f"{count} {unit}{'s' * (count != 1)}" for unit, count in parts.items() if count]
    return " and ".join(words[:2]) or "less than a minute"
