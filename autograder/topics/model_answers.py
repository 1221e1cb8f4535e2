"""For maintainers: copy the reference's steps into the source notebooks' solution cells.

Run `python -m autograder.topics.model_answers [TOPIC ...]` in the checkout.
"""

import ast
import inspect
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

import nbformat
from nbformat import NotebookNode

SOLUTION = re.compile(r"(?s)(?<=### BEGIN SOLUTION\n).*(?=    ### END SOLUTION)")


def with_model_answers(path: Path) -> NotebookNode:
    """The source notebook, with each cell that names a step holding that step's body."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if "step" in cell.metadata:
            answer = textwrap.indent(model_answer(cell.metadata.step), "    ")
            before, after = SOLUTION.split(cell.source)
            cell.source = f"{before}{answer}\n{after}"
    return notebook


def model_answer(step_name: str) -> str:
    """The body of a step, after whatever it uses of its module, so that it stands alone."""
    step = inspect.unwrap(pkgutil.resolve_name(step_name))
    source = inspect.getsource(step)
    definition = _without_annotations(ast.parse(source).body[0])
    assert isinstance(definition, ast.FunctionDef)
    docstring, *body = definition.body
    lines = source.splitlines()[docstring.end_lineno :]
    # Every notebook's set-up imports NumPy.
    known = {"np", step.__name__, *inspect.signature(step).parameters}
    used = [text for node in body for text in _used(node, sys.modules[step.__module__], known)]
    return "\n".join([*used, textwrap.dedent("\n".join(lines)).strip()])


def _used(node: ast.AST, module: ModuleType, known: set[str]) -> Iterator[str]:
    for name in (part.id for part in ast.walk(node) if isinstance(part, ast.Name)):
        if name not in known:
            known.add(name)
            yield from _definition(name, module, known)


def _definition(name: str, module: ModuleType, known: set[str]) -> Iterator[str]:
    for node in ast.parse(inspect.getsource(module)).body:
        match node:
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    if (alias.asname or alias.name) != name:
                        continue
                    if isinstance(node, ast.ImportFrom) and _is_ours(node):
                        origin = "." * node.level + (node.module or "")
                        yield from _definition(
                            name, import_module(origin, module.__package__), known
                        )
                    else:
                        node.names = [alias]
                        yield ast.unparse(node)
            case ast.FunctionDef(name=defined) | ast.Assign(targets=[ast.Name(id=defined)]) if (
                defined == name
            ):
                bare = _without_annotations(node)
                if isinstance(bare, ast.FunctionDef) and ast.get_docstring(bare):
                    del bare.body[0]
                yield from _used(bare, module, known)
                yield ast.unparse(bare) + "\n" * isinstance(bare, ast.FunctionDef)


def _is_ours(node: ast.ImportFrom) -> bool:
    return node.level > 0 or (node.module or "").partition(".")[0] == "latent"


def _without_annotations(node: ast.stmt) -> ast.stmt:
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, ast.FunctionDef):
            part.returns = None
    return node


if __name__ == "__main__":
    for topic in sys.argv[1:] or ["*"]:
        for source_path in Path("solutions").glob(f"{topic}/*.ipynb"):
            nbformat.write(with_model_answers(source_path), source_path)
