"""Merging by lines."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from merge3 import Merge3


class Merged(NamedTuple):
    """The result of a merge. Where both sides changed the same thing, `content` has yours."""

    content: bytes
    #: Both sides of each such place, for a person to read. None if there is no such place.
    conflict: bytes | None = None


class _LineMatcher(SequenceMatcher[bytes]):
    """Takes no blank line or bare fence as a landmark, so a rewritten passage is not cut up."""

    def __init__(self, _: object, a: Sequence[bytes], b: Sequence[bytes]) -> None:
        super().__init__(lambda line: not line.strip(b"`$-:\n "), a, b)


def merge_text(base: bytes, yours: bytes, new: bytes) -> Merged:
    """Merge line by line. The conflict is the whole text, marked as git marks it."""
    kept: list[bytes] = []
    marked: list[bytes] = []
    # With a line end after the last line too, adding a line does not change the one before.
    given, own, latest = ((_unended(side) + b"\n").splitlines(True) for side in (base, yours, new))
    merge = Merge3(given, own, latest, sequence_matcher=_LineMatcher)  # type: ignore[arg-type]
    for kind, *lines in merge.merge_groups():
        if kind == "conflict":
            _, your_lines, new_lines = (b"".join(side) for side in lines)
            kept.append(your_lines)
            marked.append(both_sides(your_lines, new_lines))
        else:
            kept += lines[0]
            marked += lines[0]
    content = b"".join(kept) if yours.endswith(b"\n") else _unended(b"".join(kept))
    return Merged(content, None if kept == marked else b"".join(marked))


def merge_ignored(base: bytes, yours: bytes, new: bytes) -> Merged:
    """Add new lines to a .gitignore, at its end: a conflict must not put students' marks in git."""
    known = {*base.splitlines(), *yours.splitlines()}
    added = [line for line in new.splitlines() if line not in known]
    return Merged(b"\n".join([_unended(yours), *added, b""]) if added else yours)


def both_sides(yours: bytes, new: bytes) -> bytes:
    """Two versions between git's conflict markers."""
    yours, new = (_unended(side) + b"\n" if side else b"" for side in (yours, new))
    return b"<<<<<<< yours\n%b=======\n%b>>>>>>> new\n" % (yours, new)


def _unended(text: bytes) -> bytes:
    return text.removesuffix(b"\n")
