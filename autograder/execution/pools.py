"""`multiprocessing` for a confined worker.

Its locks are files in /dev/shm, where one student could leave things for another. These ones are
in memory that only the worker and its forks share.
"""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.synchronize
import os
import struct
from typing import Any

_SemLock: Any = _multiprocessing.SemLock
_memories: list[mmap.mmap] = []
#: A process's id and a signal's number.
SIGNAL_REQUEST = struct.Struct("ii")


def allow_process_pools() -> None:
    """Make pools work without /dev/shm, and be the same on every machine."""
    vars(_multiprocessing)["SemLock"] = _unnamed_semaphore
    multiprocessing.set_start_method("fork", force=True)
    # A pool as large as the machine could pass the limit on processes.
    vars(os).update(cpu_count=lambda: 2, process_cpu_count=lambda: 2)


def relay_signals(pipe: int) -> None:
    """Have the grader send this worker's signals to its children, as a pool does when it closes.

    Before Landlock guarded signals, a worker could be allowed all of them or only its own.
    """
    kill = os.kill

    def relayed(pid: int, number: int) -> None:
        try:
            kill(pid, number)
        except PermissionError:
            if pid < 0 or os.getpgid(pid) != os.getpgid(0):
                raise
            os.write(pipe, SIGNAL_REQUEST.pack(pid or os.getpid(), number))

    vars(os)["kill"] = relayed


def _unnamed_semaphore(kind: int, value: int, largest: int, name: str, unlink: bool) -> Any:
    _memories.append(memory := mmap.mmap(-1, mmap.PAGESIZE))
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), True, value)
    return _SemLock._rebuild(address, kind, largest, None)
