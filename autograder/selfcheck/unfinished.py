"""Letting *Restart and Run All* reach the end of a notebook that is not finished.

While any answer is missing or wrong, a cell that fails no longer stops the run. A cell that only
waits for an answer gets one line in place of a traceback.
"""

import ast
import sys
import traceback
from typing import Any

from .own_code import is_own
from .report import Title, show

_failing: set[str] = set()
#: The variables that cells would have defined, had they run to their end.
_undefined: set[str] = set()
#: The cells that failed when they were last run, by id -> their first line and their error.
failed_cells: dict[str, tuple[str, str]] = {}


def note(name: str, has_passed: bool) -> None:
    """Remember whether the answer to a question can be relied on."""
    (_failing.discard if has_passed else _failing.add)(name)


def keep_running() -> None:
    """Take charge of the cells that fail, if this is a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(shell := ipython.get_ipython(), "kernel"):
        shell.set_custom_exc((NotImplementedError, NameError), _explain)
        shell.events.register("post_run_cell", _after_cell)


def _waits_for(error: BaseException) -> str:
    """What must be done before the cell that raised `error` can run, if that is all it lacks."""
    if isinstance(error, NameError) and error.name in _undefined:
        return f"needs `{error.name}`, from a cell above that could not run"
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, NotImplementedError) and frames and is_own(frames[-1]):
        name = frames[-1].f_code.co_name
        return "is not answered yet" if name.startswith("<") else f"needs your answer to `{name}`"
    return ""


def _explain(
    shell: Any, kind: type, error: BaseException, trace: Any, tb_offset: Any = None
) -> None:
    if reason := _waits_for(error):
        show([Title(f"This cell {reason}.", "blank")])
    else:
        shell.showtraceback((kind, error, trace), tb_offset=tb_offset)


def _after_cell(result: Any) -> None:
    if result is None:
        return
    error, text = result.error_before_exec or result.error_in_exec, result.info.raw_cell
    cell = getattr(result.info, "cell_id", None) or text
    failed_cells.pop(cell, None)
    if not isinstance(error, Exception):
        return
    if not (is_waiting := _waits_for(error)):
        failed_cells[cell] = text.strip().partition("\n")[0][:60], type(error).__name__
    if is_waiting or _failing:
        _undefined.update(_assigned(text))
        # The kernel reports this result next, and a front end stops if it holds an error.
        result.error_before_exec = result.error_in_exec = None


def _assigned(text: str) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(sys.modules["IPython"].get_ipython().transform_cell(text))))
    except SyntaxError:
        return set()
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    names = (node for node in nodes if isinstance(node, ast.Name))
    return defined | {node.id for node in names if isinstance(node.ctx, ast.Store)}
