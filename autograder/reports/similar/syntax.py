"""Fingerprints of code, which no new name, comment, layout or order of statements changes.

Each expression is hashed in two ways. *As written*, with its variables blanked, it keeps the
author's habits. *As computed*, a variable stands for the expression that it was given, and
`x.sum()` is `np.sum(x)`, so that splitting or joining lines changes nothing.
"""

import ast
from collections.abc import Hashable, Iterable, Sequence, Set
from typing import NamedTuple

#: What is computed is hashed down to 1, 2, ... DEPTH levels of operations. Deeper hashes would
#: match honest answers, which all compute the same formula.
DEPTH = 3
#: A statement with fewer may be like a supplied one by chance.
LEAST_OPERATIONS = 2
COMMUTATIVE = (ast.Add, ast.Mult, ast.BitAnd, ast.BitOr, ast.Eq, ast.NotEq)
MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}


class Value(NamedTuple):
    """The hashes of an expression."""

    written: int
    computed: tuple[int, ...]


def _leaf(label: Hashable) -> Value:
    return Value(hash(label), (hash(label),) * DEPTH)


VARIABLE = _leaf("a variable")
FUNCTION = _leaf("a function of their own")


class CodeReader:
    """Reads one author's cells in order, and remembers what their names stand for."""

    def __init__(self, supplied: Set[int]) -> None:
        self._supplied = supplied
        self._variables: dict[str, Value] = {}
        self._imported: dict[str, str] = {}
        self._found: list[tuple[int, ast.AST]] = []
        self._texts: list[ast.Constant] = []

    def read(self, tree: ast.Module) -> tuple[list[tuple[int, ast.AST]], list[ast.Constant]]:
        """The hashes with their nodes, and the strings, which count as prose."""
        self._found, self._texts = [], []
        self._block(tree.body)
        return self._found, self._texts

    def _block(self, statements: Iterable[ast.AST]) -> None:
        for statement in statements:
            start = len(self._found)
            self._statement(statement)
            # A line from the book computes something new among other lines, and is still ours.
            written = [key for key, _ in self._found[start::DEPTH]]
            if len(written) >= LEAST_OPERATIONS and all(key in self._supplied for key in written):
                del self._found[start:]

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.Assign():
                value = self._value(node.value)
                for target in node.targets:
                    self._bind(target, value)
            case ast.AnnAssign(value=ast.expr() as given):
                self._bind(node.target, self._value(given))
            case ast.AugAssign():
                operands = [self._value(node.target), self._value(node.value)]
                self._bind(node.target, self._operation(node, type(node.op), operands))
            case ast.For():
                self._bind(node.target, self._join(node.iter, "each", [self._value(node.iter)]))
                self._block([*node.body, *node.orelse])
            case ast.FunctionDef():
                self._variables[node.name] = FUNCTION
                outer = self._enter(node.args)
                self._block(node.body)
                self._variables = outer
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self._imported[alias.asname or alias.name] = alias.name
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self._join(child, type(node).__name__, [self._value(child)])
                    else:
                        self._statement(child)

    def _enter(self, parameters: ast.arguments) -> dict[str, Value]:
        """Start a function's scope, and return the outer one."""
        outer, named = self._variables, [*parameters.args, *parameters.kwonlyargs]
        self._variables = outer | {p.arg: _leaf(("parameter", i)) for i, p in enumerate(named)}
        return outer

    def _bind(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                self._variables[target.id] = value
            case ast.Tuple() | ast.List():
                for position, part in enumerate(target.elts):
                    self._bind(part, self._join(part, ("part", position), [value]))
            case _:
                self._join(target, "store", [self._value(target), value])

    def _value(self, node: ast.AST) -> Value:
        match node:
            case ast.Name():
                known = self._variables.get(node.id) or _leaf(self._imported.get(node.id, node.id))
                return Value(VARIABLE.written, known.computed)
            case ast.Constant(value=constant):
                if isinstance(constant, str) and " " in constant:
                    self._texts.append(node)
                    return _leaf("a text")
                return _leaf(constant if isinstance(constant, int | float) else repr(constant))
            case ast.Call():
                return self._call(node)
            case ast.BinOp():
                operands = [self._value(node.left), self._value(node.right)]
                return self._operation(node, type(node.op), operands)
            case ast.Attribute():
                if self._is_module(node.value):
                    return _leaf("None" if node.attr == "newaxis" else node.attr)
                return self._join(node, node.attr, [self._value(node.value)])
            case ast.Compare(ops=[operator], comparators=[right]):
                operands = [self._value(node.left), self._value(right)]
                return self._operation(node, type(operator), operands)
            case ast.UnaryOp():
                return self._operation(node, type(node.op), [self._value(node.operand)])
            case ast.Lambda():
                outer = self._enter(node.args)
                value, self._variables = self._value(node.body), outer
                return self._join(node, "lambda", [value])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                for loop in node.generators:
                    self._bind(loop.target, self._join(node, "each", [self._value(loop.iter)]))
                    for condition in loop.ifs:
                        self._value(condition)
            case ast.NamedExpr():
                self._bind(node.target, value := self._value(node.value))
                return value
        parts = [self._value(c) for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr)]
        return self._join(node, type(node).__name__, parts) if parts else _leaf(type(node).__name__)

    def _call(self, node: ast.Call) -> Value:
        function, arguments = node.func, list(node.args)
        keywords = sorted(node.keywords, key=lambda keyword: keyword.arg or "")
        arguments += [keyword.value for keyword in keywords]
        if not isinstance(function, ast.Attribute):
            name = self._value(function)
        else:
            name = _leaf(function.attr)
            if not self._is_module(function.value):
                arguments.insert(0, function.value)
        spelling = len(node.args), len(keywords)
        values = [self._value(argument) for argument in arguments]
        return self._join(node, name.computed[0], values or [name], spelling)

    def _is_module(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id not in self._variables

    def _operation(self, node: ast.AST, operator: type, operands: list[Value]) -> Value:
        if operator in MIRRORED:
            operator, operands = MIRRORED[operator], operands[::-1]
        return self._join(node, operator.__name__, operands, any_order=operator in COMMUTATIVE)

    def _join(
        self,
        node: ast.AST,
        label: Hashable,
        parts: Sequence[Value],
        spelling: Hashable = None,
        any_order: bool = False,
    ) -> Value:
        """Hash an operation on `parts`, and note its fingerprints."""
        levels = zip(*[(part.written, *part.computed[:-1]) for part in parts], strict=True)
        written, *deeper = [
            hash((label, *(sorted(level) if any_order else level))) for level in levels
        ]
        value = Value(hash((written, spelling)), (hash(label), *deeper))
        self._found += [(key, node) for key in (value.written, *deeper)]
        return value
