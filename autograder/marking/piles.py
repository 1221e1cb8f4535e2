"""One question's answers in their marking order, and who has which one open.

A pile is an index in memory, so that handing out an answer takes no look at the whole class.
The gradebook stays the truth: each answer is read from it before it is shown.
"""

import threading
import time
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

#: A hidden tab may report only once a minute. One that is silent for longer has been closed.
LEASE_SECONDS = 150
MAX_COMMENTS = 100


@dataclass(frozen=True)
class Lease:
    """The answers that one browser tab shows, has fetched ahead, or is saving."""

    marker: str
    answers: frozenset[str]
    until: float


class Pile:
    """The order is that of nbgrader's ids for the grades, which are random and never change."""

    def __init__(self) -> None:
        self.order: list[str] = []
        self.waiting: list[str] = []
        #: The most used first, after those typed since the last `fill`.
        self.comments: list[str] = []
        #: Each waiting answer that is the same as others -> all of them.
        self.groups: Mapping[str, list[str]] = {}
        self._leases: dict[str, Lease] = {}
        self._lock = threading.RLock()

    def fill(self, is_waiting: Mapping[str, bool], comments: Iterable[str]) -> None:
        """Take the gradebook's word on every answer."""
        with self._lock:
            self.order = sorted(is_waiting)
            self.waiting = [answer for answer in self.order if is_waiting[answer]]
            self.comments = [text for text, _ in Counter(comments).most_common(MAX_COMMENTS)]

    def note(self, answer: str, is_waiting: bool, comment: str = "") -> None:
        """Take its word on one."""
        with self._lock:
            if is_waiting and not self.is_waiting(answer) and _has(self.order, answer):
                insort(self.waiting, answer)
            elif not is_waiting and self.is_waiting(answer):
                del self.waiting[bisect_left(self.waiting, answer)]
            if comment and comment not in self.comments:
                self.comments = [comment, *self.comments][:MAX_COMMENTS]

    def is_waiting(self, answer: str) -> bool:
        with self._lock:
            return _has(self.waiting, answer)

    def hold(self, tab: str, marker: str, answers: Collection[str]) -> dict[str, str]:
        """Make these the tab's answers. Return those that another has, with that marker's name."""
        with self._lock:
            taken = self.taken(tab)
            free = frozenset(answers).difference(taken)
            self._leases[tab] = Lease(marker, free, time.monotonic() + LEASE_SECONDS)
            return {answer: taken[answer] for answer in answers if answer in taken}

    def taken(self, tab: str = "") -> dict[str, str]:
        """The answers that other tabs have, with their markers' names."""
        with self._lock:
            self._leases = {t: v for t, v in self._leases.items() if v.until > time.monotonic()}
            others = (lease for other, lease in self._leases.items() if other != tab)
            return {answer: lease.marker for lease in others for answer in lease.answers}

    def hand_out(self, tab: str, marker: str, held: Collection[str], after: str) -> str | None:
        """Add to the tab's answers the next waiting one that nobody has, going round the pile."""
        with self._lock:
            taken, start = {*self.taken(tab), *held}, bisect_right(self.waiting, after)
            places = chain(range(start, len(self.waiting)), range(start))
            answer = next((self.waiting[i] for i in places if self.waiting[i] not in taken), None)
            self.hold(tab, marker, [*held, answer] if answer else held)
            return answer

    def following(self, after: str) -> str | None:
        """The next answer, marked or not."""
        order = self.order
        place = bisect_right(order, after)
        return order[place] if place < len(order) else None


def _has(ordered: list[str], answer: str) -> bool:
    place = bisect_left(ordered, answer)
    return ordered[place : place + 1] == [answer]
