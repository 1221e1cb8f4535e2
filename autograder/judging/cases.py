"""Drawing a question's cases, and computing what the reference and each mistake give for them."""

import threading
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from autograder.course.errors import CourseError
from autograder.questions import Check, Function, Question
from autograder.selfcheck import plain
from autograder.selfcheck.trial import Outcome, Place, attempt, call
from autograder.selfcheck.verdict import Case, Mistakes, Verdict, judge, quote_line

# Trying the known mistakes silences the whole process for a moment.
_ONE_AT_A_TIME = threading.Lock()


@dataclass
class Cases:
    """Draws of one question's checks. The expected values are computed once, when first needed."""

    question: Question
    probes: ModuleType | None
    draws: Sequence[tuple[Check, int]]

    @cached_property
    def cases(self) -> list[Case]:
        return [self._draw(check, draw) for check, draw in self.draws]

    @cached_property
    def mistakes(self) -> Mistakes:
        return {
            diagnosis: [
                Outcome(error="Exception") if check.truth else _try(mistake, check, case.inputs)
                for (check, _), case in zip(self.draws, self.cases, strict=True)
            ]
            for diagnosis, mistake in self.question.mistakes.items()
        }

    def judge(
        self, outcomes: Sequence[Outcome], quote: Callable[[Place], str] = quote_line
    ) -> Verdict:
        with _ONE_AT_A_TIME:
            return judge(self.cases, outcomes, self.probes, lambda: self.mistakes, quote)

    def judge_here(self, answer: Function) -> Verdict:
        """Run and judge a trusted answer in this process."""
        return self.judge(
            [
                attempt(
                    answer, c.probe or call, case.inputs, self.question.banned, bool(c.megabytes)
                )
                for (c, _), case in zip(self.draws, self.cases, strict=True)
            ]
        )

    def _draw(self, check: Check, draw: int) -> Case:
        seed = zlib.crc32(f"{self.question.name}: {check.label}".encode())
        inputs = plain.encode(check.inputs(np.random.default_rng([seed, draw])))
        if check.truth:
            expected = plain.encode(check.truth(**plain.decode(inputs)))
        elif (outcome := _try(self.question.reference, check, inputs)).error:
            raise CourseError(
                f"The reference answer to {self.question.name} fails the check "
                f"{check.label!r}: {outcome.traceback}"
            )
        else:
            expected = outcome.value
        return Case(
            label=check.label,
            weight=check.weight / check.draws,
            inputs=inputs,
            expected=expected,
            probe=self.name_in_probes(check.probe),
            compare=self.name_in_probes(check.compare),
            rtol=check.rtol,
            atol=check.atol,
            megabytes=check.megabytes,
            hint=check.hint,
        )

    def name_in_probes(self, function: Function | None) -> str:
        if function is None:
            return ""
        for name, member in vars(self.probes).items() if self.probes else ():
            if member is function:
                return name
        raise CourseError(
            f"{self.question.name} uses {function!r}, which is not at the top level of the "
            "assignment's probes module. Move it there."
        )


def visible_cases(question: Question, probes: ModuleType | None) -> Cases:
    return Cases(question, probes, [(check, 0) for check in question.checks if check.visible])


def hidden_cases(question: Question, probes: ModuleType | None) -> Cases:
    draws = [(check, draw + 1) for check in question.checks for draw in range(check.draws)]
    return Cases(question, probes, draws)


def _try(function: Function, check: Check, inputs: Any) -> Outcome:
    outcome = attempt(function, check.probe or call, inputs)
    if outcome.error == "KeyboardInterrupt":
        raise KeyboardInterrupt
    return outcome
