"""What is compared: one author's cells, each with its question, and their fingerprints."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate
from typing import Any

from autograder.notebooks.code import parse
from autograder.reports.similar.syntax import CodeReader
from autograder.reports.similar.wording import Fingerprint, wording_fingerprints

COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*")


class Kind(StrEnum):
    """A kind of evidence."""

    CODE = "code"
    WORDING = "wording"
    RESULTS = "wrong results"


class Role(StrEnum):
    """Whose a document is."""

    STUDENT = "student"
    EARLIER = "earlier term"
    MODEL = "model answers"
    LIBRARY = "library"


@dataclass(frozen=True)
class Piece:
    """A cell or a file."""

    #: The question that it answers, or else where it stands.
    place: str
    is_code: bool
    text: str


@dataclass(frozen=True, eq=False)
class Document:
    """All the work of one author."""

    id: str
    role: Role
    pieces: Sequence[Piece]
    #: By question, the digest of a wrong result on its hidden cases.
    wrong_results: Mapping[str, str] = field(default_factory=dict)
    #: The student's name, if the LMS gave it.
    name: str = ""


def fingerprints(
    pieces: Iterable[Piece], supplied: Set[int] = frozenset()
) -> Iterator[tuple[Piece, Kind, list[Fingerprint]]]:
    """Code has wording too, in its comments and strings. Code that is not Python has only that."""
    reader = CodeReader(supplied)
    for piece in pieces:
        if piece.is_code and (found := _of_code(piece.text, reader)):
            yield piece, Kind.CODE, found[0]
            yield piece, Kind.WORDING, found[1]
        else:
            yield piece, Kind.WORDING, list(wording_fingerprints(piece.text))


def hashes(pieces: Iterable[Piece]) -> set[int]:
    """Every fingerprint in `pieces`, without its place."""
    return {key for _, _, found in fingerprints(pieces) for key, _, _ in found}


def _of_code(text: str, reader: CodeReader) -> tuple[list[Fingerprint], list[Fingerprint]] | None:
    """The fingerprints of the syntax and of the wording. Each stands for whole lines."""
    try:
        found, strings = reader.read(_tree(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    ends = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    last = len(ends) - 1  # IPython's translation may add lines.

    def lines(node: Any) -> tuple[int, int]:
        return ends[min(node.lineno, last) - 1], ends[min(node.end_lineno, last)] - 1

    phrases = [(str(string.value), *lines(string)) for string in strings]
    phrases += [(comment[0], *comment.span()) for comment in COMMENT.finditer(text)]
    wording = [(key, start, end) for words, start, end in phrases for key in _of_phrase(words)]
    return [(key, *lines(node)) for key, node in found], wording


def _tree(text: str) -> ast.Module:
    try:
        return ast.parse(text, "<student>")
    except SyntaxError:  # It may hold magics. `parse` does much more, and is too slow for all.
        return ast.parse(parse(text).text, "<student>")


@lru_cache(maxsize=1024)  # Everyone has the same docstrings.
def _of_phrase(text: str) -> list[int]:
    return [key for key, _, _ in wording_fingerprints(text)]
