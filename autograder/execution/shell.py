"""IPython's shell, standing in for a Jupyter kernel.

A cell goes through IPython's own `run_cell`, so history, magics, events and `await` are the real
ones. The one change is that the caller says which of the cell's statements to run, one at a time.
"""

import ast
import asyncio  # noqa: F401  Or IPython would import it anew in each worker.
import contextlib
import io
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from traitlets.config import Config

from autograder.notebooks.outputs import Outputs

INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv")
INSTALLING = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get)\b.*\b(un)?install\b")


@dataclass
class Shown:
    """What a kernel would have sent to the notebook."""

    outputs: Outputs = field(default_factory=Outputs)
    error: BaseException | None = None
    #: The value of the last expression.
    result: Any = None


class Shell(InteractiveShell):
    """Collects in `shown` what is printed, drawn and raised, until that is replaced."""

    shown: Shown
    #: Is told of each text that goes to stderr, while its writer is still on the stack.
    on_stderr: Callable[[str], None]
    compile: "_Compiler"
    _translations: dict[str, str]
    _chosen: Iterable[int] | None = None
    _is_outermost = False

    @classmethod
    def start(cls, on_stderr: Callable[[str], None]) -> "Shell":
        """Make the process's one shell."""
        config = Config()
        config.HistoryManager.enabled = False  # Its database, that is. `In` and `Out` are kept.
        parts = {"display_pub_class": _Publisher, "displayhook_class": _ResultHook}
        shell = cls.instance(config=config, compiler_class=_Compiler, **parts)
        shell.shown, shell.on_stderr, shell._translations = Shown(), on_stderr, {}
        shell.db = {}  # `%cd` keeps its history here, and IPython's own is a folder out of reach.
        shell.run_cell("%%capture\npass", silent=True)  # Loads what IPython loads on first use.
        # Nothing is installed for a student, and figures are always drawn inline.
        for name in (*INSTALLERS, "matplotlib", "config"):
            shell.magics_manager.magics["line"][name] = lambda line: None
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        return shell

    def take_over_streams(self) -> None:
        """Collect what is printed from now on. As in a kernel, a cell may redirect it again."""
        stdout, stderr = _Stream(self, 1), _Stream(self, 2)
        vars(sys).update(stdout=stdout, __stdout__=stdout, stderr=stderr, __stderr__=stderr)

    def run_in_steps(
        self, filename: str, source: str, text: str, capture: str | None, chosen: Iterable[int]
    ) -> None:
        """Run the cell `source`, whose plain Python is `text`, as far as `chosen` indexes it.

        `capture` holds the arguments of the cell's `%%capture`, if it has one.
        """
        self._translations = {source: text}
        if capture is not None:
            call = f"get_ipython().run_cell_magic('capture', {capture!r}, {text!r})"
            self._translations = {text: text, source: call}
        self.compile.next_cell, self._chosen, self._is_outermost = (filename, text), chosen, True
        try:
            self.run_cell(source, store_history=True)
        finally:
            self._translations, self._chosen = {}, None

    def transform_cell(self, raw_cell: str) -> str:
        """The grader has translated the cell already, and counts its statements by that."""
        if raw_cell in self._translations:
            return self._translations.pop(raw_cell)
        return str(super().transform_cell(raw_cell))

    def should_run_async(self, *arguments: Any, **options: Any) -> bool:
        """In a kernel, an event loop is running during every cell."""
        is_outermost, self._is_outermost = self._is_outermost, False
        return is_outermost or super().should_run_async(*arguments, **options)

    def transform_ast(self, node: Any) -> Any:
        """A transformer may add statements, so it gets the chosen ones singly, as they are run."""
        return node if self._chosen else super().transform_ast(node)

    async def run_ast_nodes(  # type: ignore[override]
        self, nodes: list[ast.stmt], filename: str, interactivity: str = "last_expr", **options: Any
    ) -> bool:
        """Run the chosen statements, also past one that fails. Return whether any did."""
        run = super().run_ast_nodes
        if not self._chosen or filename != self.compile.next_cell[0]:  # A magic's own cell.
            return bool(await run(nodes, filename, interactivity, **options))
        chosen, self._chosen, has_raised = self._chosen, None, False
        result: ExecutionResult = options["result"]
        for index in chosen:
            if matplotlib := sys.modules.get("matplotlib"):
                vars(matplotlib)["use"] = lambda *arguments, **options: None
            is_shown = index == len(nodes) - 1 or interactivity == "all"
            body = self.transform_ast(ast.Module([nodes[index]], [])).body
            if await run(body, filename, interactivity if is_shown else "none", **options):
                # An error counts even if a cell has changed how errors are shown.
                self.shown.error = result.error_in_exec or result.error_before_exec
                has_raised = True
        return has_raised

    def showtraceback(self, exc_tuple: Any = None, *arguments: Any, **options: Any) -> None:
        """Note the error. IPython's coloured traceback takes longer than most cells."""
        self.shown.error = self.shown.error or (exc_tuple or sys.exc_info())[1]

    def showsyntaxerror(self, *arguments: Any, **options: Any) -> None:
        """Note the error."""
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def enable_gui(self, gui: str | None = None) -> None:
        """Inline figures need no event loop."""

    def system(self, cmd: str) -> None:
        """Run `!command`, unless it installs something."""
        if not INSTALLING.search(cmd):
            command = self.var_expand(cmd, depth=1)
            done = subprocess.run(command, shell=True, capture_output=True, check=False)
            print((done.stdout + done.stderr).decode(errors="replace"), end="")
            self.user_ns["_exit_code"] = done.returncode

    # IPython would keep a copy of all output and every traceback, without limit, for `%notebook`.
    def _tee(self, channel: str) -> Any:  # type: ignore[override]
        return contextlib.nullcontext()

    def _format_exception_for_storage(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return {}


class _Compiler(CachingCompiler):
    #: The name to give to a text. A cell's name is how its errors are traced back to it.
    next_cell = ("", "")

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        filename, text = self.next_cell
        if transformed_code == text:
            return filename
        return super().get_code_name(raw_code, transformed_code, number)


class _ResultHook(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def fill_exec_result(self, result: Any) -> None:
        super().fill_exec_result(result)
        self.shell.shown.result = result

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        self.shell.shown.outputs.show(format_dict)


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *arguments: Any, **options: Any) -> None:
        assert isinstance(self.shell, Shell)
        self.shell.shown.outputs.show(data)

    def clear_output(self, wait: bool = False) -> None:
        """The marker sees everything that was shown."""


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, shell: Shell, descriptor: int) -> None:
        self.shell, self.descriptor = shell, descriptor
        self.name = "stdout" if descriptor == 1 else "stderr"

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        self.shell.shown.outputs.write(text)
        if text and self.descriptor == 2:
            self.shell.on_stderr(text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor
