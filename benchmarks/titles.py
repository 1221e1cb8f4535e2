"""Reading and preparing titles, against pandas and scikit-learn."""

import re
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.comparison import Comparison, Side

Sides = tuple[Side, Side | None]


def preparations(n_titles: int) -> Sides:
    """The peer is the usual recipe: `CountVectorizer` with a stemming analyser."""
    from sklearn.feature_extraction.text import CountVectorizer
    from Stemmer import Stemmer

    from latent.datasets.titles import load_titles
    from latent.text import preparation

    titles = load_titles()["title"].tolist()[:n_titles]
    min_df = (preparation.count_stems(preparation.prepare(titles))[0] > 0).sum(axis=0).min()
    stem = Stemmer("english").stemWord
    find_tokens = re.compile(r"[^\W_]+").findall

    def analyse(title: str) -> list[str]:
        tokens = [t for t in find_tokens(title.lower()) if t not in preparation.STOP_WORDS]
        return ["NUM" if t.isdigit() else stem(t) for t in tokens]

    def size(counts: Any) -> str:
        return f"{counts.sum():,} tokens"

    peer = CountVectorizer(analyzer=analyse, min_df=min_df)
    return (
        Side("latent", lambda: preparation.count_stems(preparation.prepare(titles))[0], size),
        Side("scikit-learn with PyStemmer", partial(peer.fit_transform, titles), size),
    )


@cache
def scratch() -> TemporaryDirectory[str]:
    """A folder that lasts as long as the process."""
    return TemporaryDirectory()


def readers(kind: str) -> Sides:
    """Both sides read the bundled titles, saved as the file named `kind`."""
    import pandas as pd

    from latent.datasets.titles import load_titles, read_aminer, read_titles

    table, path = load_titles(), Path(scratch().name, kind)
    if kind == "aminer.txt":
        record = "#*{0.title}\n#@An Author\n#t{0.year}\n#c{0.venue}\n#index{0.key}\n#%1\n\n"
        path.write_text("".join(map(record.format, table.itertuples())), encoding="utf-8")
        return Side("latent", partial(read_aminer, path)), None
    if kind == "titles.csv":
        table.to_csv(path, index=False)
        peer = partial(pd.read_csv, path)
    else:
        path.write_text("\n".join(table["title"]), encoding="utf-8")
        peer = partial(pd.read_csv, path, sep="\t", names=["title"], quoting=3)
    return Side("latent", partial(read_titles, path)), Side("pandas", peer)


def comparisons() -> list[Comparison]:
    """The rows of the table."""
    return [
        *(
            Comparison(f"Prepare and count {n:,} titles", partial(preparations, n), 1)
            for n in (1000, 92_147)
        ),
        Comparison("Read 92,147 titles, plain", partial(readers, "titles.txt"), 1),
        Comparison("Read 92,147 titles, CSV", partial(readers, "titles.csv"), 1),
        Comparison("Read 92,147 AMiner records", partial(readers, "aminer.txt"), budget=1),
    ]
