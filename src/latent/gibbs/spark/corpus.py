"""From files to count vectors on the executors. The driver gets only the dictionary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import add, attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from latent.arrays import Array, Counts
from latent.blocks import sparse_row_blocks
from latent.checkpoints import is_address
from latent.datasets.newsgroups import Post, iter_posts, parse_line
from latent.text import WordCounter, count_words, select_words, word_totals

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

#: Every sweep passes each block from Java to Python. Small ones stream through reused memory.
BLOCK_ENTRIES = 400_000


class Block(NamedTuple):
    """Some documents' indices in the whole corpus (n,), and their float32 counts (n, V)."""

    documents: Array
    counts: Counts


def distribute_posts(
    context: SparkContext, path: str | Path, n_partitions: int | None = None
) -> RDD[Post]:
    """Return the posts of `read_posts`, in the same order, as partitions on the executors.

    A path must be the same on every executor, and one task reads it. An address such as
    `hdfs://…` or `file://…` names files with one post on each line, which many tasks read at once.
    """
    from pyspark import StorageLevel

    n_partitions = n_partitions or context.defaultParallelism
    if is_address(path):
        lines: RDD[Any] = context.textFile(str(path), n_partitions, use_unicode=False)
        posts = lines.flatMap(lambda line: filter(None, [parse_line(line, str(path))]))
    else:
        path = Path(path).expanduser().resolve(strict=True)
        posts = context.parallelize([path], 1).flatMap(iter_posts)
    posts.persist(StorageLevel.DISK_ONLY)  # Sorting goes over its input three times.
    ordered = posts.sortBy(attrgetter("id"), numPartitions=n_partitions).mapPartitions(_distinct)
    n_posts = ordered.persist(StorageLevel.DISK_ONLY).count()
    posts.unpersist()
    if not n_posts:
        raise ValueError(f"{path} holds no posts.")
    return ordered


def count_texts(texts: RDD[str], counter: WordCounter) -> RDD[Block]:
    """Fit `counter` to the texts, and return their counts as cached blocks, in the texts' order."""
    from pyspark import StorageLevel

    pattern = counter.token_pattern
    counted = texts.mapPartitions(lambda part: [count_words(part, pattern)])
    counted.persist(StorageLevel.MEMORY_AND_DISK)
    totals = counted.flatMap(lambda part: word_totals(*part)).reduceByKey(add)
    # A word's whole total is now in one partition, so the commonest words of each are enough.
    counter.fit_totals(totals.mapPartitions(counter.rank).toLocalIterator())

    firsts = [0, *accumulate(counted.map(lambda part: part[0].shape[0]).collect())]
    dictionary = texts.context.broadcast(counter.vocabulary_)

    def to_blocks(index: int, parts: Iterable[tuple[Counts, list[str]]]) -> Iterator[Block]:
        for counts, words in parts:
            yield from split_blocks(select_words(counts, words, dictionary.value), firsts[index])

    blocks = counted.mapPartitionsWithIndex(to_blocks).persist(StorageLevel.MEMORY_AND_DISK)
    blocks.count()
    counted.unpersist()
    return blocks


def split_blocks(counts: Counts, first: int = 0) -> Iterator[Block]:
    """Cut into blocks the counts of the documents `first`, `first + 1`, and so on."""
    for rows in sparse_row_blocks(counts.indptr, BLOCK_ENTRIES):
        yield Block(first + np.arange(rows.start, rows.stop), counts[rows].astype(np.float32))


def _distinct(ordered: Iterable[Post]) -> Iterator[Post]:
    previous = None
    for post in ordered:
        if post.id == previous:
            raise ValueError(f"The post {post.id} occurs twice. Remove one copy.")
        previous = post.id
        yield post
