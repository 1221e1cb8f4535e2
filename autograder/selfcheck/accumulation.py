"""Trying an answer as if `a[i] += x` added once for each repeat of an index, which it does not.

If the answer is right then, and only then, that is its mistake.
"""

import ast
import contextlib
import inspect
import textwrap
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np

from .own_code import own_functions, used_globals

SIGNS = {ast.Add: "add", ast.Sub: "subtract"}


class _Accumulating:
    """`_Accumulating(a)[i] += x` is `np.add.at(a, i, x)` for an array, and as usual otherwise."""

    def __init__(self, target: Any, operation: str, key: Any = None) -> None:
        self.target, self.operation, self.key = target, getattr(np, operation), key

    def __getitem__(self, key: Any) -> Any:
        self.key = key
        return self if isinstance(self.target, np.ndarray) else self.target[key]

    def __iadd__(self, amount: Any) -> "_Accumulating":
        self.operation.at(self.target, self.key, amount)
        return self

    __isub__ = __iadd__

    def __setitem__(self, key: Any, value: Any) -> None:
        if value is not self:
            self.target[key] = value


@contextlib.contextmanager
def accumulating(answer: Any) -> Iterator[bool]:
    """Rewrite the student's functions for the length of this block. Say whether any changed."""
    values = [answer, *used_globals(answer).values()]
    functions = {function for value in values for function in own_functions(value)}
    rewritten = {function: code for function in functions if (code := _rewritten(function))}
    with contextlib.ExitStack() as undo:
        for function, code in rewritten.items():
            undo.callback(setattr, function, "__code__", function.__code__)
            undo.callback(function.__globals__.pop, "__accumulating__", None)
            function.__code__, function.__globals__["__accumulating__"] = code, _Accumulating
        yield bool(rewritten)


def _rewritten(function: Any) -> CodeType | None:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))
    except (OSError, SyntaxError):
        return None
    is_changed = False
    for node in ast.walk(tree):
        match node:
            case ast.AugAssign(target=ast.Subscript() as target, op=ast.Add() | ast.Sub()):
                arguments = [target.value, ast.Constant(SIGNS[type(node.op)])]
                target.value = ast.Call(ast.Name("__accumulating__", ast.Load()), arguments, [])
                is_changed = True
    if not is_changed or function.__closure__:
        return None
    module = compile(ast.fix_missing_locations(tree), "<accumulating>", "exec")
    codes = (code for code in module.co_consts if isinstance(code, CodeType))
    return next((code for code in codes if code.co_name == function.__code__.co_name), None)
