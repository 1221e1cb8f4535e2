"""A report as a list of blocks, shown as HTML in a notebook and as plain text elsewhere."""

import html
import pprint
import re
import sys
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .frames import is_labelled
from .plain import is_sparse

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 12, 8, 1200
#: Colour-blind readers can tell these apart, on light pages and on dark ones.
COLOURS = {"passed": "#009E73", "failed": "#D55E00", "blank": "#8a8a8a"}
MARKS = {"passed": "✓", "failed": "✗", "blank": "○"}
CELL = "padding:2px 8px;text-align:{}"


class Title(NamedTuple):
    """A heading. The first one's `state`, a key of `COLOURS`, colours the report."""

    text: str
    state: str = ""


class Text(NamedTuple):
    """A paragraph, with code between backticks."""

    text: str


class Code(NamedTuple):
    """Lines that are shown as they are."""

    text: str


class Table(NamedTuple):
    """Rows of text, each of which begins with a state or with nothing."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Value(NamedTuple):
    """A named value and, for an array, the entries to draw attention to."""

    name: str
    value: Any
    marked: Any = None


class Values(NamedTuple):
    """Values that stand side by side."""

    values: Sequence[Value]


Block = Title | Text | Code | Table | Values


def points_of(earned: float, full: float) -> str:
    """Points, as in "2.5 of 4"."""
    return f"{round(earned, 2):g} of {round(full, 2):g}"


def show(report: Sequence[Block]) -> None:
    """Display a report in the richest form that this program has."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        from IPython.display import display

        sys.stdout.flush()
        display({"text/plain": as_text(report), "text/html": as_html(report)}, raw=True)
    else:
        print(as_text(report))


def as_text(report: Sequence[Block]) -> str:
    """The report as plain text."""
    lines: list[str] = []
    for block in report:
        match block:
            case Title(text):
                lines += ["", text] if lines else [text]
            case Text(text) | Code(text):
                lines.append(text)
            case Table(_, rows):
                widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
                lines += [f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in rows]
            case Values(values):
                for value in values:
                    text, caption = _plain(value.value, _digits(values)), _caption(value)
                    gap = "\n" if "\n" in text else " "
                    lines.append(f"  {caption}:{gap}{textwrap.indent(text, '    ' * (gap != ' '))}")
    return "\n".join(lines)


def as_html(report: Sequence[Block]) -> str:
    """The report as HTML that takes its text's colour from the page."""
    colour = COLOURS[getattr(report[0], "state", "") or "blank"]
    style = f"border-left:4px solid {colour};padding:2px 12px"
    body = "".join(map(_html, report))
    return f'<div class="selfcheck tex2jax_ignore mathjax_ignore" style="{style}">{body}</div>'


def _html(block: Block) -> str:
    match block:
        case Title(text, state):
            return f'<p style="margin:8px 0 4px">{_mark(state)} <b>{_prose(text)}</b></p>'
        case Text(text):
            return f'<p style="margin:4px 0">{_prose(text)}</p>'
        case Code(text):
            return f'<pre style="margin:4px 0">{html.escape(text)}</pre>'
        case Table(header, rows):
            cells = [[_mark(state), *map(_prose, rest)] for state, *rest in rows]
            return _table([[f"<b>{title}</b>" for title in header], *cells], "left")
    boxes = "".join(
        '<div style="display:inline-block;vertical-align:top;margin:4px 24px 4px 0">'
        f"<b>{html.escape(_caption(value))}</b>{_rich(value, _digits(block.values))}</div>"
        for value in block.values
    )
    return f"<div>{boxes}</div>"


def _mark(state: str) -> str:
    return state and f'<b title="{state}" style="color:{COLOURS[state]}">{MARKS[state]}</b>'


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(text))


def _table(rows: Sequence[Sequence[str]], align: str) -> str:
    cell = f'<td style="{CELL.format(align)}">'
    body = "".join(f"<tr>{''.join(f'{cell}{text}</td>' for text in row)}</tr>" for row in rows)
    return f'<table style="margin:4px 0;table-layout:auto">{body}</table>'


def _caption(value: Value) -> str:
    shape = getattr(value.value, "shape", ())
    kind = "sparse, " if is_sparse(value.value) else ""
    return f"{value.name} ({kind}shape {' x '.join(map(str, shape))})" if shape else value.name


def _digits(values: Sequence[Value]) -> int:
    """Enough digits to show how the marked entries of two arrays differ."""
    if len(values) != 2 or values[0].marked is None:
        return 6
    if any(value.value.dtype.kind != "f" for value in values):
        return 6
    pairs = list(zip(*(value.value[value.marked][:50] for value in values), strict=True))
    return next(
        (n for n in range(5, 16) if all(f"{a:.{n}g}" != f"{b:.{n}g}" for a, b in pairs)), 16
    )


def _dense(value: Any) -> Any:
    """A sparse matrix's corner, which is all that is shown of it."""
    return value.tocsr()[: MAX_ROWS + 1, : MAX_COLUMNS + 1].toarray() if is_sparse(value) else value


def _number(item: Any, digits: int) -> str:
    if not isinstance(item, float | np.floating):
        return str(item)
    whole_digits = len(f"{abs(item):.0f}")  # Points near 1e8 differ only after these.
    return f"{item:.{max(digits, whole_digits + 2) if whole_digits < 13 else digits}g}"


def _plain(value: Any, digits: int) -> str:
    if callable(value):
        return f"a function, {getattr(value, '__name__', 'made by the check')}"
    if isinstance(value, np.random.Generator):
        return "a random generator"
    formatter: Any = {"float_kind": lambda item: _number(item, digits)}
    with np.printoptions(formatter=formatter, threshold=MAX_ROWS * MAX_COLUMNS, linewidth=90):
        if is_sparse(value) and np.prod(value.shape) > 10**5:
            return f"{value.nnz} stored entries"
        value = value.toarray() if is_sparse(value) else value
        if isinstance(value, np.ndarray | np.generic | float):
            return np.array2string(np.asarray(value), separator=", ")
        text = str(value) if is_labelled(value) else pprint.pformat(value, width=90, compact=True)
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]} ..."


def _rich(value: Value, digits: int) -> str:
    if is_labelled(value.value):
        frame = value.value.to_frame() if value.value.ndim == 1 else value.value
        return frame.to_html(max_rows=MAX_ROWS, max_cols=MAX_COLUMNS, border=0)
    array = _dense(value.value)
    if not isinstance(array, np.ndarray) or array.ndim not in (1, 2) or not array.size:
        return f'<pre style="margin:4px 0">{html.escape(_plain(array, digits))}</pre>'
    array = np.atleast_2d(array)
    marked = np.zeros(array.shape, bool) if value.marked is None else np.atleast_2d(value.marked)
    # The window moves so that it holds the first marked entry.
    first = np.unravel_index(marked.argmax(), marked.shape)
    rows, columns = (
        range(size)[0 if place < most else place - most // 2 :][:most]
        for size, place, most in zip(array.shape, first, (MAX_ROWS, MAX_COLUMNS), strict=True)
    )

    def entry(row: int, column: int) -> str:
        text = html.escape(_number(array[row, column], digits))
        style = "background-color:rgba(213,94,0,0.25);padding:1px 3px"
        return f'<b style="{style}">{text}</b>' if marked[row, column] else text

    def index(number: object) -> str:
        return f'<i style="color:{COLOURS["blank"]}">{number}</i>'

    more = ["…"] * (columns[-1] + 1 < array.shape[1])
    lines = [["", *map(index, columns), *more]]
    for row in rows:
        label = index(row) if value.value.ndim == 2 else ""
        lines.append([label, *(entry(row, column) for column in columns), *more])
    return _table(lines + [["⋮"]] * (rows[-1] + 1 < len(array)), "right")
