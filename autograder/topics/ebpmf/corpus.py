"""The titles that students fit."""

from pathlib import Path

import numpy as np
from scipy import sparse

from latent.datasets.titles import load_titles
from latent.text import WordCounter


def write_titles(folder: Path) -> None:
    """Write the word counts of a sample of titles, their vocabulary and their five venues."""
    papers = load_titles()
    papers = papers[papers["venue"].isin(["cvpr", "icml", "chi", "www", "icassp"])]
    counter = WordCounter(500, min_length=3, stop_words="english")
    counts = counter.fit_transform(papers["title"])
    kept = np.flatnonzero(counts.sum(axis=1) >= 5)[::2]
    sparse.save_npz(folder / "title_counts.npz", counts[kept])
    lists = {"vocabulary": counter.get_feature_names_out(), "venues": papers["venue"].iloc[kept]}
    for name, lines in lists.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
