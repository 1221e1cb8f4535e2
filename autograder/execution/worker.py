"""The process that holds a student's code. It runs statements and calls functions on request."""

import ast
import asyncio
import contextlib
import inspect
import json
import linecache
import os
import random
import resource
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from IPython.core.formatters import format_display_data

from autograder.execution.confinement import Confinement
from autograder.execution.pools import allow_process_pools
from autograder.execution.shell import Shell
from autograder.selfcheck import trial
from autograder.selfcheck.own_code import builtin_name, describe

MAX_FILE_BYTES = 500_000_000


class Worker:
    def __init__(self, probes: dict[str, Any]) -> None:
        self.probes = probes
        self.shell = Shell.start()
        self.busy = False
        self.parsed: dict[str, list[ast.stmt]] = {}
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            # The first figure loads the backend and the fonts: do that once, before any fork.
            pyplot.plot([0, 1])
            self.shell.show_figures()

    def serve(
        self, channel: socket.socket, folder: Path, confinement: Confinement | None, megabytes: int
    ) -> None:
        """Answer each line of JSON with one, until the grader ends this process."""
        try:
            self._settle(folder, confinement, megabytes)
        except Exception as error:
            channel.sendall(json.dumps({"failure": repr(error)}).encode() + b"\n")
            return
        channel.sendall(b"{}\n")
        pid, dumps, loads = os.getpid(), json.dumps, json.loads
        for line in channel.makefile("rb"):
            request = loads(line)
            reply = getattr(self, request.pop("do"))(**request)
            if os.getpid() != pid:
                return  # The student's code forked, and this is the copy.
            channel.sendall(dumps(reply).encode() + b"\n")

    def _settle(self, folder: Path, confinement: Confinement | None, megabytes: int) -> None:
        os.chdir(folder)
        os.dup2(1, 2)  # Both now lead nowhere, and the warm process's log is out of reach.
        for name in ("HOME", "TMPDIR", "MPLCONFIGDIR", "NUMBA_CACHE_DIR"):
            os.environ[name] = str(folder)
        tempfile.tempdir = None
        sys.argv[:] = ["ipykernel_launcher.py"]
        sys.path[:] = ["", *(confinement.listable if confinement else sys.path)]
        # The same work gets the same grade, even if it sets no seed.
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
        if sys.platform == "linux":
            limit = psutil.Process().memory_info().data + megabytes * 10**6
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        if confinement:
            allow_process_pools()
            confinement.enter(folder)

    def statement(self, filename: str, text: str, index: int, shown: bool) -> dict[str, Any]:
        """Run one top-level statement of a cell. With `shown`, its value is the cell's result."""
        if filename not in self.parsed:
            self.parsed[filename] = ast.parse(text, filename).body
            linecache.cache[filename] = (len(text), None, text.splitlines(True), filename)
            if "cache=" in text.replace(" ", ""):  # Numba refuses to cache what is in no file.
                with contextlib.suppress(OSError):
                    Path(filename).write_text(text)
        node = self.parsed[filename][index]
        with self._reporting() as reply:
            if not (shown and isinstance(node, ast.Expr)):
                self._evaluate(ast.Module([node], []), filename, "exec")
            elif (
                value := self._evaluate(ast.Expression(node.value), filename, "eval")
            ) is not None:
                data = format_display_data(value)[0]
                reply["result"] = data.get("text/plain", "")[:100]
                self.shell.outputs.show(data)
        return reply

    def _evaluate(self, tree: ast.AST, filename: str, mode: str) -> Any:
        with self.shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = self.shell.compile(tree, filename, mode)
        value = eval(code, self.shell.user_ns)
        return asyncio.run(value) if code.co_flags & inspect.CO_COROUTINE else value

    def finish_cell(self, filename: str, forget: bool) -> dict[str, Any]:
        """Show the cell's figures. With `forget`, later cells cannot print its text."""
        self.parsed.pop(filename, None)
        with contextlib.suppress(OSError):
            Path(filename).unlink()
        if forget:
            linecache.cache.pop(filename, None)
        with self._reporting() as reply:
            self.shell.show_figures()
        return reply

    def case(self, **request: Any) -> dict[str, Any]:
        """Call the student's function on one case."""
        with self._reporting() as reply:
            outcome = trial.answer_request(self.shell.user_ns, self.probes, **request)
            reply.update(vars(outcome) if outcome else {"undefined": True})
        return reply

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[dict[str, Any]]:
        """Catch whatever the student's code raises, and let the grader interrupt it."""
        outputs = self.shell.capture()
        signal.signal(signal.SIGINT, self._interrupt)
        reply: dict[str, Any] = {"outputs": outputs.items}
        try:
            self.busy = True
            with self.shell.builtin_trap:
                yield reply
            self.busy = False
        except BaseException as error:
            self.busy = False
            frames = traceback.walk_tb(error.__traceback__)
            reply["error"] = builtin_name(error)
            reply["traceback"] = describe(error)
            reply["places"] = [(frame.f_code.co_filename, line) for frame, line in frames][-50:]

    def _interrupt(self, *_: object) -> None:
        if self.busy:
            raise KeyboardInterrupt
