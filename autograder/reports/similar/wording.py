"""Fingerprints of prose: runs of words, and pairs of long words that stand near each other."""

import re
from collections.abc import Iterator

#: A hash, and where the text that it stands for starts and ends.
Fingerprint = tuple[int, int, int]

# Chinese and Japanese put no spaces between words, so each character counts as one.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
#: Only a word's first letters count, which drops its ending in any language.
STEM_LETTERS = 5
#: Shorter words are mostly grammar, which rewording changes first.
LONG_LETTERS = 4
NEAR_WORDS = 3


def wording_fingerprints(text: str) -> Iterator[Fingerprint]:
    """Runs show what was copied as it stood. Pairs survive another order and some new words."""
    words = [(m[0][:STEM_LETTERS].casefold(), m.start(), m.end()) for m in WORD.finditer(text)]
    for first, second, third in zip(words, words[1:], words[2:], strict=False):
        yield hash((first[0], second[0], third[0])), first[1], third[2]
    long = [word for word in words if len(word[0]) >= LONG_LETTERS]
    for gap in range(1, NEAR_WORDS + 1):
        for (one, start, _), (other, _, end) in zip(long, long[gap:], strict=False):
            yield hash((one, other) if one < other else (other, one)), start, end
