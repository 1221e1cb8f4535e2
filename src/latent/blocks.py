"""Run a step on blocks of rows, on as many threads as the user allows.

A block's temporaries fit in the cache, and blocks share nothing, so threads need no locks.
The blocks depend on the data alone and the results come back in order: one thread and many
add up the same numbers in the same order.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import pairwise
from threading import RLock
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from latent.arrays import Array

Block = TypeVar("Block")
Result = TypeVar("Result")

# BLAS has one thread limit for the whole process, so only one caller at a time may change it.
_threads_in_use = RLock()
# While a caller holds them, the number that BLAS had. A nested call finds it here.
_taken: list[int] = []

# Linux's allocator keeps for reuse twice the largest array that it has freed, up to 32 MB. Without
# this one, each block would get its temporaries from the system anew, which can double its time.
np.empty(30_000_000, np.uint8)


def row_blocks(n_rows: int, most_rows: int) -> list[slice]:
    """Split `n_rows` rows into the fewest equal blocks that have at most `most_rows` each."""
    n_blocks = max(1, -(-n_rows // max(1, most_rows)))
    edges = [n_rows * block // n_blocks for block in range(n_blocks + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def sparse_row_blocks(indptr: Array, entries: int) -> list[slice]:
    """Split the rows of a CSR matrix into blocks of about `entries` stored values each."""
    n_rows = len(indptr) - 1
    n_blocks = len(row_blocks(int(indptr[-1]), entries))
    if n_blocks > 1:
        n_blocks += n_blocks % 2  # An odd block out would leave one of two cores idle.
    cuts = np.searchsorted(indptr, np.arange(n_blocks) * int(indptr[-1]) // n_blocks)
    edges = [*np.unique(cuts[cuts < n_rows]).tolist(), n_rows]
    return [slice(start, stop) for start, stop in pairwise(edges)] or [slice(0, 0)]


def thread_limit() -> int:
    """Return the threads that BLAS may use, as `threadpool_limits` or the environment sets."""
    limits = (library.num_threads for library in _blas().lib_controllers)
    return min(limits, default=os.cpu_count() or 1)


def map_blocks(step: Callable[[Block], Result], blocks: Sequence[Block]) -> list[Result]:
    """Return `[step(block) for block in blocks]`, computed on up to `thread_limit()` threads.

    The step gains from threads while it is in NumPy or in Numba's `nogil` code.
    """
    if len(blocks) < 2:
        return [step(block) for block in blocks]
    with threads_for_blocks() as n_threads:
        return _share_out(step, blocks, min(len(blocks), n_threads))


@contextmanager
def threads_for_blocks() -> Iterator[int]:
    """Take BLAS's threads for the blocks, and give their number.

    Wrap a whole loop in this if it multiplies matrices between its calls of `map_blocks`: BLAS's
    threads keep their cores busy for a while after each product.
    """
    if not _threads_in_use.acquire(blocking=False):
        yield 1
        return
    is_nested = bool(_taken)
    _taken.append(_taken[-1] if is_nested else thread_limit())
    try:
        with nullcontext() if is_nested else _blas().limit(limits=1):
            yield _taken[-1]
    finally:
        _taken.pop()
        _threads_in_use.release()


def _share_out(
    step: Callable[[Block], Result], blocks: Sequence[Block], n_threads: int
) -> list[Result]:
    """Let this thread and the helpers each take the next block, until none is left."""
    waiting = iter(list(enumerate(blocks)))
    results: dict[int, Result] = {}

    def work() -> None:
        try:
            for index, block in waiting:
                results[index] = step(block)
        finally:
            deque(waiting, maxlen=0)  # After an error or Ctrl-C, nobody starts another block.

    helpers = [_helpers(os.getpid()).submit(work) for _ in range(n_threads - 1)]
    try:
        work()
    finally:
        wait(helpers)
    for helper in helpers:
        helper.result()
    return [results[index] for index in range(len(blocks))]


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    # Kept, since starting threads costs as much as a small step. A forked process needs its own.
    return ThreadPoolExecutor(os.cpu_count())


@cache
def _blas() -> ThreadpoolController:
    # Finding the loaded libraries takes milliseconds; asking them for their limit does not.
    return ThreadpoolController().select(user_api="blas")
