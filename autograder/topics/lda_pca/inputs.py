"""The checks' inputs, and the titles that students get."""

import re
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


def titles(rng: Generator, extras: tuple[str, ...] = ()) -> Inputs:
    """Six titles of plain words, stop words and `extras`."""
    words = [*_WORDS, *_STOP_WORDS, "The", *extras]
    parts = np.array_split(rng.permutation(words * 2), 6)
    return {"titles": [" ".join(part) for part in parts], "stop_words": set(_STOP_WORDS)}


def rough_titles(rng: Generator) -> Inputs:
    """Titles with punctuation and numbers, and one that has only stop words."""
    inputs = titles(rng, ("k-means:", "(3D)", "2019,", "top-10", "of-the-art", "a_b", "?", "1.5"))
    inputs["titles"].insert(int(rng.integers(6)), "Of the ...")
    return inputs


def prepared(rng: Generator, repeats: bool = False) -> Inputs:
    """Ten stems, each in another number of titles. With `repeats`, rare ones have many tokens."""
    stems = ["graph", "learn", "rank", "tree", "web", "text", "flow", "game"]
    stems += ["NUM", "3d"] if repeats else ["code", "model"]
    rows: list[list[str]] = [[] for _ in range(14)]
    order = [*rng.permutation(stems[:4]), *rng.permutation(stems[4:])]
    for n_titles, stem in enumerate(order, 1):
        for row in rng.choice(len(rows), n_titles, replace=False):
            rows[row] += [stem] * (12 if repeats and n_titles < 3 else 1 + repeats * (row % 2))
    lines = [" ".join(rng.permutation(row)) if row else "" for row in rows]
    return {"prepared": [*lines, ""] if repeats else lines, "n_words": 6}


def tied(rng: Generator) -> Inputs:
    """Cuts can leave 3 or 7 stems. Six are asked for, so all of the tied ones stay."""
    stems = rng.permutation([f"stem{letter}" for letter in "abcdefghij"])
    return {"prepared": [" ".join(stems[:end]) for end in (3, 10, 7, 3)], "n_words": 6}


def weights(rng: Generator, signed: bool = False) -> Inputs:
    """Four topics or, if `signed`, four components, with their vocabulary."""
    components = rng.normal(size=(4, 15)) if signed else rng.dirichlet(np.ones(15), 4)
    vocabulary = np.array([f"word{letter}" for letter in "abcdefghijklmno"])
    return {"components": components, "vocabulary": vocabulary, "n": 10 if signed else 4}


def planted(rng: Generator, n_components: int) -> Inputs:
    """Topics with no word in common, in documents of varied lengths."""
    topics = np.kron(np.eye(n_components), rng.dirichlet(40 * 0.6 ** np.arange(8)))
    shares = rng.dirichlet(np.full(n_components, 0.1), 150)
    counts = rng.multinomial(rng.integers(20, 60, 150), shares @ topics)
    return {"counts": sparse.csr_array(counts), "n_components": n_components}


def pca(rng: Generator, standardise: bool = False, constant: bool = False) -> Inputs:
    """Counts (40, 9) of three factors. With `constant`, two words never vary."""
    rates = rng.gamma(0.6, (3, 1.5, 1), (40, 3)) @ rng.gamma(0.5, 1, (3, 9))
    counts = rng.poisson(rates)
    if constant:
        counts[:, rng.choice(9, 2, replace=False)] = 0, 2
    return {"counts": sparse.csr_array(counts), "n_components": 3, "standardise": standardise}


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


def unseen_words(rng: Generator) -> Inputs:
    """Three words that no topic has met yet, under a prior so small that exp(E log) is 0."""
    inputs = update(rng)
    inputs["beta"] = 0.001
    inputs["topics"][:, :3] = 0.001
    inputs["counts"] += sparse.eye_array(8, 11, dtype=int)
    return inputs


def lists(rng: Generator, extremes: bool = False) -> Inputs:
    """Three lists of four words. With `extremes`, some pairs never meet and one always does."""
    counts = rng.poisson(rng.gamma(3, 0.3, (80, 1)), (80, 12))
    columns = rng.permutation(12).reshape(3, 4)
    if extremes:
        counts[:40, columns[0, 0]] = counts[40:, columns[0, 1]] = counts[:, columns[1, 0]] = 0
        counts[:, columns[2, :2]] += 1
    return {"counts": sparse.csr_array(counts), "columns": columns}
