"""Telling the student's code from the libraries' and the checker's, and following its names."""

import builtins
import inspect
import traceback
from collections.abc import Iterable, Iterator
from functools import partial
from types import CodeType, FrameType
from typing import Any

#: The file and line of the student's code that was running.
Place = tuple[str, int]


def is_own(frame: FrameType) -> bool:
    """Whether a frame runs code from the student's notebook."""
    return frame.f_globals.get("__name__") == "__main__"


def innermost(stack: Iterable[tuple[FrameType, int]]) -> Place | None:
    """The first place in `stack` that is in the student's code."""
    return next(((f.f_code.co_filename, line) for f, line in stack if is_own(f)), None)


def builtin_name(error: BaseException) -> str:
    """Name an exception by its nearest built-in class: a made-up name could spell out an input."""
    kinds = type(error).__mro__
    return next(kind.__name__ for kind in kinds if getattr(builtins, kind.__name__, None) is kind)


def describe(error: BaseException) -> str:
    """The traceback through the student's own code."""
    own = [step for step in traceback.walk_tb(error.__traceback__) if is_own(step[0])]
    lines = traceback.StackSummary.extract(iter(own[-6:])).format()
    return "".join(lines + traceback.format_exception_only(error))[:4000].rstrip()


def used_globals(answer: Any) -> dict[str, Any]:
    """The notebook's variables that a function names, itself or through the student's helpers."""
    used: dict[str, Any] = {}
    waiting = [answer]
    while waiting:
        for function in own_functions(waiting.pop()):
            for name in _names(function.__code__):
                if name in function.__globals__ and name not in used:
                    used[name] = function.__globals__[name]
                    waiting.append(used[name])
    return used


def own_functions(value: Any) -> list[Any]:
    """The student's functions that make up `value`: itself, what it wraps, or its methods."""
    value = value.func if isinstance(value, partial) else value
    members = list(vars(value).values()) if isinstance(value, type) else [value]
    if callable(value) and not isinstance(value, type):
        members.append(inspect.getattr_static(value, "__wrapped__", None))
    functions = filter(inspect.isfunction, members)
    return [f for f in functions if f.__globals__.get("__name__") == "__main__"]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
