"""Noticing a call of a ready-made routine that a question bans, however it is reached.

A trace function sees Python routines under any name, in new threads and in forked processes. A
routine written in C leaves no trace, so a tripwire stands in its place. Where neither can see,
as in another program, the answer is reported as unwatched.
"""

import contextlib
import functools
import inspect
import mmap
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any

from .own_code import Place, innermost, is_own, used_globals

#: The audit events after which a trace function may miss a call.
ESCAPES = {"sys.settrace", "subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"}
POOLS = ("concurrent.futures", "multiprocessing", "joblib")

_watches: list["Watch"] = []


class _Shortcut(BaseException):
    """Stops an answer at a banned call, even past its `except Exception`."""


class Watch:
    """What an answer did about the ban during one call."""

    def __init__(self, banned: Sequence[str]) -> None:
        self.banned = list(banned)
        self.packages = tuple({name.partition(".")[0] for name in banned})
        self.place: Place | None = None
        self.unwatched = False
        self._home = os.getpid(), threading.get_ident()
        # Forked processes share this memory, with one byte for each banned name.
        self._called = mmap.mmap(-1, len(banned) + 1)

    @property
    def shortcut(self) -> str:
        """The banned name that was called, if any was."""
        return next((name for i, name in enumerate(self.banned) if self._called[i]), "")

    def trip(self, name: str, frame: FrameType) -> None:
        """Record that `frame` calls the banned routine `name`."""
        stack = list(traceback.walk_stack(frame))
        # Importing a banned module runs its code, but is no use of it.
        if any(caller.f_code.co_filename.startswith("<frozen importlib") for caller, _ in stack):
            return
        self._called[self.banned.index(name)] = 1
        self.place = self.place or innermost(stack)
        # Elsewhere the call goes on, because a pool would wait for ever for a worker that died.
        if self._home == (os.getpid(), threading.get_ident()):
            raise _Shortcut

    @contextlib.contextmanager
    def over(self, answer: Any) -> Iterator[None]:
        """Watch whatever runs in this block."""
        if not self.banned:
            yield
            return
        _listen_for_escapes()
        used = used_globals(answer)
        # The workers of a pool that is already there were started without the trace function.
        self.unwatched = any(type(value).__module__.startswith(POOLS) for value in used.values())
        previous, in_threads = sys.gettrace(), threading.gettrace()
        with contextlib.ExitStack() as undo:
            for name in self.banned:
                self._lay_tripwire(name, getattr(answer, "__globals__", {}), used, undo)
            undo.callback(sys.settrace, previous)
            undo.callback(threading.settrace, in_threads)  # type: ignore[arg-type]
            threading.settrace(_on_call)
            sys.settrace(_on_call)
            _watches.append(self)
            undo.callback(_watches.remove, self)
            yield

    def _lay_tripwire(
        self, name: str, namespace: dict[str, Any], used: dict[str, Any], undo: contextlib.ExitStack
    ) -> None:
        module, _, member = name.rpartition(".")
        members = getattr(sys.modules.get(module or "builtins"), "__dict__", {})
        routine = members.get(member)
        if not callable(routine) or inspect.isclass(routine):
            return
        places = [(namespace, alias) for alias, value in used.items() if value is routine]
        for holder, key in [(members, member), *places]:
            undo.callback(holder.__setitem__, key, routine)
            holder[key] = _Tripwire(routine, name, self, is_alias=holder is namespace)


class _Tripwire:
    """Stands in a routine's place. Libraries may go on using it for their own ends."""

    def __init__(self, routine: Any, name: str, watch: Watch, is_alias: bool) -> None:
        self._routine, self._name, self._watch, self._is_alias = routine, name, watch, is_alias

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        caller = sys._getframe(1)
        if self._watch in _watches and (self._is_alias or is_own(caller)):
            self._watch.trip(self._name, caller)
        return self._routine(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._routine, name)
        is_method = callable(member) and not name.startswith("_")  # Such as a ufunc's `reduce`.
        return _Tripwire(member, self._name, self._watch, self._is_alias) if is_method else member

    def __reduce__(self) -> Any:
        """It is being sent to another process, to be called there."""
        import pkgutil

        if self._watch in _watches:
            self._watch.trip(self._name, sys._getframe(1))
        return pkgutil.resolve_name, (
            self._name if "." in self._name else f"builtins.{self._name}",
        )


def _on_call(frame: FrameType, event: str, argument: Any) -> None:
    module = frame.f_globals.get("__name__") or ""
    for watch in _watches:
        if module.startswith(watch.packages):
            for name in watch.banned:
                if _defines(module, frame.f_code.co_qualname, name):
                    watch.trip(name, frame)


def _defines(module: str, function: str, name: str) -> bool:
    """Whether `function` lies in the module `name`, or is `name` or one of its methods."""
    package, _, member = name.rpartition(".")
    inside = f"{module}.".startswith
    return inside(f"{name}.") or (inside(f"{package}.") and function.partition(".")[0] == member)


@functools.cache
def _listen_for_escapes() -> Callable[[str, Any], None]:
    """An audit hook cannot be removed, so there is only one."""

    def listen(event: str, arguments: Any) -> None:
        if event in ESCAPES and _watches:
            callers = (caller for caller, _ in traceback.walk_stack(sys._getframe(1)))
            caller = next((frame for frame in callers if not _is_standard(frame)), None)
            if caller and is_own(caller):
                _watches[-1].unwatched = True

    sys.addaudithook(listen)
    return listen


def _is_standard(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in sys.stdlib_module_names
