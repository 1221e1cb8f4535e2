"""The grader's limits of time and memory, for code that runs in this process."""

import contextlib
import ctypes
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

#: Code that only waits gets this many times its limit.
PATIENCE = 2
POLL_SECONDS = 0.05
DEBUGGERS = ("bdb", "pydevd")


class OutOfTime(KeyboardInterrupt):
    """Raised at the line that is running when the time is up."""


def within(seconds: float, work: Callable[[], Any]) -> Any:
    """Return `work()`, or raise `OutOfTime` inside it. It needs no signal, which Windows lacks."""
    thread, frame = threading.get_ident(), sys._getframe()
    finished, expired = threading.Event(), threading.Event()
    counts_waiting = sys.gettrace() is None  # A debugger may wait for as long as it likes.

    def watch() -> None:
        used, processor, clock = 0.0, time.process_time(), time.monotonic()
        while not finished.wait(POLL_SECONDS):
            worked, passed = time.process_time() - processor, time.monotonic() - clock
            processor, clock = processor + worked, clock + passed
            stack = [f for f, _ in traceback.walk_stack(sys._current_frames()[thread])]
            if frame not in stack:
                return
            if any(running.f_globals.get("__name__") in DEBUGGERS for running in stack):
                continue  # The student is at a debugger's prompt.
            if worked > passed / 50:
                used += min(worked, passed)  # The grader gives NumPy one thread.
            elif counts_waiting:
                used += min(passed, 2 * POLL_SECONDS) / PATIENCE
            if used > seconds and not finished.is_set():
                expired.set()  # It is raised again and again, in case the code catches it.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(OutOfTime)
                )

    threading.Thread(target=watch, daemon=True).start()
    try:
        result = work()
    finally:
        finished.set()
    if expired.is_set():
        raise OutOfTime
    return result


@contextlib.contextmanager
def memory_limit(megabytes: float) -> Iterator[None]:
    """Make an allocation fail beyond `megabytes` more. Only Linux enforces such a limit."""
    if sys.platform != "linux":
        yield
        return
    import resource

    used = re.findall(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if used and before[0] == resource.RLIM_INFINITY:
        limit = 1024 * int(used[0]) + int(megabytes * 10**6)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
