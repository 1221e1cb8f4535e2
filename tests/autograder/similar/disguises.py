"""What a student might do to hide a copy."""

import ast
import copy
import re

NAMES = "aux val tmp acc cur res buf arr item out my part data num vec mat"
COMMENTS = ["main step", "see the lecture", "careful with shapes", "update", "set up", "done"]
SYNONYMS = """because/since large/big small/tiny shows/indicates gives/yields point/sample
result/outcome example/instance however/but about/roughly many/numerous only/just also/too
uses/employs same/identical different/distinct ignore/disregard check/examine grows/increases
nearly/almost very/really while/whereas each/every last/final real/genuine extra/additional
words/terms share/have prevents/avoids still/nevertheless nearest/closest cluster/group
largest/biggest slow/sluggish linked/connected existing/present similar/alike"""
OTHER_WORD = {
    a: b for pair in SYNONYMS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])
}
REDUCTIONS = ("sum", "max", "min", "mean", "var", "argmax", "any")


def renamed(source, rng):
    """New names for all variables, parameters and helpers, a new layout and other comments."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.name for n in nodes if isinstance(n, ast.FunctionDef) and n is not tree.body[-1]}
    own |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    new = {name: f"{rng.choice(NAMES.split())}_{i}" for i, name in enumerate(sorted(own))}
    for node in nodes:
        for kind, field in ((ast.Name, "id"), (ast.arg, "arg"), (ast.FunctionDef, "name")):
            if isinstance(node, kind):
                setattr(node, field, new.get(getattr(node, field), getattr(node, field)))
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = [ast.Constant(f"error {rng.randrange(100)}")]
    *head, body = ast.unparse(tree).rpartition('"""')
    lines = [
        f"{line}  # {rng.choice(COMMENTS)}" if line and rng.random() < 0.2 else line
        for line in body.split("\n")
    ]
    return "".join(head) + "\n".join(lines)


def rewritten(source, rng):
    """Renamed, with statements and helpers moved, and half of all possible small rewrites."""
    tree = _Rewriter(rng).visit(ast.parse(source))
    for node in list(ast.walk(tree))[1:]:
        if isinstance(getattr(node, "body", None), list):
            node.body = _shuffled([new for old in node.body for new in _split(old, rng)], rng)
    function = tree.body[-1]
    for inner in [node for node in function.body if isinstance(node, ast.FunctionDef)]:
        if not (_names(inner) - _names(inner, ast.Store)) & _names(function, ast.Store):
            function.body.remove(inner)
            tree.body.insert(0, inner)
    return renamed(ast.unparse(ast.fix_missing_locations(tree)), rng)


def reworded(text, rng):
    """Most words that have a synonym replaced, one in ten dropped, and sentences moved."""

    def other(word):
        chance = rng.random()
        return "" if chance < 0.1 else OTHER_WORD.get(word[0], word[0]) if chance < 0.8 else word[0]

    sentences = re.split(r"(?<=[a-z]\.)\s+", re.sub(r"(?<= )[a-z]+(?= )", other, text))
    rng.shuffle(sentences)
    return " ".join(" ".join(sentences).split())


class _Rewriter(ast.NodeTransformer):
    def __init__(self, rng):
        self.rng = rng

    def visit(self, node):
        self.generic_visit(node)
        return _rewrite(node) if self.rng.random() < 0.5 else node


def _rewrite(node):
    match node:
        case ast.BinOp(op=ast.Div(), right=ast.Constant(value=2)):
            return ast.BinOp(ast.Constant(0.5), ast.Mult(), node.left)
        case ast.BinOp(op=ast.MatMult()):
            return _call("np.dot", [node.left, node.right])
        case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=2)):
            return _call("np.square", [node.left])
        case ast.BinOp(op=ast.Add() | ast.Mult()) if not isinstance(node.left, ast.List):
            return ast.BinOp(node.right, node.op, node.left)
        case ast.Compare(ops=[ast.Lt() | ast.Gt() as operator]):
            mirrored = ast.Gt() if isinstance(operator, ast.Lt) else ast.Lt()
            return ast.Compare(node.comparators[0], [mirrored], [node.left])
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in REDUCTIONS:
            if ast.unparse(owner) != "np":
                return _call(f"np.{name}", [owner, *node.args], node.keywords)
            return ast.Call(ast.Attribute(node.args[0], name), node.args[1:], node.keywords)
        case ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)]) if name != "weights":
            return ast.parse(f"np.shape({name})[0]").body[0].value
        case ast.AugAssign():
            read = ast.parse(ast.unparse(node.target)).body[0].value
            return ast.Assign([node.target], ast.BinOp(read, node.op, node.value), lineno=0)
        case ast.If(orelse=[_, *_]):
            return ast.If(ast.UnaryOp(ast.Not(), node.test), node.orelse, node.body)
    return node


def _call(name, arguments, keywords=()):
    return ast.Call(ast.parse(name).body[0].value, arguments, list(keywords))


def _split(statement, rng):
    """Give part of a line a variable of its own, or put a needless line above it."""
    name, value = f"extra{rng.randrange(10**6)}", getattr(statement, "value", None)
    target = [ast.Name(name, ast.Store())]
    if isinstance(value, ast.BinOp) and rng.random() < 0.5:
        part, value.left = copy.copy(value.left), ast.Name(name, ast.Load())
        yield ast.Assign(target, part, lineno=0)
    elif isinstance(statement, ast.Assign) and rng.random() < 0.1:
        yield ast.Assign(target, ast.Constant(rng.randrange(100)), lineno=0)
    yield statement


def _shuffled(statements, rng):
    for i in [*range(len(statements) - 1)] * 2:
        one, other = statements[i : i + 2]
        if isinstance(one, ast.Assign) and isinstance(other, ast.Assign) and rng.random() < 0.7:
            changed = _names(one.targets[0]) | _names(other.targets[0])
            if not changed & _names(one) & _names(other):
                statements[i : i + 2] = other, one
    return statements


def _names(tree, context=ast.expr_context):
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}
