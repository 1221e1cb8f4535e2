"""The page and the table of similar work."""

import csv
import io
from pathlib import Path

from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.reports.pages import environment
from autograder.reports.similar.comparison import Comparison
from autograder.reports.similar.documents import Kind
from autograder.reports.similar.excerpts import main_evidence, side_by_side
from autograder.reports.similar.ranking import Pair
from autograder.reports.writing import spreadsheet_cell

MAX_SHOWN_PAIRS = 100


def write_similar(course: Course, assignment: str, comparison: Comparison) -> tuple[Path, Path]:
    """Write the page and the table, and return their paths."""
    shown = comparison.pairs[:MAX_SHOWN_PAIRS]
    html = environment.get_template("similar.html").render(
        assignment=assignment,
        comparison=comparison,
        pairs=[(pair, side_by_side(comparison.index, pair)) for pair in shown],
        feedback=course.directory.feedback_directory,
    )
    page, table = (course.root / "grades" / f"{assignment}-similar.{e}" for e in ("html", "csv"))
    write_atomically(page, html.encode(errors="replace"))
    write_atomically(table, _table(comparison.pairs).encode(errors="replace"))
    return page, table


def _table(pairs: list[Pair]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    kinds = [kind.replace(" ", "_") for kind in Kind]
    table.writerow(["student", "other", "score", *kinds, "evidence"])
    for pair in pairs:
        parts = [round(pair.score_of(kind), 2) for kind in Kind]
        evidence = "; ".join(f"{item.place}: {item}" for item in main_evidence(pair))
        row: list[str | float] = [pair.student.id, pair.other.id, pair.score, *parts, evidence]
        table.writerow(map(spreadsheet_cell, row))
    return text.getvalue()
