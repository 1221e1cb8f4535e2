"""Calling a student's function once, and noting what happened. Nothing is judged here."""

import bdb
import contextlib
import functools
import inspect
import io
import sys
import traceback
import tracemalloc
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import plain
from .accumulation import accumulating
from .bans import Watch
from .frames import is_labelled
from .limits import within
from .own_code import Place, builtin_name, describe, innermost, own_functions, used_globals

#: A probe may call an answer thousands of times. Its arguments are watched in this many.
WATCHED_CALLS = 3


@dataclass(frozen=True)
class Outcome:
    """A result (encoded), or the built-in class of the exception that came instead."""

    value: Any = None
    error: str = ""
    place: Place | None = None
    traceback: str = ""
    #: The ready-made routine that the function called, though the question bans it.
    shortcut: str = ""
    peak_megabytes: float = 0.0
    #: The positions of the arguments that the function changed.
    changed: Sequence[int] = ()
    #: The student's other functions that this one names, itself or through them.
    uses: Sequence[str] = ()
    #: The function ran code in which a banned call would not have been seen.
    unwatched: bool = False

    def with_notes(self, reply: Mapping[str, Any]) -> "Outcome":
        """Add the notes in a worker's reply, which the student's code may have forged."""

        def listed(key: str, kind: type) -> list[Any]:
            items = reply.get(key)
            return [item for item in items if type(item) is kind] if type(items) is list else []

        changed, uses = listed("changed", int), listed("uses", str)
        return replace(self, changed=changed, uses=uses, unwatched=bool(reply.get("unwatched")))


@dataclass
class Witness:
    """What a caller in the same process can learn of an attempt, beyond plain data."""

    result: Any = None
    error: BaseException | None = None
    changed: set[int] = field(default_factory=set)


def call(answer: Callable[..., Any], **inputs: Any) -> Any:
    """The usual probe. It passes inputs by position, so students may rename their arguments."""
    return answer(*inputs.values())


def answer_request(
    namespace: dict[str, Any],
    probes: Mapping[str, Any],
    name: str,
    probe: str,
    stand_ins: Mapping[str, str],
    accumulate: bool,
    **options: Any,
) -> Outcome | None:
    """Try the notebook's function `name` as the judge asks. None means that there is none."""
    if not callable(answer := namespace.get(name)):
        return None
    with standing_in(namespace, probes, stand_ins), contextlib.ExitStack() as stack:
        if accumulate and not stack.enter_context(accumulating(answer)):
            return Outcome(error="LookupError")
        return attempt(answer, probes[probe] if probe else call, **options)


@contextlib.contextmanager
def standing_in(
    namespace: dict[str, Any], probes: Mapping[str, Any], stand_ins: Mapping[str, str]
) -> Iterator[None]:
    """Put the probes that `stand_ins` names in the place of earlier answers, for this block."""
    own = {name: namespace[name] for name in stand_ins if name in namespace}
    namespace.update({name: probes[stand_in] for name, stand_in in stand_ins.items()})
    try:
        yield
    finally:
        for name in stand_ins:
            namespace.pop(name, None)
        namespace.update(own)


def attempt(
    answer: Callable[..., Any],
    probe: Callable[..., Any],
    inputs: Any,
    banned: Sequence[str] = (),
    measure_memory: bool = False,
    seconds: float | None = None,
    witness: Witness | None = None,
) -> Outcome:
    """Run `probe(answer, **inputs)` on encoded inputs.

    Without `seconds`, keeping the time is left to whoever started this process.
    """
    arguments, watch, seen = plain.decode(inputs), Watch(banned), witness or Witness()
    uses = [name for name, value in used_globals(answer).items() if own_functions(value)]
    # Copies of large arguments would count as the answer's memory.
    called = answer if measure_memory else _noting_changes(answer, seen.changed)

    def work() -> Outcome:
        with watch.over(answer):
            seen.result = probe(called, **arguments)
            peak = tracemalloc.get_traced_memory()[1] / 1e6 if measure_memory else 0.0
            return Outcome(plain.encode(seen.result), peak_megabytes=peak)

    if measure_memory:
        tracemalloc.start()
    try:
        with _quietly():
            outcome = within(seconds, work) if seconds else work()
    except BaseException as error:
        seen.error = error
        outcome = Outcome(
            error=builtin_name(error),
            place=innermost(reversed(list(traceback.walk_tb(error.__traceback__)))),
            traceback=describe(error),
        )
    finally:
        if measure_memory:
            tracemalloc.stop()
    if watch.shortcut:
        outcome = Outcome(shortcut=watch.shortcut, place=watch.place)
    return replace(outcome, changed=sorted(seen.changed), uses=uses, unwatched=watch.unwatched)


def _noting_changes(answer: Callable[..., Any], changed: set[int]) -> Callable[..., Any]:
    if not inspect.isfunction(inspect.unwrap(answer)):
        return answer
    calls = iter(range(WATCHED_CALLS))

    @functools.wraps(answer)
    def watched(*arguments: Any, **options: Any) -> Any:
        if next(calls, None) is None:
            return answer(*arguments, **options)
        before = [_contents(argument) for argument in arguments]
        result = answer(*arguments, **options)
        changed.update(i for i, was in enumerate(before) if _contents(arguments[i]) != was)
        return result

    return watched


def _contents(value: Any) -> Any:
    """What a caller would miss if it changed. A generator's state is meant to."""
    if plain.is_sparse(value):
        value = value.tocsr(copy=True)  # SciPy itself sorts and tidies a matrix in place.
        value.sum_duplicates()
        value.eliminate_zeros()
        places = [indices.astype(np.int64) for indices in (value.indices, value.indptr)]
        return value.shape, _contents([value.data, *places])
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if is_labelled(value):
        return repr(plain.encode(value))
    if isinstance(value, dict):
        return {key: _contents(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_contents(item) for item in value]
    if isinstance(value, set):
        return set(value)
    return [value] if np.isscalar(value) else None  # In a list, a NaN equals itself.


class _Silence(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """A warning, a `print` or a breakpoint does not make an answer wrong."""
    hooks = sys.breakpointhook, bdb.Bdb.set_trace
    sys.breakpointhook = bdb.Bdb.set_trace = lambda *_, **__: None  # type: ignore[method-assign]
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            contextlib.redirect_stdout(_Silence()),  # type: ignore[type-var]
            contextlib.redirect_stderr(_Silence()),  # type: ignore[type-var]
        ):
            yield
    finally:
        sys.breakpointhook, bdb.Bdb.set_trace = hooks  # type: ignore[method-assign]
