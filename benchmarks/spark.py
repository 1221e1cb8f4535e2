"""Spark on two local cores against the same steps in one process."""

import os
import sys
from functools import cache, partial
from typing import Any

from benchmarks.comparison import Comparison, Side

SWEEPS = 15


def comparisons() -> list[Comparison]:
    return [
        Comparison("Spark: a sweep, 19,997 posts", partial(_sweeps, 1)),
        Comparison("Spark: a sweep, 199,970 posts", partial(_sweeps, 10)),
    ]


@cache
def _context() -> Any:
    from pyspark import SparkConf, SparkContext

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    context = SparkContext("local[2]", "benchmark", conf=SparkConf().setAll([*settings.items()]))
    context.setLogLevel("ERROR")
    return context


def _counter() -> Any:
    from latent.text import WordCounter

    return WordCounter(min_length=3, stop_words="english")


def _sweeps(copies: int) -> tuple[Side, Side]:
    from scipy import sparse

    from latent.datasets.newsgroups import load_newsgroups
    from latent.gibbs import MultinomialMixture
    from latent.gibbs.spark import SparkMultinomialMixture, split_blocks

    once = _counter().fit_transform(load_newsgroups()["text"]).astype("float32")
    counts = sparse.vstack([once] * copies, format="csr")
    blocks = _context().parallelize(list(split_blocks(counts)), 2).cache()
    blocks.count()
    settings: dict[str, Any] = {"n_iter": SWEEPS, "init": "random", "random_state": 0}
    side = partial(
        Side, quality=lambda fit: f"log joint {fit.log_joint_[-1]:,.0f}", units=SWEEPS, threads=2
    )
    return (
        side("Spark", lambda: SparkMultinomialMixture(**settings).fit(blocks)),
        side("one process", lambda: MultinomialMixture(**settings).fit(counts)),
    )
