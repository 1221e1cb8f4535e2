"""Corpora that come from their publishers: checked against a hash, then cached."""

import os
from functools import cache
from pathlib import Path

import pooch

_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"

#: File name -> its SHA-256, and then its addresses in the order in which they are tried.
SOURCES = {
    "20news-19997.tar.gz": (
        "ab7bbf82b7831f7dbb1a09d9312f66fa78565c8de25526999b0d66f69d37e414",
        f"{_UCI}/20newsgroups-mld/20_newsgroups.tar.gz",
        "https://people.csail.mit.edu/jrennie/20Newsgroups/20news-19997.tar.gz",
        "http://qwone.com/~jason/20Newsgroups/20news-19997.tar.gz",
    ),
    "docword.kos.txt.gz": (
        "6439c39f2fccb4876563e4b4c9628974d8ccbeada43d661292a5024911389e30",
        f"{_UCI}/bag-of-words/docword.kos.txt.gz",
    ),
    "vocab.kos.txt": (
        "623b7b969793b32c4ea7d1ae8cd2e9ed99038bf51628f33f52349f9485aeab8e",
        f"{_UCI}/bag-of-words/vocab.kos.txt",
    ),
}


def find(name: str) -> Path | None:
    """Return the copy of a file in `$LATENT_DATA` or the cache, without using the network."""
    own_folder = os.environ.get("LATENT_DATA")
    if own_folder and (own := Path(own_folder, name)).is_file():
        return own
    if not (cached := _cache() / name).is_file():
        return None
    status = cached.stat()
    return cached if _hash(cached, status.st_size, status.st_mtime_ns) == SOURCES[name][0] else None


def fetch(name: str) -> Path:
    """Return the path of a file in `SOURCES`, downloading it if this machine has no copy."""
    if path := find(name):
        return path
    (sha256, *addresses), failures = SOURCES[name], ""
    for address in addresses:
        try:
            return Path(pooch.retrieve(address, sha256, fname=name, path=_cache()))
        except (OSError, ValueError) as error:
            failures += f"{address}: {error}\n"
    raise OSError(
        f"Could not download {name}.\n{failures}Get it from {' or '.join(addresses)} and put it in "
        f"{_cache()} under that name, or in a folder that the variable LATENT_DATA names."
    )


@cache
def _hash(path: Path, size: int, changed: int) -> str:
    """Read a file once in each process, and again only when its size or time of change differs."""
    return pooch.file_hash(path)


def _cache() -> Path:
    return Path(pooch.os_cache("latent-course"))
