"""Small changes to an answer's code, of the kinds that people make by mistake."""

import ast
import copy
from dataclasses import dataclass


def both_ways(*pairs):
    return dict(pairs) | {second: first for first, second in pairs}


OPERATORS = both_ways((ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.BitAnd, ast.BitOr)) | {
    ast.FloorDiv: ast.Div,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
    ast.Mod: ast.FloorDiv,
}
IN_PLACE = {ast.Add: "__iadd__", ast.Sub: "__isub__", ast.Mult: "__imul__", ast.Div: "__itruediv__"}
NEAR = both_ways((ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
OPPOSITE = both_ways(
    (ast.Lt, ast.GtE),
    (ast.Gt, ast.LtE),
    (ast.Eq, ast.NotEq),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
)
LOOKALIKES = both_ways(
    ("max", "min"),
    ("maximum", "minimum"),
    ("argmax", "argmin"),
    ("sum", "mean"),
    ("var", "std"),
    ("any", "all"),
    ("zeros", "ones"),
)
COMMUTATIVE = {"max", "min", "maximum", "minimum", "logaddexp"}


@dataclass(frozen=True)
class Mutant:
    #: "old -> new", with no line number, so that it outlives edits elsewhere in the answer.
    change: str
    original: str
    source: str


def mutants(source, name):
    """Every mutant of an answer cell that defines the function `name`."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    original = ast.unparse(tree)
    found = {}
    for shown, node, put in list(_places(tree, tree)):
        before = _text(shown)
        for variant in _variants(node, _parameters(tree, name)):
            put(variant)
            after = _text(variant if shown is node else shown)
            found.setdefault(ast.unparse(ast.fix_missing_locations(tree)), f"{before} -> {after}")
            put(node)
    for function in (n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == name):
        body = function.body
        for change, function.body in _argument_changes(function, body):  # noqa: B020
            found.setdefault(ast.unparse(ast.fix_missing_locations(tree)), change)
        function.body = body
    return [Mutant(change, original, text) for text, change in found.items() if text != original]


def _is_bare(node):
    """A constant or a name alone would not say where it is."""
    inner = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(inner, ast.Constant | ast.Name | ast.Slice)


def _text(node):
    return ast.unparse(ast.fix_missing_locations(node)).partition("\n")[0]


def _parameters(tree, name):
    functions = (n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == name)
    return {argument.arg for function in functions for argument in function.args.args}


def _places(parent, context):
    """The code around each node, the node, and a function that puts another in its place."""
    for field, value in ast.iter_fields(parent):
        for index, node in enumerate(value if isinstance(value, list) else [value]):
            is_fixed = isinstance(node, ast.arguments | ast.withitem | ast.JoinedStr)
            if not isinstance(node, ast.AST) or is_fixed or isinstance(parent, ast.Raise):
                continue
            if field in ("returns", "annotation"):
                continue

            def put(new, field=field, index=index, value=value):
                if isinstance(value, list):
                    value[index] = new
                else:
                    setattr(parent, field, new)

            shown = context if _is_bare(node) and not hasattr(parent, "body") else node
            yield shown, node, put
            yield from _places(node, shown)


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _plus(node, step):
    return ast.BinOp(node, ast.Add() if step > 0 else ast.Sub(), ast.Constant(1))


def _variants(node, parameters):
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if type(op) in OPERATORS:
                yield _with(node, op=OPERATORS[type(op)]())
            if isinstance(op, ast.Sub | ast.Div):
                yield ast.BinOp(right, op, left)
            if getattr(left, "id", None) in parameters and type(op) in IN_PLACE:
                yield ast.Call(ast.Attribute(left, IN_PLACE[type(op)], ast.Load()), [right], [])
        case ast.AugAssign(target, op, value):
            yield from (ast.Assign([target], value), ast.Pass())
            if type(op) in OPERATORS:
                yield _with(node, op=OPERATORS[type(op)]())
        case ast.Compare(ops=[op, *rest]):
            for table in (NEAR, OPPOSITE):
                if type(op) in table:
                    yield _with(node, ops=[table[type(op)](), *rest])
        case ast.BoolOp(op, values):
            yield _with(node, op=ast.Or() if isinstance(op, ast.And) else ast.And())
            yield from values
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.IfExp(_, body, otherwise):
            yield from (body, otherwise)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.parse(str(value - 1), mode="eval").body)
        case ast.Constant(float(value)):
            yield ast.Constant(2 * value or 1.0)
        case ast.Slice(lower, upper):
            yield from [_with(node, upper=_plus(upper, -1))] if upper else []
            yield from [_with(node, lower=_plus(lower, 1))] if lower else []
        case ast.Attribute(value, "T"):
            yield value
        case ast.Call():
            yield from _call_variants(node)
        case ast.Expr() | ast.Break() | ast.Continue() | ast.If(orelse=[]):
            yield ast.Pass()
        case ast.Assign(targets=[ast.Subscript()]):
            yield ast.Pass()


def _call_variants(call):
    function, arguments = call.func, call.args
    is_method = isinstance(function, ast.Attribute)
    name = function.attr if is_method else getattr(function, "id", "")
    plain = [argument for argument in arguments if not isinstance(argument, ast.Starred)]
    if name in LOOKALIKES:
        yield _with(call, func=_with(function, **{"attr" if is_method else "id": LOOKALIKES[name]}))
    if name == "range" and plain == arguments:
        stop = min(len(arguments), 2) - 1
        for step in (-1, 1):
            shifted = [*arguments[:stop], _plus(arguments[stop], step), *arguments[stop + 1 :]]
            yield _with(call, args=shifted)
    elif name == "len":
        yield _plus(call, -1)
    elif is_method and getattr(function.value, "id", "") not in ("np", "sparse", "re", "rng"):
        yield function.value
    else:
        yield from plain[1:] if name == "where" else plain[:1]
    for first in range(len(arguments) - 1) if name not in COMMUTATIVE else ():
        swapped = [*arguments[:first], arguments[first + 1], arguments[first]]
        yield _with(call, args=swapped + arguments[first + 2 :])
    for keyword in call.keywords:
        yield _with(call, keywords=[other for other in call.keywords if other is not keyword])


def _argument_changes(function, body):
    """Bodies that ignore an argument, or spoil it once they have used it."""
    names = [argument.arg for argument in function.args.args]
    defaults = dict(zip(names[::-1], map(ast.unparse, function.args.defaults[::-1]), strict=False))
    for name in names:
        ignoring = ast.parse(f"{name} = {defaults.get(name, f'0 * {name} + 1')}").body
        yield f"{name} -> ignored", [*ignoring, *body]
        keeping, spoiling = ast.parse(f"given = {name}\ngiven[0] = 0 * given[0] + 7").body
        yield f"{name} -> changed in place", [keeping, ast.Try(body, [], [], [spoiling])]
