"""Holding back the marks that the machine, its load, its versions or the test may have changed.

Each is "not graded", with the reason, for a person to settle.
"""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace

from autograder.execution.confinement import FULL_ABI, PACKAGES
from autograder.execution.notebook import FATAL, Failure
from autograder.intake.rebuild import Rebuilt, rebuild
from autograder.intake.template import Slot, Template
from autograder.judging.asserts import not_graded
from autograder.judging.notebook import Scored
from autograder.judging.tampering import listed, rigged_comparisons
from autograder.notebooks.code import parse
from autograder.notebooks.reading import Cell

PYTHON = "{}.{}".format(*sys.version_info)
#: Errors that the limits and the confinement cause on any machine, and what staff are told of each.
CONFINEMENT_ERRORS = {
    "ModuleNotFoundError": "imports a module that is not installed or not allowed",
    "PermissionError": "reaches for files outside its folder, or for the network",
    "FileNotFoundError": "opens a file that was not handed in",
    "OSError": "reaches for the network or the system",
    "KeyboardInterrupt": "runs out of time",
    "SystemExit": "crashes or stops Python",
    "MemoryError": "runs out of memory",
}
#: No grader has these, so it is not this machine that lacks them.
NEVER_IMPORTED = re.compile(rf"No module named '({'|'.join(('google', *PACKAGES))})\b")
OTHER_LIBRARY = re.compile(r"AttributeError: (.*was removed in|module '.*' has no attribute)")
OTHER_PYTHON = re.compile(r"AttributeError: (?!'NoneType')|TypeError: .*keyword argument")
#: An f-string or a t-string, a type parameter, a type alias, and `except A, B`.
NEWER_SYNTAX = re.compile(
    r"""f-string|\b(?i:r?[ft]r?)["']|(def|class) +\w+\[|\n\s*type +\w+.*=|except\*? +[\w.]+ *,"""
)
CLOCKS = {"time", "perf_counter", "perf_counter_ns", "time_ns", "monotonic", "timeit", "Timer"}


def model_notebook(template: Template) -> Rebuilt:
    """The model answers, as far as the last test: what follows it cannot change a mark."""
    last = max((i for i, slot in enumerate(template.slots) if slot.is_test), default=0)
    shortened = replace(template, slots=template.slots[: last + 1])
    answers = {Cell(s.is_code, s.model): s for s in shortened.slots if s.is_answer}
    return rebuild(shortened, list(answers), answers)


def model_faults(model: Scored) -> dict[str, str]:
    """The tests that the model answer fails, by grade id, each with the cause."""
    faults = {}
    for slot in model.tests:
        mark, failures = model.marks[slot.grade_id], model.failures_behind(slot)
        if mark.points != slot.points and (not mark.points or slot.grade_id not in model.ordinary):
            # What is missing comes first: the errors that follow from it do not name it.
            missing = [f for f in failures if f.error in ("ModuleNotFoundError", "ImportError")]
            own = model.failures.get(slot.grade_id, [])
            causes = (missing[:1] if mark.error != "AssertionError" else []) + own[:1]
            said = dict.fromkeys(map(_last_line, causes)) or [mark.doubt or mark.diagnosis]
            faults[slot.grade_id] = "; ".join(said).removeprefix(f"{slot.grade_id}: ").rstrip(".")
    return faults


def hold_unfair_marks(
    scored: Scored, run_model: Callable[[], Scored], their_python: Callable[[], str], abi: int
) -> None:
    """Replace each mark that is not certain. `abi` is the version of Landlock, or 0 without it."""
    for slot in scored.tests:
        name, mark = slot.grade_id, scored.marks[slot.grade_id]
        lacks_data = mark.points is None and name not in scored.ordinary
        if mark.points == slot.points or lacks_data:
            continue
        if fault := model_faults(run_model()).get(name):
            reason = "this question does not work on the grader's machine"
            scored.marks[name] = not_graded(slot, reason, f"The model answer fails too: {fault}.")
            scored.is_provisional = True
    for slot in scored.lost:
        for reason, detail in _uncertainties(scored, slot, their_python, abi):
            mark = scored.marks[slot.grade_id]
            scored.marks[slot.grade_id] = not_graded(slot, reason, detail, mark)
            scored.is_provisional |= "Error: No module named" in detail  # It may be installed.
            break
    _hold_rigged_passes(scored, run_model)


def confinement_doubts(scored: Scored) -> list[str]:
    """What staff may want to know of points that stay lost."""
    causes = [cause for error, cause in CONFINEMENT_ERRORS.items() if error in scored.errors]
    return [f"Points were lost, and the notebook {cause}." for cause in causes if scored.lost]


def _uncertainties(
    scored: Scored, slot: Slot, their_python: Callable[[], str], abi: int
) -> Iterator[tuple[str, str]]:
    """Why a test's lost points may not be the student's fault: for the student, and for staff."""
    for failure in scored.failures_behind(slot):
        said = _last_line(failure)
        if failure.doubt:
            advice = "The machine's load may be the cause: `--force` grades it again."
            yield "your code was stopped", f"Code was stopped that {failure.doubt}. {advice}"
        if not _may_have_cost(failure, scored, slot):
            continue
        if failure.error in ("ModuleNotFoundError", "ImportError"):
            if not NEVER_IMPORTED.search(said):
                yield "your code imports something that the grader does not have", f"{said}."
        elif OTHER_LIBRARY.search(said):
            reason = "may be written for another version of a library"
            yield f"your code {reason}", f"The code {reason}: {said[:200]}"
        elif OTHER_PYTHON.search(said) and (theirs := their_python()) not in ("", PYTHON):
            detail = f"The student ran Python {theirs}, and the grader {PYTHON}: {said[:200]}"
            yield f"your code may need another Python than the grader's {PYTHON}", detail
        elif failure.error in ("PermissionError", "OSError") and 0 < abi < FULL_ABI:
            detail = f"Linux before 6.12 has to refuse some harmless calls: {said[:200]}"
            yield "the grader's machine refused something that your code does", detail

    for cell, _ in scored.rebuilt.cells:
        code = parse(cell.source if cell.is_code else "")
        if code.syntax_error and (cell.ran or NEWER_SYNTAX.search(code.syntax_error)):
            evidence = "ran for the student" if cell.ran else "may be for a later version"
            detail = f"A cell {evidence}, but is not Python {PYTHON}. {code.syntax_error}"
            yield f"one of your cells is not Python {PYTHON}, which the grader runs", detail

    if slot.grade_id in scored.ordinary and (surprise := _worked_for_them(scored, slot)):
        detail = f"It passed on the student's machine, but here: {_last_line(surprise)}"
        yield "a test that you passed raises an error on the grader's machine", detail
    if slot.grade_id in scored.ordinary and _reads_a_clock(scored.rebuilt.template, slot):
        detail = "The test reads a clock, so the machine's load may have cost the points."
        if scored.marks[slot.grade_id].error in ("", "AssertionError"):
            yield "the test measures time, which varies with the machine", detail


def _may_have_cost(failure: Failure, scored: Scored, slot: Slot) -> bool:
    statement = failure.statement
    if failure in scored.failures.get(slot.grade_id, []):
        return True
    if statement and statement.is_import and "*" not in statement.binds:
        said = " ".join(other.traceback for other in scored.failures_behind(slot))
        return any(f"name '{name}' is not defined" in said for name in statement.binds)
    return not (statement and statement.is_import) or "NameError" in scored.errors


def _worked_for_them(scored: Scored, slot: Slot) -> Failure | None:
    """An error such as other versions cause, in a test that the student's own run passed."""
    copies = [cell for cell, its_slot in scored.rebuilt.handed_in if its_slot is slot and cell.ran]
    passed = {statement.text for cell in copies for statement in parse(cell.source).statements}
    for failure in scored.failures[slot.grade_id][:1]:
        is_usual = failure.error in ("AssertionError", "NameError", *CONFINEMENT_ERRORS)
        if failure.statement and failure.statement.text in passed and not is_usual:
            return failure
    return None


def _reads_a_clock(template: Template, slot: Slot) -> bool:
    given = [parse(s.cell.source) for s in template.slots if s.is_code and not s.is_answer]
    test = parse(slot.cell.source)
    helpers = [s for code in given for s in code.statements if s.binds & test.mentions]
    used = test.mentions.union(*(parse(s.text).mentions for s in helpers if s.is_function))
    imported = {module.partition(".")[0] for code in given for module in code.modules}
    has_clock = bool(imported & {"time", "timeit"} and used & CLOCKS)
    return has_clock or "'timeit'" in test.text or {"now", "total_seconds"} <= used


def _hold_rigged_passes(scored: Scored, run_model: Callable[[], Scored]) -> None:
    """Hold back points from ordinary tests that the student's code may have bent."""
    rigged = rigged_comparisons(scored.rebuilt) if scored.ordinary else set()
    for slot in scored.tests:
        name, mark = slot.grade_id, scored.marks[slot.grade_id]
        if not (mark.points and name in scored.ordinary and (rigged or scored.ordinary[name])):
            continue
        model = run_model()  # What happens with the model answer too is the course's own doing.
        if names := scored.ordinary[name].difference(*model.ordinary.values()):
            detail = f"The notebook replaced {listed([*names])} while the tests ran."
        elif names := rigged - rigged_comparisons(model.rebuilt):
            detail = f"With {listed([*names])}, the notebook may make a value equal to any other."
        else:
            continue
        reason = "your code changes something that the test relies on"
        scored.marks[name] = not_graded(slot, reason, detail, mark)


def _last_line(failure: Failure) -> str:
    """The exception and its message."""
    said = re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b.*", failure.traceback)
    said = said or failure.traceback.splitlines() or [failure.error]
    return FATAL.get(failure.error, said[-1][:300])
