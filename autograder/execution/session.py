"""The grader's side of the warm process and its workers: starting, asking, watching, ending."""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from autograder.course.errors import CourseError

# A limit counts processor time, so that a busy machine costs nobody a point. Code that only
# waits is stopped when this many times the limit has passed, less its time in the queue.
PATIENCE = 2
GRACE_SECONDS = 1.0
MAX_PROCESSES = 32
MAX_FOLDER_BYTES = 2 * 10**9
MAX_REPLY_BYTES = 8_000_000


class Stopped(Exception):
    """A worker is past use. The argument is the built-in exception that best says why."""


class WarmProcess:
    """Starts at once, and loads `modules` while the grader does other things."""

    def __init__(
        self,
        modules: Sequence[str],
        probes: str | None,
        secrets: Sequence[Path],
        cache: Path,
        megabytes: int,
        confined: bool,
    ) -> None:
        self.megabytes = megabytes
        self.scratch = Path(tempfile.mkdtemp(prefix="latent-")).resolve()
        settings = {
            "modules": modules,
            "probes": probes,
            "secrets": [str(path) for path in (*secrets, self.scratch)],
            "scratch": str(self.scratch),
            "megabytes": megabytes,
            "confined": confined,
        }
        environment = {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(self.scratch),
            "USER": "student",
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "MPLCONFIGDIR": str(cache),
            "NBGRADER_EXECUTION": "autograde",
            "JOBLIB_MULTIPROCESSING": "0",
            # These say where the libraries are, and which of their kernels are sound here.
            **{
                name: value
                for name, value in os.environ.items()
                if name.startswith(("LD_LIBRARY_PATH", "OPENBLAS_"))
            },
            **{f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
        }
        path = [entry for entry in sys.path if entry] + [str(Path(__file__).parents[2])]
        start = (
            f"import gc, sys; sys.path[:] = {path!r}; gc.disable();"  # Until the libraries are in.
            "import autograder.execution.warm as w; w.main()"
        )
        self._lock = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", start, str(theirs.fileno()), json.dumps(settings)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                cwd=self.scratch,
                env=environment,
                start_new_session=True,  # Ctrl-C is for the grader alone.
            )

    def request(self, message: dict[str, Any], *channels: int) -> int:
        with self._lock:
            with contextlib.suppress(OSError):
                socket.send_fds(self._control, [json.dumps(message).encode()], channels)
                if reply := self._control.recv(64):
                    return int(reply)
            self._log.seek(0)
            log = self._log.read().decode(errors="replace")
        raise CourseError(f"The process that runs students' code has stopped.\n{log}".strip())

    def close(self) -> None:
        self._control.shutdown(socket.SHUT_RDWR)
        self._process.wait()
        self._control.close()
        self._log.close()


class Session:
    """One worker, confined to `folder`."""

    def __init__(self, warm: WarmProcess, folder: Path) -> None:
        self._warm, self._folder = warm, folder
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._pid = warm.request({"folder": str(folder)}, theirs.fileno())
        greeting = self._channel.recv(65536)
        if greeting != b"{}\n":
            self.close()
            raise CourseError(f"Could not confine students' code: {greeting.decode()}")
        self._channel.setblocking(False)

    def ask(self, request: dict[str, Any], seconds: float, room: int = 0) -> dict[str, Any]:
        """Return the worker's reply, of at most `room` more bytes than usual, or raise `Stopped`.

        Code that is out of time is interrupted first, so that the reply can say where it was.
        """
        unsent, received = memoryview(json.dumps(request).encode() + b"\n"), bytearray()
        watch = _Watch(self._pid, self._folder, self._warm.megabytes)
        interrupted = 0.0
        try:
            while not received.endswith(b"\n"):
                sending = [self._channel] if unsent else []
                readable, writable, _ = select.select([self._channel], sending, [], 0.05)
                if writable:
                    unsent = unsent[self._channel.send(unsent) :]
                if readable:
                    if not (chunk := self._channel.recv(1 << 20)):
                        raise Stopped("SystemExit")
                    received += chunk
                if len(received) > MAX_REPLY_BYTES + room:
                    raise Stopped("BufferError")
                if interrupted and time.monotonic() > interrupted + GRACE_SECONDS:
                    raise Stopped("KeyboardInterrupt")
                if not interrupted and watch.seconds_used() > seconds:
                    interrupted = time.monotonic()
                    os.kill(self._pid, signal.SIGINT)
            reply = dict(json.loads(received))
        except (OSError, ValueError, TypeError, RecursionError):
            raise Stopped("SystemExit") from None
        return reply | {"error": "KeyboardInterrupt"} if interrupted else reply

    def close(self) -> None:
        self._channel.close()
        self._warm.request({"end": self._pid})


class _Watch:
    """Looks at a worker and all that it started, four times a second. Most requests end sooner."""

    def __init__(self, pid: int, folder: Path, megabytes: int) -> None:
        self._pid, self._folder, self._megabytes = pid, folder, megabytes
        self._looked = time.monotonic()
        self._start: tuple[float, float] | None = None

    def seconds_used(self) -> float:
        if time.monotonic() < self._looked + 0.25:
            return 0.0
        self._looked = time.monotonic()
        processes = processor = memory = 0
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if os.getpgid(pid) == self._pid:
                    process = psutil.Process(pid)
                    processes += 1
                    processor += sum(process.cpu_times()[:4])
                    memory += process.memory_info().rss
        # The margin is for the libraries, so that the worker's own limit is met first.
        too_large = memory > (self._megabytes + 1000) * 10**6
        if too_large or processes > MAX_PROCESSES or self._folder_is_full():
            raise Stopped("MemoryError")
        clock = self._looked - self._seconds_queued()
        self._start = self._start or (processor, clock)
        return max(processor - self._start[0], (clock - self._start[1]) / PATIENCE)

    def _seconds_queued(self) -> float:
        statistics = Path(f"/proc/{self._pid}/schedstat")
        return int(statistics.read_text().split()[1]) / 1e9 if statistics.exists() else 0.0

    def _folder_is_full(self) -> bool:
        size = 0
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with contextlib.suppress(OSError):
                    size += max(Path(folder, name).lstat().st_size, 20_000)  # Bounds their number.
                if size > MAX_FOLDER_BYTES:
                    return True
        return False
