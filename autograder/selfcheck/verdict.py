"""Trying an answer on a question's cases, and scoring it.

The self-check, `latent grade` and nbgrader's executor all come here. They differ only in the
draws, and in where the student's code runs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import diagnosis
from .diagnosis import Mistakes
from .findings import Case, Finding, Quote, examine, quote_line, where
from .trial import Outcome

#: Sends the arguments of `trial.answer_request` to wherever the student's code is.
Ask = Callable[[Case, dict[str, Any]], Outcome | None]
#: Another question's diagnosis: "" if its answer is right, or if there is no such question.
Standing = Callable[[str], str]

UNANSWERED = "This question is not answered yet."
REPEATED_INDICES = (
    "You use `a[i] += x` where the index array `i` has repeats, and NumPy then keeps only one "
    "term for each index. `np.add.at(a, i, x)` adds them all."
)
#: A question's remaining cases are not tried once this many have hung or crashed.
MAX_STOPS = 2
STOPS = ("KeyboardInterrupt", "SystemExit")
#: The share of its points that an answer loses by changing an argument that it must leave alone.
COST_OF_CHANGING = 0.2


@dataclass(frozen=True)
class Verdict:
    """The share of the points earned and, if any are lost, why."""

    share: float
    diagnosis: str = ""
    failed: tuple[str, ...] = ()
    #: Each check's share of the question: what it earned, and what it is worth.
    checks: Mapping[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    #: These hold the cases' data, and so are never for feedback.
    findings: Sequence[Finding] = field(default=(), repr=False)
    #: The stand-ins that were in place.
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    #: Why a person should look at this answer.
    doubt: str = ""

    def points(self, full: float) -> float:
        """The points earned, of `full`."""
        return round(full * self.share, 2)

    @property
    def error(self) -> str:
        """The first exception that the answer raised."""
        errors = (finding.outcome.error for finding in self.findings)
        return next(filter(None, errors), "") if self.findings else "NameError"


@dataclass(frozen=True)
class Rules:
    """What a question demands, apart from its cases."""

    name: str
    banned: Sequence[str]
    seconds: float
    #: An earlier question -> the name in probes of the function that stands in for its answer.
    stand_ins: Mapping[str, str]
    keeps_arguments: bool

    def request(
        self, case: Case, stand_ins: Mapping[str, str] | None = None, accumulate: bool = False
    ) -> dict[str, Any]:
        """The arguments of `trial.answer_request` for one case."""
        return {
            "name": self.name,
            "probe": case.probe,
            "inputs": case.inputs,
            "banned": list(self.banned),
            "measure_memory": bool(case.megabytes),
            "stand_ins": dict(stand_ins or {}),
            "accumulate": accumulate,
        }


@dataclass(frozen=True)
class Judge:
    """Judges one answer. `mistakes` is called only if there is something to diagnose."""

    rules: Rules
    cases: Sequence[Case]
    probes: Mapping[str, Any]
    mistakes: Callable[[], Mistakes]
    ask: Ask
    standing: Standing = lambda name: ""
    quote: Quote = quote_line

    def verdict(self) -> Verdict:
        """The answer's verdict. If it fails, it is tried again with the stand-ins."""
        own = self._verdict({})
        if own.share == 1 or not own.findings or not self.rules.stand_ins:
            return own
        is_suspect = any(map(self.standing, self.rules.stand_ins))
        if own.error in STOPS and not is_suspect:
            return own
        helped = self._verdict(self.rules.stand_ins)
        # Of two equal scores, the one without a faulty helper has the truer diagnosis.
        is_better = helped.share > own.share or (helped.share == own.share and is_suspect)
        return helped if is_better else own

    def _verdict(self, stand_ins: Mapping[str, str]) -> Verdict:
        findings: list[Finding] = []
        stops: list[Outcome] = []
        for case in self.cases:
            is_given_up = len(stops) >= MAX_STOPS
            outcome = (
                stops[-1] if is_given_up else self.ask(case, self.rules.request(case, stand_ins))
            )
            if outcome is None:
                return Verdict(0.0, f"Your notebook defines no function called {self.rules.name}.")
            findings.append(examine(case, outcome, self.probes, self.quote))
            if outcome.shortcut:
                used = f"Your function calls {outcome.shortcut}{where(outcome, self.quote)}"
                said = f"{used}, but the question asks you to write this yourself."
                return Verdict(0.0, said, findings=findings[-1:], doubt=said)
            if outcome.error in STOPS:
                stops.append(outcome)

        checks = _shares(findings)
        failed = tuple(dict.fromkeys(finding.case.label for finding in findings if finding.fault))
        share = sum(earned for earned, _ in checks.values()) if failed else 1.0
        said = self._diagnose(findings, stand_ins) if failed else ""
        if changed := self._changed(findings):
            if self.rules.keeps_arguments:
                share *= 1 - COST_OF_CHANGING
                said += f" Your function changes {changed}, which it must leave as it was given."
            elif failed:
                said += f" Your function also changes {changed} in place."
        doubt = ""
        if any(finding.outcome.unwatched for finding in findings):
            doubt = "The answer runs code in which a call of a banned routine would not be seen."
        failed = () if said == UNANSWERED else failed
        return Verdict(share, said.strip(), failed, checks, findings, stand_ins, doubt)

    def _diagnose(self, findings: Sequence[Finding], stand_ins: Mapping[str, str]) -> str:
        first = next(finding for finding in findings if finding.fault)
        uses = [name for name in first.outcome.uses if name != self.rules.name]
        faulty = {name: said for name in uses if (said := self.standing(name))}
        blank = [name for name, said in faulty.items() if said == UNANSWERED]
        if first.outcome.error == "NotImplementedError" and blank:
            return f"Your function needs {_listed(blank)}, which you have not written yet."
        if all(finding.outcome.error == "NotImplementedError" for finding in findings):
            return UNANSWERED
        if faulty:
            # Any closer diagnosis might lay the helper's fault at this function's door.
            return (
                f"Your function calls {_listed(list(faulty))}, whose own checks do not all pass. "
                f"The fault may lie there, so put that right first. {first.fault}"
            )
        if not first.outcome.error:
            if mistake := diagnosis.known_mistake(findings, first, self.mistakes(), self.probes):
                return mistake
            if first.mismatch and self._accumulating_mends(first, findings, stand_ins):
                return f"{first.fault} {REPEATED_INDICES}"
        pattern = diagnosis.pattern(findings, first, self.probes)
        sentences = [
            str(first.fault),
            pattern and pattern.sentence,
            diagnosis.hint(findings, first),
        ]
        return " ".join(filter(None, sentences))

    def _accumulating_mends(
        self, first: Finding, findings: Sequence[Finding], stand_ins: Mapping[str, str]
    ) -> bool:
        for case in (f.case for f in findings if f.case.label == first.case.label):
            outcome = self.ask(case, self.rules.request(case, stand_ins, accumulate=True))
            if not outcome or outcome.shortcut:
                return False
            if examine(replace(case, megabytes=None), outcome, self.probes).faults[first.part]:
                return False
        return True

    def _changed(self, findings: Sequence[Finding]) -> str:
        names = [
            finding.case.arguments[position]
            for finding in findings
            for position in finding.outcome.changed
            if 0 <= position < len(finding.case.arguments)
        ]
        names = list(dict.fromkeys(names))
        return f"its argument{'s' * (len(names) > 1)} {_listed(names)}" if names else ""


def _shares(findings: Sequence[Finding]) -> dict[str, tuple[float, float]]:
    """A part earns when it is right in all of a check's draws, so a lucky draw earns nothing."""
    total, shares = sum(finding.case.weight for finding in findings), {}
    for label in dict.fromkeys(finding.case.label for finding in findings):
        draws = [finding for finding in findings if finding.case.label == label]
        worth = sum(finding.case.weight for finding in draws) / total
        weights = [weight for _, weight in draws[0].case.parts] or [1.0]
        lost = {part for draw in draws for part, fault in enumerate(draw.faults) if fault}
        kept = sum(weight for part, weight in enumerate(weights) if part not in lost)
        shares[label] = worth * kept / sum(weights), worth
    return shares


def _listed(names: Sequence[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last
