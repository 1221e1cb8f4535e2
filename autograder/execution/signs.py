"""The signs, other than an exception, by which a test cell says how an answer did."""

import contextlib
import enum
import sys
import traceback
from collections.abc import Container
from typing import Any

import numpy as np

FAILED, UNCLEAR = "failed", "unclear"
#: These write to stderr whether an answer is right or wrong.
CHATTY_MODULES = ("warnings", "_py_warnings", "tqdm")


def read_result(value: Any) -> float | str | None:
    """What a test's last value means: points, `FAILED`, `UNCLEAR`, or None for nothing.

    nbgrader parses the value's text, and so takes `np.float64(0.0)` and `False` for full marks.
    """
    kind = type(value)
    match kind.__module__.partition(".")[0], kind.__name__:
        case "doctest", "TestResults":
            return FAILED if value.failed else None
        case "unittest", "TestProgram":
            return read_result(value.result)
        case "pytest" | "_pytest", "ExitCode":
            return FAILED if value else None
    if (unittest := sys.modules.get("unittest")) and isinstance(value, unittest.TestResult):
        return None if value.wasSuccessful() else FAILED

    if isinstance(value, np.ndarray) and value.size == 1:
        inner = read_result(value.item())
        return inner if value.ndim == 0 or inner is None else UNCLEAR
    if isinstance(value, bool | np.bool_):
        return None if value else UNCLEAR  # A comparison that lacks its `assert`, or an accident.
    if isinstance(value, complex | np.complexfloating):
        return UNCLEAR
    if value is None or isinstance(value, enum.Enum):
        return None
    with contextlib.suppress(Exception):
        if isinstance(value, str):
            float(value)
            return UNCLEAR
        return float(value if hasattr(kind, "__float__") else repr(value))
    return None


def read_stderr(text: str, tests: Container[str], students: Container[str]) -> str:
    """Who is reporting a failure by writing `text` now: "test", "framework" or nobody.

    `tests` and `students` hold the names of the files whose code is a test's, and the student's.
    """
    writer = "test"
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module, filename = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if filename in students or module.partition(".")[0] in CHATTY_MODULES:
            break
        if module == "unittest.runner" and writer == "test":
            if not text.startswith("FAILED"):
                break
            writer = "framework"
        if filename in tests:
            return writer
    return ""


def ipytest_failed() -> bool:
    """Whether ipytest has had a failure since the last call. `%%ipytest` only prints it."""
    state = vars(sys.modules["ipytest"]) if "ipytest" in sys.modules else {}
    exit_code, state["exit_code"] = state.get("exit_code"), None
    return bool(exit_code)
