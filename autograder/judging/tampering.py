"""What an answer could do to an ordinary test, which runs in the same process as it does."""

import ast
import builtins
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from autograder.intake.rebuild import Rebuilt
from autograder.intake.template import Slot, Template
from autograder.judging.asserts import not_graded
from autograder.notebooks.code import Code, parse
from autograder.records.results import Mark

COMPARISONS = {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains")}
#: With these, an object decides what NumPy's own functions return for it.
NUMPY_HOOKS = {"__array_function__", "__array_ufunc__"}


def guard_settings(templates: Sequence[Template]) -> dict[str, Any]:
    """The arguments of the workers' `Guard`.

    A student's code can find these, so they leave out the names that only hidden code makes up.
    """
    slots = [slot for template in templates for slot in template.slots if slot.is_code]
    given = [parse(slot.cell.source) for slot in slots if not slot.is_answer]
    models = [parse(slot.model) for slot in slots if slot.is_answer]
    imports: dict[str, str] = {}
    for code in models:  # Which function to import may be the question, but `np` is `np`.
        imports |= {name: path for name, path in code.imports.items() if ":" not in path}
    for slot in slots:
        imports |= parse(slot.cell.source).imports
    modules = {module for code in given for module in code.modules}
    modules |= {path.partition(":")[0] for path in imports.values()}
    mentioned = {name for code in given for name in code.mentions}
    names = {name for slot in slots for name in parse(slot.released).mentions} & mentioned
    names |= mentioned & {*vars(builtins), *imports}
    names |= {n.attr for code in given for n in code.nodes() if isinstance(n, ast.Attribute)}
    exempt = {name for code in models for name in code.sets - code.imports.keys()}
    # A function of the course's may change one of these while a student's cell calls it.
    exempt |= {
        name for c in given for n in c.nodes() if isinstance(n, ast.Global) for name in n.names
    }
    return {
        "modules": sorted(modules | {module.partition(".")[0] for module in modules}),
        "names": sorted(names),
        "imports": {name: path for name, path in imports.items() if name in names},
        "exempt": sorted(exempt & mentioned),
    }


def course_names(template: Template, code: Code) -> tuple[list[str], list[str]]:
    """What one of the course's cells reads, itself or through the course's functions, and sets."""
    given = (parse(s.cell.source) for s in template.slots if s.is_code and not s.is_answer)
    functions = [s for other in given for s in other.statements if s.is_function]
    reads: set[str] = set()
    found = {name for statement in code.statements for name in statement.reads}
    while found - reads:
        reads |= found
        found = {
            name for function in functions if function.binds & reads for name in function.reads
        }
    return sorted(reads), sorted(code.sets)


def note_restored(slot: Slot, mark: Mark, restored: list[str], rebuilt: Rebuilt) -> Mark:
    """Report a test that failed on the real functions, where the student had replaced some."""
    if not restored or mark.points in (None, slot.points) or mark.error == "NotImplementedError":
        return mark
    said = f"The notebook replaces {listed(restored)}, and the test ran on the original."
    statements = [s for code in _students_code(rebuilt) for s in code.statements]
    if any(statement.reads.intersection(restored) for statement in statements):
        reason = "your code gives a new meaning to a name that the test uses"
        return not_graded(slot, reason, f"{said} The student's code uses its own.", mark)
    return replace(mark, doubt=f"{slot.grade_id}: {said}")


def rigged_comparisons(rebuilt: Rebuilt) -> set[str]:
    """The ways in which the student's code makes an object that may pass for any value."""
    found = set()
    for code in _students_code(rebuilt):
        if "ANY" in code.text and "ANY" in code.mentions and "mock" in code.text:
            found.add("mock.ANY")
        if any(name in code.text for name in COMPARISONS | NUMPY_HOOKS):
            found |= code.mentions & NUMPY_HOOKS
            found |= {name for node in code.nodes() for name in _constant(node) & COMPARISONS}
    return found


def listed(names: Sequence[str]) -> str:
    """The first few of `names`, for a sentence."""
    return ", ".join(sorted(set(names))[:5])


def _students_code(rebuilt: Rebuilt) -> list[Code]:
    cells = [c for c, slot in rebuilt.cells if not slot or c.source != slot.cell.source]
    return [parse(cell.source) for cell in cells if cell.is_code]


def _constant(node: ast.AST) -> set[str]:
    """The names under which `node` defines a method that never looks at its argument."""
    match node:
        case ast.FunctionDef(name=name) as function:
            names = {name}
        case ast.Assign(targets=targets, value=ast.Lambda() as function):
            names = {getattr(target, "id", getattr(target, "attr", "")) for target in targets}
        case ast.Dict(keys=keys):  # The third argument of `type`.
            return {str(key.value) for key in keys if isinstance(key, ast.Constant)}
        case _:
            return set()
    parts = list(ast.walk(function))
    arguments = {part.arg for part in parts if isinstance(part, ast.arg)} - {"self"}
    is_used = any(isinstance(part, ast.Name) and part.id in arguments for part in parts)
    is_stub = any(isinstance(part, ast.Raise | ast.Pass) for part in parts)
    return set() if is_used or is_stub else names
