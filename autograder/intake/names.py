"""Comparing names and ids as people type them and spreadsheets save them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping


def words(text: str) -> list[str]:
    """Runs of letters and runs of digits, without case or accents."""
    # A spreadsheet may have saved the file in Latin-1, whose bytes were kept as they are.
    text = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), text)
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W\d_]+|\d+", "".join(c for c in letters if not unicodedata.combining(c)))


def as_resaved(value: str) -> str:
    """An id without what spreadsheets change: 007, 7, 7.0 and '007 are the same."""
    value = unicodedata.normalize("NFC", value).casefold().strip()
    number = re.fullmatch(r"""(?:'|=")?0*(\d+)(?:[.,]0+)?"?""", value)
    return number[1] if number else value


class Roster:
    """Finds the students whom an instructor may mean, among ids that come with names."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names
        self._by_id: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for student, name in names.items():
            self._by_id[as_resaved(student)].append(student)
            for spelling in _spellings(name or student):
                self._by_name[spelling].append(student)

    def find(self, student: str, name: str = "") -> list[str]:
        """Those with this id or this address's mailbox, or else those with this name."""
        ids = self._by_id.get(as_resaved(student)) or self._by_id.get(student.split("@")[0].lower())
        if ids and name and student.isdecimal():  # A student number may be another's id in the LMS.
            ids = [s for s in ids if not self._names[s] or s in self.called(name)]
        return ids or self.called(name or student)

    def called(self, name: str) -> list[str]:
        """Those with this name. A number is no name."""
        spellings = _spellings(name)
        return sorted({s for spelling in spellings for s in self._by_name.get(spelling, ())})


def _spellings(name: str) -> set[str]:
    """Canvas runs a name together, surname first."""
    parts = words(name)
    turns = {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}
    return {turn for turn in turns if not turn.isdecimal()}
