"""Reading posts and counting words, against scikit-learn and the standard library."""

import re
import tarfile
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.comparison import Comparison, Side


def comparisons() -> list[Comparison]:
    return [
        Comparison("Read 20 Newsgroups, archive", _archive, target=1),
        Comparison("Read 20 Newsgroups, folder", _folder, target=1),
        Comparison("Read 20 Newsgroups, one post a line", _lines),
        Comparison("Count words, 20 posts", partial(_fit, partial(_posts, 20)), target=1),
        Comparison("Count words, 19,997 posts", partial(_fit, _posts), target=1),
        Comparison("Count words, 92,147 titles", partial(_fit, _titles), target=1),
        Comparison("Count known words, 1 post", partial(_transform, _posts, 1), target=2),
        Comparison("Count known words, 19,997 posts", partial(_transform, _posts), target=2),
        Comparison("Count known words, 92,147 titles", partial(_transform, _titles), target=2),
    ]


def _posts(n: int | None = None) -> list[str]:
    from latent.datasets.newsgroups import load_newsgroups

    return load_newsgroups()["text"].tolist()[:n]


def _titles() -> list[str]:
    from latent.datasets.titles import load_titles

    return load_titles()["title"].tolist()


def _counters() -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import CountVectorizer

    from latent.text import WordCounter

    return (
        WordCounter(20_000, min_length=3, stop_words="english"),
        CountVectorizer(token_pattern="[a-z]{3,}", stop_words="english", max_features=20_000),
    )


def _tokens(counts: Any) -> str:
    return f"{counts.sum():,} tokens"


def _fit(load: Callable[[], list[str]]) -> tuple[Side, Side]:
    texts = load()
    ours, peer = _counters()
    return (
        Side("WordCounter", lambda: ours.fit_transform(texts), _tokens),
        Side("CountVectorizer", lambda: peer.fit_transform(texts), _tokens),
    )


def _transform(load: Callable[[], list[str]], n: int | None = None) -> tuple[Side, Side]:
    texts = load()
    ours, peer = _counters()
    peer.set_params(vocabulary=ours.fit(texts).vocabulary_, stop_words=None)
    return (
        Side("WordCounter", lambda: ours.transform(texts[:n]), _tokens),
        Side("CountVectorizer", lambda: peer.transform(texts[:n]), _tokens),
    )


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory()


def _archive_path() -> Path:
    from latent.datasets.downloads import fetch
    from latent.datasets.newsgroups import ARCHIVE

    return fetch(ARCHIVE)


def _our_reader(path: Path) -> Side:
    from latent.datasets.newsgroups import read_posts

    return Side("read_posts", lambda: read_posts(path), _number)


def _number(posts: Any) -> str:
    return f"{len(posts):,} posts"


def _subjects_and_bodies(posts: Iterable[str]) -> list[str]:
    from email.parser import HeaderParser

    halves = (post.partition("\n\n") for post in posts)
    return [f"{HeaderParser().parsestr(head)['Subject']}\n{body}" for head, _, body in halves]


def _archive() -> tuple[Side, Side]:
    path = _archive_path()

    def peer() -> list[str]:
        with tarfile.open(path) as archive:
            files = filter(None, map(archive.extractfile, archive))
            return _subjects_and_bodies(file.read().decode("latin-1") for file in files)

    return _our_reader(path), Side("tarfile and email", peer, _number)


def _lines() -> tuple[Side, Side]:
    from latent.datasets.newsgroups import load_newsgroups

    path = Path(_scratch().name, "posts.txt")
    with path.open("w", encoding="latin-1") as file:
        for name, _, text in load_newsgroups(keep_headers=True).to_numpy():
            print(f'<doc id="{name}" url="" title="">{" ".join(text.split())}</doc>', file=file)

    def baseline() -> list[tuple[str, str]]:
        return re.findall('<doc id="([^"]*)"[^>]*>(.*)</doc>', path.read_text("latin-1"))

    return _our_reader(path), Side("one regular expression, labels left in", baseline, _number)


def _folder() -> tuple[Side, Side]:
    from sklearn.datasets import load_files

    with tarfile.open(_archive_path()) as archive:
        archive.extractall(_scratch().name, filter="data")
    folder = Path(_scratch().name, "20_newsgroups")

    def peer() -> list[str]:
        return _subjects_and_bodies(load_files(folder, encoding="latin-1", shuffle=False).data)

    return _our_reader(folder), Side("load_files and email", peer, _number)
