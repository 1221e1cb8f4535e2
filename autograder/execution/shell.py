"""An IPython shell that stands in for a Jupyter kernel, and collects what a cell shows."""

import io
import re
import subprocess
import sys
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.notebooks.outputs import IMAGE_TYPES, Outputs

INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv")
INSTALLING = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get)\b.*\b(un)?install\b")


class Shell(InteractiveShell):
    outputs: Outputs

    @classmethod
    def start(cls) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        config.DisplayFormatter.active_types = ["text/plain", *IMAGE_TYPES]
        shell = cls.instance(config=config, display_pub_class=_Publisher)
        shell.outputs = Outputs()
        shell.db = {}  # `%cd` keeps its history here, and IPython's own is a folder out of reach.
        # Nothing is installed for a student, and figures are always drawn inline.
        for name in (*INSTALLERS, "matplotlib", "config"):
            shell.magics_manager.magics["line"][name] = lambda line: None
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        return shell

    def capture(self) -> Outputs:
        """Collect what is printed and drawn from now on, whatever the last statement set up."""
        self.outputs = Outputs()
        sys.stdout = sys.stderr = _Stream(self)
        if matplotlib := sys.modules.get("matplotlib"):
            vars(matplotlib)["use"] = lambda *arguments, **options: None
        return self.outputs

    def show_figures(self) -> None:
        if "matplotlib.pyplot" in sys.modules:
            from matplotlib_inline.backend_inline import flush_figures

            flush_figures()

    def enable_gui(self, gui: str | None = None) -> None:
        """Inline figures need no event loop."""

    def system(self, cmd: str) -> None:
        if not INSTALLING.search(cmd):
            command = self.var_expand(cmd, depth=1)
            done = subprocess.run(command, shell=True, capture_output=True, check=False)
            print((done.stdout + done.stderr).decode(errors="replace"), end="")


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *arguments: Any, **options: Any) -> None:
        assert isinstance(self.shell, Shell)
        self.shell.outputs.show(data)

    def clear_output(self, wait: bool = False) -> None:
        """The marker sees everything that was shown."""


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def write(self, text: str) -> int:
        self.shell.outputs.write(text)
        return len(text)
