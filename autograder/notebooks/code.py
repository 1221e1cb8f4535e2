"""What a code cell's statements are, and which names they define. Nothing is run."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

MAX_CHARACTERS = 1_000_000
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# These only time or silence a cell, and would hide its definitions in a string.
WRAPPERS = re.compile(r"\A\s*%%(time|capture)\b.*")

# Students' code is full of "\d" and `is 1`, which the parser would complain of on every read.
warnings.filterwarnings("ignore", module="<student>")


@dataclass(frozen=True)
class Statement:
    index: int
    #: The statement without its layout and comments.
    text: str
    binds: frozenset[str]
    #: The names that it takes from the notebook, at once or when it is called.
    reads: frozenset[str]
    is_function: bool
    is_import: bool
    #: Whether it only gives names their values, and changes nothing in place.
    is_definition: bool


@dataclass(frozen=True)
class Code:
    """A cell as plain Python, with IPython's syntax turned into calls."""

    text: str
    statements: tuple[Statement, ...] = ()
    syntax_error: str = ""

    @property
    def binds(self) -> set[str]:
        return {name for statement in self.statements for name in statement.binds}

    @property
    def functions(self) -> set[str]:
        if self.syntax_error:
            return set(re.findall(r"(?m)^def\s+(\w+)", self.text))
        return {name for s in self.statements if s.is_function for name in s.binds}

    @property
    def modules(self) -> list[str]:
        """What it imports anywhere, by full name. Some of the names may be no modules."""
        names = []
        for node in ast.walk(ast.parse(self.text)) if self.statements else ():
            if isinstance(node, IMPORTS):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names += [package + alias.name for alias in node.names]
        return names


@lru_cache(maxsize=512)
def parse(source: str) -> Code:
    if len(source) > MAX_CHARACTERS:
        return Code("", syntax_error=f"This cell has more than {MAX_CHARACTERS:,} characters.")
    text = WRAPPERS.sub("", source)
    try:
        try:
            tree = ast.parse(text, "<student>")
        except SyntaxError:  # IPython's translation is slow, and most cells do not need it.
            text = TransformerManager().transform_cell(text)
            tree = ast.parse(text, "<student>")
        return Code(text, tuple(_statement(*numbered) for numbered in enumerate(tree.body)))
    except SyntaxError as error:
        line = (error.text or "").strip()[:200]
        return Code(
            text, syntax_error=f"SyntaxError in line {error.lineno}: {error.msg}\n    {line}"
        )
    except (ValueError, RecursionError, MemoryError, RuntimeError) as error:
        return Code(text, syntax_error=f"Python cannot read this cell: {error}")


def _statement(index: int, node: ast.stmt) -> Statement:
    assigns_names = isinstance(node, ast.Assign | ast.AnnAssign) and not any(
        isinstance(part, ast.Attribute | ast.Subscript) and isinstance(part.ctx, ast.Store)
        for part in ast.walk(node)
    )
    # An import may be wrapped in `try` or `if`.
    is_import = isinstance(node, IMPORTS) or (
        isinstance(node, ast.Try | ast.If) and all(isinstance(part, IMPORTS) for part in node.body)
    )
    is_function = isinstance(node, FUNCTIONS) or (
        isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
    )
    return Statement(
        index=index,
        text=ast.unparse(node),
        binds=frozenset(_bound(node)),
        reads=frozenset(_read(node)),
        is_function=is_function,
        is_import=is_import,
        is_definition=is_function or is_import or assigns_names,
    )


def _read(node: ast.stmt) -> set[str]:
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
    local = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    if isinstance(node, FUNCTIONS):
        local |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names if isinstance(name.ctx, ast.Load)} - local


def _bound(node: ast.AST) -> set[str]:
    if isinstance(node, FUNCTIONS):
        return {node.name}
    if isinstance(node, ast.alias):
        return {(node.asname or node.name).partition(".")[0]}
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Load) else {node.id}
    if isinstance(node, ast.comprehension | ast.Lambda):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in _bound(child)}
