"""The one way in which a loop is compiled."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles a loop on first use, with these options of `numba.njit`.

    The loop lets other threads run. Its machine code is kept on disk if Numba has a folder to
    write in. Many Spark executors have none, and there each process compiles for itself.
    """

    def compile_loop(loop: Callable[..., Any]) -> Any:
        try:
            kernel = njit(cache=True, nogil=True, **options)(loop)
            # For a package in a zip, as `--py-files` ships it, Numba does not try its folder.
            folder = Path(kernel.stats.cache_path)
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
        except (RuntimeError, OSError):
            return njit(nogil=True, **options)(loop)
        return kernel

    return compile_loop
