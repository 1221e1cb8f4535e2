"""What the rest of the grader needs to know of the library: where it and its corpora lie."""

from collections.abc import Iterable
from pathlib import Path

import latent

FOLDER = Path(latent.__file__).parent


def find_download(name: str) -> Path | None:
    """This machine's copy of a corpus, if it has one."""
    from latent.datasets.downloads import find  # Slow to import, and few assignments need it.

    return find(name)


def missing_downloads(names: Iterable[str]) -> list[str]:
    """The corpora among `names` that this machine lacks."""
    return [name for name in names if not find_download(name)]
