"""Lets the course's cells run on the real functions, whatever a student's code has replaced.

The guard remembers what each name that the course's code can reach stood for, before any of the
student's code ran. It puts those meanings back for the length of each of the course's cells.
"""

import builtins
import contextlib
import hashlib
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

# The functions below keep this copy, so replacing a built-in function does not blind them.
globals()["__builtins__"] = dict(vars(builtins))

#: How many calls deep a function is followed into its library.
DEPTH = 3
#: `from numpy import *` replaces `sum` and `abs` with functions that are as good.
STAR_IMPORTED = ("numpy", "math")
IMMUTABLE_TYPE = 1 << 8
ABSENT: Any = object()


@dataclass(slots=True)
class _Meaning:
    """What one name of a module, class, object or notebook stands for."""

    label: str
    read: Callable[[], Any]
    write: Callable[[Any], None]
    original: Any


class Guard:
    """Watches what the `names` in the course's code lead to, starting from its `modules`.

    `imports` says what the released notebook imports under each name. `exempt` names are those
    that the model answer sets, so a student may too.
    """

    def __init__(
        self,
        shell: Any,
        modules: list[str],
        names: list[str],
        imports: Mapping[str, str],
        exempt: list[str],
    ) -> None:
        self._shell, self._names, self._exempt = shell, frozenset(names), set(exempt)
        self._meanings: dict[tuple[int, str], _Meaning] = {}
        self._followed: dict[tuple[int, frozenset[str]], tuple[Any, int]] = {}
        #: The notebook's own names, which are put back only for the cells that use them.
        shadowable = self._names & vars(builtins).keys() - self._exempt
        self._globals = {name: shell.user_ns.get(name, ABSENT) for name in shadowable}
        self._transformers: list[Any] = []
        self._rewritten: list[str] = []

        for name in [*filter(lambda name: callable(vars(builtins)[name]), vars(builtins))]:
            if name != "get_ipython":  # IPython adds and removes this one.
                self._watch(vars(builtins), name, name)
        for part in (shell, shell.displayhook):
            self._follow(part, frozenset(dir(type(part))), depth=0)
        with warnings.catch_warnings(action="ignore"):
            for name in sys.modules.keys() & modules:
                self._watch_import(name)
                self._follow(sys.modules[name], self._names)
            for name in imports.keys() & self._names - self._exempt:
                with contextlib.suppress(Exception):  # The notebook's own import will report it.
                    is_library = imports[name].partition(":")[0] in sys.modules
                    if is_library and _is_code(value := resolve_name(imports[name])):
                        self._globals[name] = value

    def enter_worker(self, handout: Mapping[str, str]) -> None:
        """Also watch the `handout`'s modules, given with their digests, as they are imported."""
        self._watch(vars(sys), "stderr", "")
        digests = {str(Path(name).resolve()): digest for name, digest in handout.items()}
        load = SourceFileLoader.exec_module
        for name in handout:
            module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            self._watch_import(module)

        def load_and_watch(loader: SourceFileLoader, module: ModuleType) -> None:
            if not (digest := digests.get(loader.path)):
                return load(loader, module)
            source = Path(loader.path).read_bytes()
            if hashlib.sha256(source).hexdigest() != digest:
                self._rewritten.append(Path(loader.path).name)
            exec(loader.source_to_code(source, loader.path), vars(module))  # Not a student's .pyc.
            self._meanings.pop((id(sys.modules), loader.name), None)
            self._watch_import(loader.name)
            self._follow(module, self._names)

        SourceFileLoader.exec_module = load_and_watch  # type: ignore[method-assign,assignment]

    @contextlib.contextmanager
    def originals(
        self, reads: Collection[str], sets: Collection[str], report: dict[str, Any]
    ) -> Iterator[None]:
        """Run one of the course's cells, which `reads` and `sets` these names by its own text.

        `report` is told what was "restored" for it, and what was "replaced" while it ran.
        """
        namespace, shell = self._shell.user_ns, self._shell
        meanings = [*self._meanings.values()]
        for name in self._globals.keys() & reads & namespace.keys():
            if not _is_star_imported(name, namespace[name]):
                meanings.append(_meaning(namespace, name, name, self._globals[name]))
        theirs = [(m, value) for m in meanings if (value := m.read()) is not m.original]
        for meaning, _ in theirs:
            meaning.write(meaning.original)
        report["restored"] = [meaning.label for meaning, _ in theirs if meaning.label]
        their_transformers, shell.ast_transformers = shell.ast_transformers, self._transformers
        before = dict(namespace)
        try:
            yield
        finally:
            changed = [m for m in self._meanings.values() if m.read() is not m.original]
            labels = [meaning.label for meaning in changed if meaning.label]
            for meaning in changed:
                meaning.original = meaning.read()
            for name in self._names.union(sets) - self._exempt:
                if (value := namespace.get(name, ABSENT)) is not before.get(name, ABSENT):
                    if name in self._globals and not _is_star_imported(name, value):
                        labels += [name] if value is not self._globals[name] else []
                    self._adopt(name, value, is_set_here=name in sets)
            unexpected = [label for label in labels if label.rpartition(".")[2] not in sets]
            report["replaced"] = unexpected + self._rewritten
            for meaning, value in theirs:
                if meaning.read() is meaning.original and meaning.label not in sets:
                    meaning.write(value)
            self._transformers = shell.ast_transformers
            shell.ast_transformers = [*dict.fromkeys(self._transformers + their_transformers)]

    def _adopt(self, name: str, value: Any, is_set_here: bool) -> None:
        """Watch a function, module or constant that the course named, but not changeable data."""
        self._globals.pop(name, None)
        if is_set_here and type(value) in (int, float, str) and not name.startswith("_"):
            self._globals[name] = value
        elif _is_code(value):
            is_the_courses = (
                getattr(value, "__module__", "") != "__main__"
                or (is_set_here and getattr(value, "__name__", "") in (name, "<lambda>"))
                or any(type(value) is known for known in self._globals.values())
            )
            if is_the_courses:  # Otherwise it is the student's, under another name.
                self._globals[name] = value
                self._follow(value, self._names)

    def _follow(self, value: Any, names: frozenset[str], depth: int = DEPTH) -> None:
        """Watch what code that uses `names` can reach through `value`."""
        if self._followed.get((id(value), names), (None, -1))[1] >= depth:
            return
        self._followed[id(value), names] = value, depth  # Holding it keeps its id its own.
        if isinstance(value, ModuleType):
            if vars(value) is not self._shell.user_ns:
                self._follow_module(value, names, depth)
        elif isinstance(value, type):
            self._follow_class(value, names, depth, whole=True)
        elif isinstance(value, MethodType):
            self._follow(value.__func__, names, depth)
            self._follow(value.__self__, names, depth)
        elif isinstance(attributes := getattr(value, "__dict__", None), dict):
            if "__wrapped__" in attributes:
                self._follow(attributes["__wrapped__"], names, depth)
            if isinstance(value, FunctionType):
                self._follow_function(value, depth)
            elif not type(value).__flags__ & IMMUTABLE_TYPE:
                self._follow(type(value), names, depth)
                for name in names:
                    if isinstance(getattr(type(value), name, None), FunctionType):
                        self._watch(attributes, name, f"{type(value).__name__}.{name}")

    def _follow_module(self, module: ModuleType, names: frozenset[str], depth: int) -> None:
        is_named_by_course = names is self._names
        self._watch_part(module, "__class__", module.__name__)
        for name in names.intersection(dir(module) if is_named_by_course else vars(module)):
            with contextlib.suppress(Exception):  # Looking a name up may import something.
                if _is_code(member := getattr(module, name)):
                    self._watch(vars(module), name, f"{module.__name__}.{name}")
                    self._follow(member, names, depth)
        # A test may call `frame.equals` without ever naming the frame's class.
        for member in [*vars(module).values()] if is_named_by_course else ():
            if isinstance(member, type):
                self._follow_class(member, names, 0, whole=False)

    def _follow_class(self, kind: type, names: frozenset[str], depth: int, whole: bool) -> None:
        for base in kind.__mro__:
            if not base.__flags__ & IMMUTABLE_TYPE:
                own = ("__getattribute__", *vars(base)) if whole else ()
                for name in {*filter(partial(_has, base), names), *own}:
                    member = getattr(base, name, None)
                    if callable(member):
                        self._watch(base, name, f"{base.__name__}.{name}")
                    if isinstance(member, FunctionType):
                        self._follow(member, names, depth if name in names else 0)

    def _follow_function(self, function: FunctionType, depth: int) -> None:
        for part in ("__code__", "__defaults__"):
            if function.__name__ not in self._exempt:
                self._watch_part(function, part, function.__qualname__)
        space = function.__globals__
        if depth and space is not self._shell.user_ns:
            names = _names_in(function.__code__)
            for name in names:
                if _is_code(member := space.get(name, vars(builtins).get(name))):
                    self._watch(space, name, f"{space.get('__name__')}.{name}")
                    self._follow(member, names, depth - 1)

    def _watch_part(self, owner: Any, part: str, label: str) -> None:
        read, write = partial(getattr, owner, part), partial(setattr, owner, part)
        self._meanings.setdefault((id(owner), part), _Meaning(label, read, write, read()))

    def _watch_import(self, module: str) -> None:
        self._watch(sys.modules, module, f"{module} (the module)")

    def _watch(self, owner: Any, name: str, label: str) -> None:
        if name not in self._exempt and (id(owner), name) not in self._meanings:
            space = owner if isinstance(owner, dict) else vars(owner)
            self._meanings[id(owner), name] = _meaning(owner, name, label, space.get(name, ABSENT))


def _meaning(owner: dict[str, Any] | type, name: str, label: str, original: Any) -> _Meaning:
    def write(value: Any) -> None:
        if isinstance(owner, dict):
            owner.pop(name, None) if value is ABSENT else owner.update({name: value})
        else:
            delattr(owner, name) if value is ABSENT else setattr(owner, name, value)

    space = owner if isinstance(owner, dict) else vars(owner)
    return _Meaning(label, partial(space.get, name, ABSENT), write, original)


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _has(kind: type, name: str) -> bool:
    return any(name in vars(base) for base in kind.__mro__)


def _is_star_imported(name: str, value: Any) -> bool:
    modules = (sys.modules[module] for module in STAR_IMPORTED if module in sys.modules)
    is_theirs = any(vars(module).get(name, ABSENT) is value for module in modules)
    home = str(getattr(value, "__module__", None) or "numpy") if is_theirs else ""
    return name in vars(builtins) and home.partition(".")[0] in STAR_IMPORTED


def _names_in(code: CodeType) -> frozenset[str]:
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return frozenset(code.co_names).union(*inner)
