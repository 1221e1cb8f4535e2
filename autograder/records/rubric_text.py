"""Reading the rubric in a model answer: a list of items whose points add up, or else prose."""

import math
import re
from dataclasses import dataclass
from textwrap import dedent

SOLUTION_MARKERS = re.compile(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?")
# "**Rubric.**", "Rubric:", "## Rubric" or "**Rubric (4 points)**", but no sentence about rubrics.
TITLE = r"[*_]*rubric(?: \([^)\n]*\))?(?:[.:][*_]*|[*_]+[.:]?|[ \t]*$)"
IN_PROSE = re.compile(rf"(?im)^[ \t]*(?:#+ *)?{TITLE}|\*\*rubric[.:]?\*\*[.:]?")
IN_CODE = re.compile(rf"(?im)^[ \t]*#+ *{TITLE}(.*(?:\n[ \t]*#.*)*)\n?")
POINTS = (
    r"[*_]*(?P<points>[-+\N{MINUS SIGN}]?(?:\d+(?:[.,]\d+)?|\.\d+))(?: ?(?:points?|pts?|marks?))?"
    r"(?: for (?P<each>each [\w -]+))?[*_]*:[*_]*\s+"
)
LISTED = re.compile(rf"(?im)^[ \t]*(?:[-*+]|\d+[.)])[ \t]+{POINTS}")
RUN_IN = re.compile(rf"(?i)(?:^\s*|(?<=[.;?!])\s+|(?<=[.?!][)\"'$])\s+|\n[ \t]*){POINTS}")
MAX_ITEMS = 40


@dataclass(frozen=True)
class RubricItem:
    """One thing that an answer earns points for, or loses them for."""

    #: It stays with the item through every edit, and is never given to another.
    id: int
    points: float
    #: Markdown.
    text: str


@dataclass(frozen=True)
class ModelAnswer:
    """A hand-marked cell of the source notebook, taken apart. All of it is for markers."""

    answer: str
    items: list[RubricItem]
    #: What the rubric says beside its items, or all of it if it is no list that adds up.
    guidance: str


def read_model_answer(source: str, points: float, is_code: bool = False) -> ModelAnswer:
    """A rubric ends a text cell's answer. In code it is a run of comment lines."""
    source = SOLUTION_MARKERS.sub("", source.replace("\r\n", "\n"))
    found = (IN_CODE if is_code else IN_PROSE).search(source)
    if not found:
        return ModelAnswer(source.strip("\n"), [], "")
    before, after = source[: found.start()], source[found.end() :]
    if is_code:
        answer, rubric = before + after, re.sub(r"(?m)^[ \t]*#+ ?", "", found[1])
    else:
        answer, rubric = before, after
    items, guidance = _read_items(dedent(rubric).strip(), points)
    return ModelAnswer(answer.strip("\n"), items, guidance)


def _read_items(rubric: str, total: float) -> tuple[list[RubricItem], str]:
    starts = list(LISTED.finditer(rubric)) or list(RUN_IN.finditer(rubric))
    if not starts:
        return [], rubric
    texts = [rubric[a.end() : b.start() if b else None] for a, b in _with_next(starts)]
    # Prose may follow a list as a new paragraph, and follow run-in items as a new sentence.
    ending = r"\n\s*\n(?=\S)" + r"|(?<=[.?!])\s+(?=[A-Z])" * (starts[0].re is RUN_IN)
    texts[-1], *closing = re.split(ending, texts[-1], maxsplit=1)
    points = [float(s["points"].replace(",", ".").replace("\N{MINUS SIGN}", "-")) for s in starts]
    missing = total - sum(worth for worth in points if worth > 0)

    entries = []
    for start, worth, text in zip(starts, points, texts, strict=True):
        text = " ".join(text.split())
        if start["each"] and worth > 0:  # "1 for each set" stands for as many as make up the total.
            count = min(1 + max(round(missing / worth), 0), MAX_ITEMS)
            missing -= (count - 1) * worth
            entries += [
                (worth, f"{start['each']} ({n + 1} of {count}): {text}") for n in range(count)
            ]
        else:
            entries.append((worth, text))
    if not math.isclose(missing, 0, abs_tol=0.011) or len(entries) > MAX_ITEMS:
        return [], rubric
    items = [RubricItem(number, *entry) for number, entry in enumerate(entries, start=1)]
    return items, " ".join([rubric[: starts[0].start()], *closing]).strip()


def _with_next(starts: list[re.Match[str]]) -> list[tuple[re.Match[str], re.Match[str] | None]]:
    return list(zip(starts, [*starts[1:], None], strict=True))
