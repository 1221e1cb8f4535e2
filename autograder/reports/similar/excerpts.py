"""The answers of a pair, side by side, with what they share marked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from autograder.reports.similar.documents import Document, Kind, Piece, fingerprints
from autograder.reports.similar.ranking import Evidence, Index, Pair
from autograder.reports.similar.wording import Fingerprint

#: An answer with less of its pair's score is not shown.
LEAST_PART = 0.02
#: Of the rarest shared fingerprint's weight, what another needs to be marked. Of the best matching
#: cell's weight, what another needs to be shown.
LEAST_WEIGHT = 0.3
MAX_SHOWN_CHARACTERS = 10_000
MAX_SHOWN_CELLS = 5
DOCSTRING = re.compile(r'(?s)""".*?"""')


@dataclass(frozen=True)
class Excerpt:
    """A cell as runs of plain text, each with whether it is marked. Unmarked docstrings are cut."""

    piece: Piece
    runs: list[tuple[bool, str]]


@dataclass(frozen=True)
class SideBySide:
    """One of the student's answers, and the other's cells that have most in common with it."""

    place: str
    evidence: list[Evidence]
    left: list[Excerpt]
    right: list[Excerpt]


def side_by_side(index: Index, pair: Pair) -> Iterator[SideBySide]:
    """The pair's answers, strongest first."""
    places = defaultdict(list)
    for item in main_evidence(pair):
        places[item.place].append(item)
    theirs = _by_piece(index, pair.other)
    their_keys = {key for found in theirs.values() for key, _, _ in found}
    for place, evidence in places.items():
        own = {
            piece: found
            for piece, found in _by_piece(index, pair.student).items()
            if piece.place == place
        }
        keys = list({key for found in own.values() for key, _, _ in found} & their_keys)
        weights = dict(zip(keys, index.weights(keys), strict=True))
        yield SideBySide(
            place, evidence, _excerpts(own, weights), _excerpts(theirs, weights, place)
        )


def main_evidence(pair: Pair) -> list[Evidence]:
    """What makes up most of the score, and every wrong result."""
    least = LEAST_PART * pair.score
    return [item for item in pair.evidence if item.score >= least or item.kind is Kind.RESULTS]


@lru_cache(maxsize=8)
def _by_piece(index: Index, document: Document) -> dict[Piece, list[Fingerprint]]:
    pieces: dict[Piece, list[Fingerprint]] = defaultdict(list)
    for piece, _, found in fingerprints(document.pieces, index.supplied):
        pieces[piece] += found
    return pieces


def _excerpts(
    pieces: Mapping[Piece, list[Fingerprint]], weights: Mapping[int, float], place: str = ""
) -> list[Excerpt]:
    """The cells with most of the weight. One that answers `place` is shown in any case."""
    totals = {
        piece: sum(weights[key] for key in {key for key, _, _ in found} & weights.keys())
        for piece, found in pieces.items()
    }
    best = sorted(totals, key=lambda piece: (piece.place != place, -totals[piece]))
    least_total = LEAST_WEIGHT * max(totals.values(), default=0)
    shown = [piece for piece in best if piece is best[0] or totals[piece] > least_total]
    least = LEAST_WEIGHT * max(weights.values(), default=0)
    excerpts = []
    for piece in shown[:MAX_SHOWN_CELLS]:
        marks = bytearray(len(piece.text))
        for key, start, end in pieces[piece]:
            if weights.get(key, 0) > least:
                marks[start:end] = b"\1" * len(marks[start:end])
        characters = zip(marks, piece.text[:MAX_SHOWN_CHARACTERS], strict=False)
        runs = groupby(characters, key=lambda marked: bool(marked[0]))
        texts = [(on, "".join(character for _, character in run)) for on, run in runs]
        texts = [(on, text if on else DOCSTRING.sub('"""…"""', text)) for on, text in texts]
        excerpts.append(Excerpt(piece, texts))
    return excerpts
