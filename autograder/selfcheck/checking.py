"""What `check` does: judge an answer, run it aloud on one example, and describe that example."""

import contextlib
import inspect
import io
import json
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from . import diagnosis, plain, unfinished
from .examples import Example, Stored, load
from .findings import Finding
from .frames import is_labelled
from .limits import OutOfTime, within
from .own_code import is_own
from .report import Block, Code, Table, Text, Title, Value, Values, points_of
from .verdict import UNANSWERED, Verdict

MAX_PRINTED_CHARACTERS = 10_000
#: An endless loop is run aloud for this long.
GLIMPSE_SECONDS = 0.3
#: A pass that uses this share of its tolerance may well be a failure on the grader's draws.
NARROW = 0.25


def run_check(name: str, namespace: dict[str, Any]) -> tuple[list[Block], bool]:
    """The report on one answer, and whether it passed."""
    question = load(name)
    if not callable(namespace.get(name)):
        unfinished.note(name, has_passed=False)
        title = Title(f"{name}: {points_of(0, question.points)} points", "blank")
        return [title, Text(f"There is no function `{name}`. Run the cell that defines it.")], False
    if not question.cases:
        said = f"{name}: this download has no examples for this question. The grader checks it."
        return [Title(said, "blank")], True

    verdict = question.verdict(namespace, {}, afresh=True)
    unfinished.note(name, has_passed=verdict.share == 1 and not verdict.stand_ins)
    points = points_of(verdict.points(question.visible_points), question.visible_points)
    if verdict.diagnosis == UNANSWERED:
        return [Title(f"{name}: not answered yet, {points} points", "blank")], False

    finding = _smallest(question, verdict, namespace)
    number = next(n for n, case in enumerate(question.examples, 1) if case is finding.case)
    question.shown = number, verdict.stand_ins
    example = question.example(None, namespace)
    if not finding.outcome.shortcut and finding.outcome.error not in ("MemoryError", "SystemExit"):
        has_hung = finding.outcome.error == "KeyboardInterrupt"
        _run_aloud(example, GLIMPSE_SECONDS if has_hung else question.rules.seconds)

    report: list[Block] = [*_notes(question, verdict), *_checks(question, verdict)]
    if verdict.share == 1:
        return [Title(f"{name}: passed, {points} points", "passed"), *report], True
    report[:0] = Title(f"{name}: {points} points", "failed"), Text(verdict.diagnosis)
    if finding.fault and verdict.checks and finding.outcome.error != "NotImplementedError":
        report += _describe(example, number, finding)
    return report, False


def _smallest(question: Stored, verdict: Verdict, namespace: dict[str, Any]) -> Finding:
    """The smallest example of the failure that the diagnosis is about, or of a pass."""
    first = next((finding for finding in verdict.findings if finding.fault), None)
    if not first or not first.fault or first.fault.symptom == "time" or first.outcome.shortcut:
        return first or verdict.findings[0]
    alike = [
        finding
        for finding in (*question.try_tiny(namespace, verdict.stand_ins), *verdict.findings)
        if finding.fault
        and str(finding.fault) == str(first.fault)
        and finding.case.probe == first.case.probe
        and (finding.case.label == first.case.label or not finding.case.is_edge)
    ]
    return min(alike, key=lambda finding: len(json.dumps(finding.case.inputs)))


def _notes(question: Stored, verdict: Verdict) -> Iterator[Block]:
    if verdict.stand_ins:
        names = " and ".join(f"`{name}`" for name in verdict.stand_ins)
        yield Text(f"A working {names} stood in for yours, as it will in the grader.")
    if unseen := round(question.points - question.visible_points, 2):
        yield Text(f"The grader alone makes further checks, which are worth {unseen:g} points.")
    narrow = [
        finding.case.label
        for finding in verdict.findings
        if finding.case.label not in verdict.failed
        and any(c.tolerance_used > NARROW for c in chain(*finding.comparisons) if c.fits(c.got))
    ]
    if narrow:
        yield Text(
            f'Take care: you pass "{narrow[0]}" only narrowly, and may fail it on the grader\'s '
            "inputs. Look for a small constant or an approximation that you can do without."
        )
    if verdict.doubt and verdict.doubt != verdict.diagnosis:
        yield Text(f"{verdict.doubt} The grader will ask a person to look at it.")


def _checks(question: Stored, verdict: Verdict) -> Iterator[Block]:
    rows = []
    for label, shares in verdict.checks.items():
        faults = (f.fault for f in verdict.findings if f.case.label == label)
        fault = next(filter(None, faults), None)
        said = f"{str(fault).partition('. ')[0].rstrip('.')}." if fault else ""
        points = points_of(*(question.visible_points * share for share in shares))
        rows.append(["failed" if fault else "passed", label, points, said])
    if rows:
        yield Table(["", "Check", "Points", ""], rows)


def _describe(example: Example, number: int, finding: Finding) -> list[Block]:
    question, case = example.question, finding.case
    name = question.rules.name
    blocks: list[Block] = [Title(f"The smallest failing example: number {number}, {case.label}")]
    inputs = example.inputs
    if case.probe:
        blocks.append(_about(question.probes[case.probe], case.probe, "calls your function"))
        if not inspect.isclass(example.namespace.get(name)):  # A class gets its data later.
            inputs = dict(zip(case.arguments, example.arguments, strict=False)) or inputs
            blocks.append(Text("Your function is first called with:"))
    blocks.append(Values([Value(key, value) for key, value in inputs.items()]))

    compare = case.compare if isinstance(case.compare, str) else case.compare[finding.part]
    if compare and not finding.outcome.error:
        blocks.append(_about(question.probes[compare], compare, "judges the result"))
    assert finding.fault
    if finding.outcome.error:
        blocks.append(Code(finding.outcome.traceback.replace(f"{__package__}.limits.", "")))
    else:
        pattern = diagnosis.pattern([finding], finding, question.probes)
        said = [str(finding.fault), finding.fault.detail, pattern and pattern.detail]
        blocks.append(Text(" ".join(filter(None, said))))
    how = f'To work on it: `from selfcheck import example`, then `ex = example("{name}", {number})`'
    how += " has `ex.inputs`, `ex.expected` and `ex.run()`."
    if error := question.errors.get(id(finding.outcome)):
        _offer_to_debug(error)
        how += " `%debug` opens your function where it stopped."
    return [*blocks, Values(_results(finding, is_one_of_many=bool(compare))), Text(how)]


def _results(finding: Finding, is_one_of_many: bool) -> list[Value]:
    """The part that differs, beside what it should be; or else the whole results."""
    case, mismatch = finding.case, finding.mismatch
    expected = plain.decode(case.expected)
    if mismatch and not any(map(is_labelled, plain.leaves(expected))):
        differs = None
        if mismatch.got.shape == mismatch.expected.shape:
            differs = ~mismatch.agreement(mismatch.got)
        own = Value(mismatch.what.replace("`", ""), mismatch.got, differs)
        return [own, Value("Expected", mismatch.expected, differs)]
    results = []
    if not finding.outcome.error:
        results.append(Value("Your result", plain.decode(finding.outcome.value)))
    if case.expects_result:
        results.append(Value("One right result" if is_one_of_many else "Expected", expected))
    return results


def _about(function: Any, name: str, job: str) -> Block:
    summary = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
    return Text(f"Here `{name}`, in `selfcheck/probes.py`, {job}. {summary}".strip())


def _offer_to_debug(error: BaseException) -> None:
    """Leave the exception where `%debug` and `pdb.pm()` look, from the student's first frame."""
    trace = error.__traceback__
    while trace and trace.tb_next and not is_own(trace.tb_frame):
        trace = trace.tb_next
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, trace
    sys.last_exc = error.with_traceback(trace)  # type: ignore[attr-defined]


def _run_aloud(example: Example, seconds: float) -> None:
    """Run the answer once more, with its prints and breakpoints. The report has its errors."""
    tracer = sys.gettrace()
    with (
        contextlib.redirect_stdout(_Capped(sys.stdout)),  # type: ignore[type-var]
        np.errstate(all="ignore"),
        contextlib.suppress(Exception, OutOfTime),
    ):
        within(seconds, example.run)
    if sys.gettrace() is not tracer:
        sys.settrace(tracer)  # Or a debugger would step on through the checker.


class _Capped(io.TextIOBase):
    """Passes on the beginning of what is printed, and all that a debugger says."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._room = stream, MAX_PRINTED_CHARACTERS

    def write(self, text: str) -> int:
        if self._room > 0 or sys.gettrace():
            self._room -= len(text)
            self._stream.write(text)
            if self._room <= 0 and not sys.gettrace():
                self._stream.write("\n(The rest of what your function printed is left out.)\n")
        return len(text)

    def flush(self) -> None:
        self._stream.flush()
