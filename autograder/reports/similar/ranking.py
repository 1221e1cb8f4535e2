"""Ranking pairs of documents by the rare fingerprints that they share.

A fingerprint weighs 1 if only two documents have it, and little if most do. An answer's evidence
against another document is the weight that they share, times the share of the answer's weight
that this is: one answer that is much alike counts for more than many that are a little alike.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from autograder.reports.similar.documents import Document, Kind, Role, fingerprints, hashes

#: Honest answers share less of their wording than of their code. A wrong result is one
#: fingerprint, and counts as much as a short function: two students can make the same slip.
WORTH = {Kind.CODE: 1.0, Kind.WORDING: 2.0, Kind.RESULTS: 10.0}
#: What more students have is no evidence between two of them. This keeps the work linear.
MAX_HOLDERS = 200
MAX_PARTNERS = 10
#: A pair with less has only a few words or one short expression in common.
LEAST_SCORE = 1.0
STUDENTS_AT_ONCE = 100


@dataclass(frozen=True)
class Evidence:
    """What one of the student's answers has in common with the other document."""

    place: str
    kind: Kind
    score: float
    #: How much of what is unusual in the answer the other has too, from 0 to 1.
    share: float

    def __str__(self) -> str:
        if self.kind is Kind.RESULTS:
            return "the same wrong results on hidden cases"
        return f"{self.share:.0%} of its unusual {self.kind}"


@dataclass(frozen=True)
class Pair:
    """Their order says nothing of who wrote first."""

    student: Document
    other: Document
    score: float
    #: Strongest first.
    evidence: list[Evidence]

    def score_of(self, kind: Kind) -> float:
        """The part of the score that comes from one kind of evidence."""
        return sum(item.score for item in self.evidence if item.kind is kind)


class Index:
    """Which answer has which fingerprint, and how rare each is."""

    def __init__(self, documents: Sequence[Document], supplied: Set[int], secret: Set[int]) -> None:
        """`supplied` is ignored. `secret` points to the model answers, however many have it."""
        self.documents, self.supplied = documents, supplied
        self._answers: list[tuple[str, Kind]] = []
        rows, owners = [np.empty(0, np.int64)], []
        in_models = hashes(p for d in documents if d.role is Role.MODEL for p in d.pieces)
        for number, document in enumerate(documents):
            # Model answers are taken from the library, and a match is to be listed once.
            ignored = supplied | in_models if document.role is Role.LIBRARY else supplied
            for answer, keys in _answers(document, ignored).items():
                self._answers.append(answer)
                rows.append(np.fromiter(keys, np.int64, len(keys)))
                owners.append(number)
        self._owners = np.array(owners, dtype=int)
        self._keys, columns = np.unique(np.concatenate(rows), return_inverse=True)
        starts = np.cumsum([len(row) for row in rows])

        holders = np.bincount(columns, minlength=len(self._keys))
        everyone = max(len(documents), 3)
        rarity = np.log(everyone / np.maximum(holders - 1, 1)) / np.log(everyone)
        is_secret = np.isin(self._keys, np.fromiter(secret, np.int64))
        self._weights = np.where(is_secret, 1, rarity**2)
        shape = len(owners), len(self._keys)
        self._weighted = sparse.csr_array((self._weights[columns], columns, starts), shape)

        authors = np.repeat(self._owners, np.diff(starts))
        is_ours = np.array([d.role in (Role.MODEL, Role.LIBRARY) for d in documents], dtype=bool)
        kept = ((holders <= MAX_HOLDERS) & ~is_secret)[columns] | is_ours[authors]
        entries = np.ones(kept.sum()), (columns[kept], authors[kept])
        self._holders = sparse.csr_array(entries, (len(self._keys), len(documents)))

    def weights(self, keys: Sequence[int]) -> np.ndarray:
        """The weight of each of these fingerprints, which is 0 for those that were supplied."""
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._weights[places], 0)

    def pairs(self) -> list[Pair]:
        """Each student's closest partners, strongest first. A pair is listed once."""
        students = [n for n, document in enumerate(self.documents) if document.role is Role.STUDENT]
        found = [
            pair
            for start in range(0, len(students), STUDENTS_AT_ONCE)
            for pair in self._pairs_of(students[start : start + STUDENTS_AT_ONCE])
        ]
        found.sort(key=lambda p: (-p.score, p.other.role is Role.STUDENT, p.student.id, p.other.id))
        once: dict[frozenset[Document], Pair] = {}
        for pair in found:
            once.setdefault(frozenset((pair.student, pair.other)), pair)
        return list(once.values())

    def _pairs_of(self, students: list[int]) -> Iterator[Pair]:
        rows = np.flatnonzero(np.isin(self._owners, students))
        answers = self._weighted[rows]
        shared = (answers @ self._holders).tocoo()
        shares = shared.data / answers.sum(axis=1)[shared.row]
        worth = np.array([WORTH[self._answers[row][1]] for row in rows])
        scores = worth[shared.row] * shared.data * shares
        bounds = np.searchsorted(self._owners[rows[shared.row]], [*students, len(self.documents)])
        for student, start, end in zip(students, bounds, bounds[1:], strict=False):
            others, inverse = np.unique(shared.col[start:end], return_inverse=True)
            totals = (np.bincount(inverse, scores[start:end]) * (others != student)).round(2)
            for best in np.argsort(-totals, kind="stable")[:MAX_PARTNERS]:
                if totals[best] >= LEAST_SCORE:
                    evidence = []
                    for i in start + np.flatnonzero(inverse == best):
                        place, kind = self._answers[rows[shared.row[i]]]
                        evidence.append(Evidence(place, kind, scores[i], shares[i]))
                    evidence.sort(key=lambda item: -item.score)
                    both = self.documents[student], self.documents[others[best]]
                    yield Pair(*both, float(totals[best]), evidence)


def _answers(document: Document, supplied: Set[int]) -> dict[tuple[str, Kind], set[int]]:
    """The fingerprints by place and kind. One that is repeated counts where it first stands."""
    answers: dict[tuple[str, Kind], set[int]] = {}
    seen: set[int] = set()
    for piece, kind, found in fingerprints(document.pieces, supplied):
        if new := {key for key, _, _ in found} - seen - supplied:
            answers.setdefault((piece.place, kind), set()).update(new)
            seen |= new
    for place, digest in document.wrong_results.items():
        answers[place, Kind.RESULTS] = {hash((place, digest))}
    return answers
