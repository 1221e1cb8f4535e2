import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from latent.blocks import (
    map_blocks,
    row_blocks,
    sparse_row_blocks,
    thread_limit,
    threads_for_blocks,
)

quick = settings(derandomize=True, deadline=None, max_examples=60)


def rows_of(blocks):
    return [row for block in blocks for row in range(block.start, block.stop)]


@quick
@given(st.integers(0, 300), st.integers(1, 50))
def test_blocks_hold_each_row_once_and_are_even(n_rows, most_rows):
    blocks = row_blocks(n_rows, most_rows)
    sizes = [block.stop - block.start for block in blocks]
    assert rows_of(blocks) == list(range(n_rows))
    assert max(sizes) <= min(most_rows, min(sizes) + 1)


@quick
@given(st.lists(st.integers(0, 30), max_size=40), st.integers(1, 50))
def test_sparse_blocks_hold_each_row_once_and_overshoot_by_under_a_row(lengths, entries):
    indptr = np.cumsum([0, *lengths])
    blocks = sparse_row_blocks(indptr, entries)
    assert rows_of(blocks) == list(range(len(lengths)))
    for block in blocks:
        assert indptr[block.stop] - indptr[block.start] <= entries + max(lengths, default=0)


def test_a_limit_of_one_keeps_the_work_on_the_callers_thread():
    with threadpool_limits(1):
        assert set(map_blocks(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_two_threads_work_at_once_in_order_with_one_blas_thread_each():
    both_running = threading.Barrier(2, timeout=60)

    def step(block):
        both_running.wait()
        return block, thread_limit()

    with threadpool_limits(2):
        assert map_blocks(step, range(4)) == [(0, 1), (1, 1), (2, 1), (3, 1)]
        assert thread_limit() == 2


def test_an_error_reaches_the_caller_and_restores_the_limit():
    with threadpool_limits(2):
        with pytest.raises(ZeroDivisionError):
            map_blocks(lambda block: 1 / block, [1, 0, 2])
        assert thread_limit() == 2


def test_a_loop_that_holds_the_threads_still_shares_out_its_blocks():
    both_arrive = threading.Barrier(2, timeout=10)
    with threadpool_limits(2):
        with threads_for_blocks():
            assert thread_limit() == 1
            assert sorted(map_blocks(lambda _: both_arrive.wait(), [0, 1])) == [0, 1]
        assert thread_limit() == 2


def test_a_step_may_itself_map_blocks():
    with threadpool_limits(2):
        sums = map_blocks(lambda n: sum(map_blocks(abs, range(n))), range(20))
    assert sums == [n * (n - 1) // 2 for n in range(20)]
