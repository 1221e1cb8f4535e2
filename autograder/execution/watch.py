"""The limits on a worker's time and size, measured so that a busy machine changes no score."""

import contextlib
import os
import signal
import time
from pathlib import Path
from typing import Any

import psutil

#: Code whose threads all wait is stopped when it has waited this many times its limit.
PATIENCE = 2
#: Processor time itself varies with the machine and its load. So code runs on to this many times
#: its limit, and only then is it surely too slow.
MARGIN = 1.5
INTERVAL_SECONDS = 0.2
MAX_PROCESSES = 32
MAX_FOLDER_BYTES = 2 * 10**9


class Stopped(Exception):
    """A worker is past use. `error` is the built-in exception that best says why."""

    def __init__(self, error: str, doubt: str = "") -> None:
        super().__init__(error)
        self.error = error
        #: Why it might have gone otherwise on another machine, or on this one at another time.
        self.doubt = doubt
        #: What the worker replied when it was interrupted, if anything.
        self.last_words: dict[str, Any] = {}


class Watch:
    """Looks at a worker and all that it started, a few times a second. Most requests end sooner."""

    def __init__(self, pid: int, folder: Path, megabytes: int) -> None:
        self._pid, self._folder, self._megabytes = pid, folder, megabytes
        self._members = [psutil.Process(pid)]

    def start(self, seconds: float) -> None:
        """Begin a request that may take `seconds` of processor time."""
        self._seconds, self._waited = seconds, 0.0
        self._started = self._looked = time.monotonic()
        self._used_before = self._processor_seconds()

    def check(self, is_over: bool) -> Stopped | None:
        """Why the request is out of time, if it is. A worker that is too large raises `Stopped`."""
        now = time.monotonic()
        if now < (self._started if is_over else self._looked) + INTERVAL_SECONDS:
            return None
        self._members = [*self._group()]
        used = self._processor_seconds() - self._used_before
        if used > MARGIN * self._seconds:
            return Stopped("KeyboardInterrupt")
        if is_over:
            near = f"took {used:.2g} processor seconds, little over its limit of {self._seconds:g}"
            return Stopped("KeyboardInterrupt", near) if used > self._seconds else None

        if self._is_too_large():
            raise Stopped("MemoryError", "was caught with too much memory, disk or processes")
        # Waiting for a processor is not the code's doing, in whichever thread or process.
        if not any(map(_wants_a_processor, self._members)):
            self._waited += min(now - self._looked, 2 * INTERVAL_SECONDS)
        self._looked = time.monotonic()
        if self._waited > PATIENCE * self._seconds:
            return Stopped("KeyboardInterrupt", f"only waited, for {self._waited:.0f} seconds")
        return None

    def death(self) -> Stopped:
        """Why the worker's channel has closed. A machine that is short of memory kills at will."""
        with contextlib.suppress(OSError):
            if int(Path(f"/proc/{self._pid}/stat").read_text().split()[-1]) == signal.SIGKILL:
                return Stopped(
                    "SystemExit", "was killed, perhaps because the machine ran out of memory"
                )
        return Stopped("SystemExit")

    def _group(self) -> list[psutil.Process]:
        members = []
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if os.getpgid(pid) == self._pid:
                    members.append(psutil.Process(pid))
        return members

    def _processor_seconds(self) -> float:
        seconds = 0.0
        for process in self._members:
            with contextlib.suppress(psutil.Error, OSError):
                seconds += sum(process.cpu_times()[:4])  # With its children that have ended.
        return seconds

    def _is_too_large(self) -> bool:
        # The margin is for the libraries, so that the worker's own limit is met first.
        limit = (self._megabytes + 1000) * 10**6
        is_large = self._memory(shared_once=False) > limit and self._memory(True) > limit
        return is_large or len(self._members) > MAX_PROCESSES or self._folder_is_full()

    def _memory(self, shared_once: bool) -> int:
        """A pool's processes share most of their pages. Counting those once is slow."""
        size = 0
        for process in self._members:
            with contextlib.suppress(psutil.Error, OSError):
                memory = process.memory_full_info() if shared_once else process.memory_info()
                size += getattr(memory, "pss", memory.rss)
        return size

    def _folder_is_full(self) -> bool:
        size = 0
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with contextlib.suppress(OSError):
                    size += max(Path(folder, name).lstat().st_size, 20_000)  # Bounds their number.
                if size > MAX_FOLDER_BYTES:
                    return True
        return False


def _wants_a_processor(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error, OSError):
        # Linux gives each thread an id that can be asked about as a process's can.
        threads = [psutil.Process(t.id) for t in process.threads()] if psutil.LINUX else [process]
        return any(thread.status() == psutil.STATUS_RUNNING for thread in threads)
    return False
