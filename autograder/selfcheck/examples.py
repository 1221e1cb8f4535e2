"""A question's stored examples, and trying the notebook's answer on them."""

import contextlib
import json
import operator
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from . import plain
from .findings import Case, Finding, examine
from .limits import OutOfTime, memory_limit
from .own_code import used_globals
from .trial import Outcome, Witness, answer_request, call, standing_in
from .verdict import Judge, Rules, Verdict

FOLDER = Path(__file__).parent


class NoSuchExample(LookupError):
    """A question or an example was asked for that this download does not have."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class _Called(BaseException):
    """Carries the arguments of a probe's first call out of the probe."""


@dataclass(frozen=True)
class Example:
    """One example. Its `inputs`, `arguments` and `expected` result are new copies each time."""

    question: "Stored"
    case: Case
    namespace: dict[str, Any]
    stand_ins: Any = field(default_factory=dict)

    @property
    def inputs(self) -> dict[str, Any]:
        """The inputs, by name."""
        return plain.decode(self.case.inputs)

    @property
    def expected(self) -> Any:
        """What `run()` should return."""
        return plain.decode(self.case.expected)

    @property
    def arguments(self) -> tuple[Any, ...]:
        """What your function is first called with, which a check may build from the inputs."""

        def intercept(*arguments: Any, **options: Any) -> None:
            raise _Called(*arguments, *options.values())

        try:
            self._probe(intercept)
        except _Called as called:
            return called.args
        return ()

    def run(self) -> Any:
        """Call your function as the check does, with its prints, breakpoints and errors."""
        hook = sys.breakpointhook
        if not sys.gettrace():
            # Jupyter's own hook ignores `breakpoint()` unless its visual debugger is on.
            sys.breakpointhook = sys.__breakpointhook__
        try:
            with standing_in(self.namespace, self.question.probes, self.stand_ins):
                return self._probe(self.namespace[self.question.rules.name])
        finally:
            sys.breakpointhook = hook

    def _probe(self, answer: Any) -> Any:
        probe = self.question.probes[self.case.probe] if self.case.probe else call
        return probe(answer, **self.inputs)

    def __repr__(self) -> str:
        names = ", ".join(self.inputs)
        return f"<{self.case.label}: use .inputs ({names}), .arguments, .expected or .run()>"


class Stored:
    """All that this download holds of one question."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.rules = Rules(**stored["rules"])
        self.points, self.megabytes = stored["points"], stored["megabytes"]
        #: The points of the checks that are here. The grader alone makes any others.
        self.visible_points = self.points * stored["visible_share"]
        self.cases = [Case(**case) for case in stored["cases"]]
        self.tiny = [Case(**case) for case in stored["tiny"]]
        self.mistakes = {
            diagnosis: [Outcome(**outcome) for outcome in theirs]
            for diagnosis, theirs in stored["mistakes"].items()
        }
        self.probes = vars(import_module(".probes", __package__))
        #: The number of the example that `check` showed last, and the stand-ins that it used.
        self.shown: tuple[int, Any] = 1, {}
        #: The exception of each case's latest attempt, by the identity of its outcome.
        self.errors: dict[int, BaseException] = {}
        self._hung: tuple[list[Any], Verdict] | None = None

    @property
    def examples(self) -> list[Case]:
        """Every case, in the order in which students number them."""
        return self.tiny + self.cases

    def example(self, number: int | None, namespace: dict[str, Any]) -> Example:
        """The example with that number, or else the one shown last."""
        number, stand_ins = self.shown if number is None else (number, {})
        if not 1 <= number <= len(self.examples):
            listed = "".join(f"\n{n:3}  {case.label}" for n, case in enumerate(self.examples, 1))
            raise NoSuchExample(f"{self.rules.name} has no example {number}. It has:{listed}")
        return Example(self, self.examples[number - 1], namespace, stand_ins)

    def verdict(
        self, namespace: dict[str, Any], known: dict[str, Verdict | None], afresh: bool = False
    ) -> Verdict:
        """Judge the notebook's answer. `known` collects the verdicts of this pass."""
        answer = namespace.get(self.rules.name)
        code = [answer, *used_globals(answer).values()]
        if verdict := known.get(self.rules.name):
            return verdict
        if self._hung and not afresh and all(map(operator.is_, self._hung[0], code)):
            return self._hung[1]  # Nobody wants to wait twice for the same endless loop.

        def standing(name: str) -> str:
            is_pending = name in known and not known[name]
            if is_pending or name not in names() or not load(name).cases:
                return ""
            return load(name).verdict(namespace, known).diagnosis

        def ask(case: Case, request: dict[str, Any]) -> Outcome | None:
            return self._ask(namespace, request)

        known[self.rules.name] = None
        self.errors.clear()
        judge = Judge(self.rules, self.cases, self.probes, lambda: self.mistakes, ask, standing)
        known[self.rules.name] = verdict = judge.verdict()
        self._hung = (code, verdict) if verdict.error == "KeyboardInterrupt" else None
        return verdict

    def try_tiny(self, namespace: dict[str, Any], stand_ins: Any) -> list[Finding]:
        """How the answer fares on the tiny examples."""
        tried = ((c, self._ask(namespace, self.rules.request(c, stand_ins))) for c in self.tiny)
        return [examine(case, outcome, self.probes) for case, outcome in tried if outcome]

    def _ask(self, namespace: dict[str, Any], request: dict[str, Any]) -> Outcome | None:
        witness, seconds = Witness(), self.rules.seconds
        with memory_limit(self.megabytes):
            outcome = answer_request(
                namespace, self.probes, **request, seconds=seconds, witness=witness
            )
            if isinstance(witness.error, MemoryError):
                witness.error = None  # Its frames hold all that memory.
        if isinstance(witness.error, KeyboardInterrupt) and type(witness.error) is not OutOfTime:
            raise witness.error  # The student pressed stop.
        if witness.error:
            self.errors[id(outcome)] = witness.error
        return outcome


def names() -> list[str]:
    """The questions of this download."""
    return sorted(path.stem for path in FOLDER.glob("*.json") if path.stem.isidentifier())


@cache
def load(name: str) -> Stored:
    """The question `name`."""
    with contextlib.suppress(OSError):
        return Stored(json.loads((FOLDER / f"{name}.json").read_text("utf-8")))
    raise NoSuchExample(f"There is no question {name!r}. The questions are: {', '.join(names())}.")
