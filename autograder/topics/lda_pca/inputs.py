"""The checks' inputs, and the titles that students get."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from latent.datasets.titles import load_titles
from latent.text.preparation import STOP_WORDS, snowball_stem

Inputs = dict[str, Any]
Generator = np.random.Generator

_WORDS = ["Graphs", "learning", "Networks", "SPARSE", "models", "search", "Ranking", "trees"]
_STOP_WORDS = ["the", "of", "towards", "across"]


def write_data(folder: Path) -> None:
    """Students have no stemmer, so they get a table of Snowball's stems for these titles."""
    titles = load_titles().sample(20_000, random_state=0)["title"].tolist()
    words = sorted(set(re.findall(r"[^\W_]+", " ".join(titles).lower())))
    files = {
        "titles.txt": titles,
        "stop_words.txt": sorted(STOP_WORDS),
        "stems.txt": [f"{word} {snowball_stem(word)}" for word in words],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def seed(rng: Generator) -> Inputs:
    """For a probe that builds its own large input."""
    return {"seed": int(rng.integers(2**31))}


def titles(rng: Generator, extras: Sequence[str] = ()) -> Inputs:
    """Four titles of plain words, stop words and `extras`. Each has one word twice."""
    parts = np.array_split(rng.permutation([*_WORDS, *_STOP_WORDS, "The", *extras]), 4)
    lines = [f"{word} {' '.join(part)} {word}" for word, part in zip(_WORDS, parts, strict=False)]
    return {"titles": lines, "stop_words": set(_STOP_WORDS)}


def titles_and_an_empty(rng: Generator) -> Inputs:
    """One title has only stop words."""
    inputs = titles(rng)
    inputs["titles"].insert(int(rng.integers(4)), "of the")
    return inputs


def prepared(
    rng: Generator, repeats: bool = False, commonest: Sequence[str] = ("code", "model")
) -> Inputs:
    """Ten stems, in 1 to 10 titles. With `repeats`, the rarest have the most tokens."""
    stems = rng.permutation(["graph", "learn", "rank", "tree", "web", "text", "flow", "game"])
    rows: list[list[str]] = [[] for _ in range(10)]
    for n_titles, stem in enumerate([*stems, *commonest], 1):
        for row in rng.choice(len(rows), n_titles, replace=False):
            rows[row] += [stem] * (25 if repeats and n_titles < 3 else 1 + repeats * (row % 2))
    # Seven stems need a min_df of 4, so that no answer passes by confusing the two.
    return {"prepared": [" ".join(rng.permutation(row)) for row in rows], "n_words": 7}


def prepared_and_empty(rng: Generator) -> Inputs:
    """The first title and the last are empty."""
    inputs = prepared(rng)
    return inputs | {"prepared": ["", *inputs["prepared"], ""]}


def tied(rng: Generator, n_words: int) -> Inputs:
    """A min_df can leave 3, 7 or 10 stems."""
    stems = rng.permutation([f"stem{letter}" for letter in "abcdefghij"])
    return {"prepared": [" ".join(stems[:end]) for end in (3, 10, 7, 7)], "n_words": n_words}


def weights(rng: Generator, signed: bool = False) -> Inputs:
    """Four topics or, if `signed`, four components, with their vocabulary."""
    components = rng.normal(size=(4, 15)) if signed else rng.dirichlet(np.ones(15), 4)
    vocabulary = np.array([f"word{letter}" for letter in "abcdefghijklmno"])
    return {"components": components, "vocabulary": vocabulary, "n": 10 if signed else 4}


def planted(rng: Generator, n_components: int, n_documents: int = 60) -> Inputs:
    """Topics with no word in common, in documents of varied lengths."""
    topics = np.kron(np.eye(n_components), rng.dirichlet(40 * 0.6 ** np.arange(8)))
    shares = rng.dirichlet(np.full(n_components, 0.1), n_documents)
    counts = rng.multinomial(rng.integers(20, 60, n_documents), shares @ topics)
    return {"counts": sparse.csr_array(counts), "n_components": n_components}


def pca(rng: Generator, standardise: bool = False) -> Inputs:
    """Counts (20, 7) of three factors."""
    rates = 1 + rng.gamma(0.6, (3, 1.5, 1), (20, 3)) @ rng.gamma(0.5, 1, (3, 7))
    counts = sparse.csr_array(rng.poisson(rates))
    return {"counts": counts, "n_components": 3, "standardise": standardise}


def pca_with_constant_words(rng: Generator) -> Inputs:
    """Three words never vary. A component for each of the rest shows any that they add."""
    counts = pca(rng)["counts"].toarray()
    counts[:, rng.choice(7, 3, replace=False)] = 0, 1, 3
    return {"counts": sparse.csr_array(counts), "n_components": 4, "standardise": True}


def pca_seed(rng: Generator, standardise: bool) -> Inputs:
    """For the probe that makes thousands of titles."""
    return seed(rng) | {"standardise": standardise}


def update(rng: Generator, n_documents: int = 8, step: float = 1.0) -> Inputs:
    """A mini-batch of eight documents, and the Dirichlets before its update."""
    return {
        "counts": sparse.csr_array(rng.poisson(0.9, (8, 11))),
        "documents": rng.uniform(0.3, 4, (8, 3)),
        "topics": rng.uniform(0.3, 4, (3, 11)) * [[1], [2], [4]],
        "alpha": 0.3,
        "beta": 0.05,
        "n_documents": n_documents,
        "step": step,
    }


def update_with_gaps(rng: Generator) -> Inputs:
    """The third title and the last have no words, and the last word has no counts."""
    inputs = update(rng)
    counts = inputs["counts"].toarray()
    counts[[2, -1]] = counts[:, -1] = 0
    return inputs | {"counts": sparse.csr_array(counts)}


def unseen_words(rng: Generator) -> Inputs:
    """Three words that no topic has met yet, under a prior so small that exp(E log) is 0."""
    inputs = update(rng)
    inputs["beta"] = 0.001
    inputs["topics"][:, :3] = inputs["topics"][1:, 3] = 0.001  # One topic has met the fourth.
    inputs["counts"] += sparse.eye_array(8, 11, dtype=int)
    return inputs


def lists(rng: Generator) -> Inputs:
    """Three lists of four words, of which two share a word."""
    counts = rng.poisson(rng.gamma(3, 0.2, (80, 1)), (80, 12))
    columns = rng.permutation(12).reshape(3, 4)
    columns[1, -1] = columns[0, -1]
    return {"counts": sparse.csr_array(counts), "columns": columns}


def lists_with_strangers(rng: Generator) -> Inputs:
    """One pair never meets, and one word is in no title."""
    counts, columns = lists(rng).values()
    counts = counts.toarray()
    counts[:40, columns[0, 0]] = counts[40:, columns[0, 1]] = counts[:, columns[1, 0]] = 0
    return {"counts": sparse.csr_array(counts), "columns": columns}


def lists_with_inseparables(rng: Generator) -> Inputs:
    """Two words of one list are in all 64 titles: 64 times 1 / 64 is exactly 1."""
    counts, columns = lists(rng).values()
    counts = counts.toarray()[:64]
    counts[:, columns[2, :2]] += 1
    return {"counts": sparse.csr_array(counts), "columns": columns}
