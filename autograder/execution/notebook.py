"""Running one notebook a statement at a time, and going on after any crash."""

import builtins
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.execution.session import Session, Stopped
from autograder.notebooks.code import Code, Statement
from autograder.notebooks.outputs import Outputs, as_text
from autograder.selfcheck.own_code import Place
from autograder.selfcheck.trial import Outcome

#: After these, a statement may have left the memory full or its variables half changed.
FATAL = {
    "KeyboardInterrupt": "This code did not finish in time, and was stopped.",
    "MemoryError": "This code needed too much memory, disk space or too many processes.",
    "SystemExit": "This code stopped Python.",
    "BufferError": "This code produced too much output.",
}
#: A notebook has this many times a cell's limit. After that, only its definitions are run.
CELLS_WORTH = 10


@dataclass(frozen=True)
class Failure:
    statement: Statement | None
    #: The name of a built-in exception.
    error: str
    #: As the student's code reported it, so it may hold anything that the code has seen.
    traceback: str = ""
    places: tuple[Place, ...] = ()


@dataclass
class CellRun:
    outputs: Outputs = field(default_factory=Outputs)
    failures: list[Failure] = field(default_factory=list)
    #: The text of the last expression's value.
    result: str = ""


class NotebookRun:
    """A worker that is replaced when it is lost. Its successor repeats what had worked."""

    def __init__(self, open_session: Callable[[], Session], seconds: float) -> None:
        self._open_session, self._seconds = open_session, seconds
        self._session: Session | None = None
        self._history: list[dict[str, Any]] = []
        self._texts: dict[str, list[str]] = {}
        self._spent = 0.0

    def close(self) -> None:
        if self._session:
            session, self._session = self._session, None
            session.close()

    def quote(self, place: Place) -> str:
        """A line from our own copy of the student's code. Test cells are never quoted."""
        lines = self._texts.get(place[0], [])
        return lines[place[1] - 1].strip()[:200] if 0 < place[1] <= len(lines) else ""

    def cell(
        self,
        name: str,
        code: Code,
        statements: Sequence[Statement],
        *,
        is_test: bool = False,
        share: float = 1.0,
    ) -> CellRun:
        """Run `statements`, each with `share` of a cell's time. Only a test stops at an error."""
        run, filename = CellRun(), f"<{name}>"
        if code.syntax_error:
            run.failures.append(Failure(None, "SyntaxError", code.syntax_error))
        if not is_test:
            self._texts[filename] = code.text.split("\n")
        is_silent = code.text.rstrip().endswith(";")
        seconds = self._seconds * share

        for statement in statements:
            out_of_time = self._spent > CELLS_WORTH * self._seconds
            if not is_test and (out_of_time or any(f.error in FATAL for f in run.failures)):
                seconds = min(seconds, 2.0)
                if not (statement.is_function or statement.is_import) and (
                    out_of_time or not statement.is_definition
                ):
                    continue
            shown = statement is code.statements[-1] and not is_silent
            request = {"filename": filename, "text": code.text, "index": statement.index}
            self._step({"do": "statement", **request, "shown": shown}, seconds, statement, run)
            if is_test and run.failures:
                break
        if statements:
            finish = {"do": "finish_cell", "filename": filename, "forget": is_test}
            self._step(finish, self._seconds, None, run)
        return run

    def case(self, request: dict[str, Any], seconds: float, room: int) -> Outcome | None:
        """Call a function on one case. None means that there is no such function."""
        reply = self._ask({"do": "case", **request}, seconds, room)
        if reply.get("undefined"):
            return None
        peak = reply.get("peak_megabytes")
        return Outcome(
            value=reply.get("value"),
            error=_error(reply),
            place=next(iter(_places([reply.get("place")])), None),
            traceback=as_text(reply.get("traceback"))[:4000],
            shortcut=reply["shortcut"] if reply.get("shortcut") in request["banned"] else "",
            peak_megabytes=peak if isinstance(peak, float) else 0.0,
        ).with_notes(reply)

    def _step(
        self, request: dict[str, Any], seconds: float, statement: Statement | None, run: CellRun
    ) -> None:
        started = time.monotonic()
        reply = self._ask(request, seconds)
        run.outputs.extend(reply["outputs"] if isinstance(reply.get("outputs"), list) else [])
        run.result = as_text(reply.get("result")) or run.result
        if error := _error(reply):
            traceback = as_text(reply.get("traceback"))[:4000]
            run.failures.append(Failure(statement, error, traceback, _places(reply.get("places"))))
        if error in FATAL:
            self.close()
            self._spent += time.monotonic() - started
        else:
            self._history.append(request)

    def _ask(self, request: dict[str, Any], seconds: float, room: int = 0) -> dict[str, Any]:
        try:
            return self._live_session().ask(request, seconds, room)
        except Stopped as stop:
            self.close()
            return {"error": str(stop)}

    def _live_session(self) -> Session:
        while self._session is None:
            self._session = self._open_session()
            for request in self._history:
                try:
                    survived = _error(self._session.ask(request, self._seconds)) not in FATAL
                except Stopped:
                    survived = False
                if not survived:
                    self._history.remove(request)
                    self.close()
                    break
        return self._session


def _error(reply: dict[str, Any]) -> str:
    if not (name := as_text(reply.get("error"))):
        return ""
    kind = getattr(builtins, name, None)
    return name if isinstance(kind, type) and issubclass(kind, BaseException) else "Exception"


def _places(places: Any) -> tuple[Place, ...]:
    found = []
    for place in places if isinstance(places, list) else ():
        match place:
            case [str(filename), int(line)] if re.fullmatch(r"<cell \d+>", filename):
                found.append((filename, line))
    return tuple(found)
