"""Looking for the assignments' answers in text that students can read."""

import functools
import re

import nbformat

from autograder.course.folder import Course
from tests.autograder.classroom import CHECKOUT

REGION = re.compile(r"(?s)BEGIN SOLUTION(.*?)### END")
# A chapter may share a line with a model answer. It may not share a passage.
PASSAGE = 150


def squeezed(text):
    return re.sub(r"\s+", "", text)


@functools.cache
def passages():
    course, found = Course(CHECKOUT), {}
    for topic in course.assignments():
        cells = nbformat.read(course.source(topic) / f"{topic}.ipynb", 4).cells
        for cell in cells:
            for region in REGION.findall(cell.source):
                lines = [squeezed(line) for line in region.splitlines()]
                starts = ["".join(lines[index:])[:PASSAGE] for index in range(len(lines))]
                for start in [s for s in starts if len(s) == PASSAGE] or starts[:1]:
                    found[start] = f"{topic}: {cell.id}"
    return found


def leaks(text):
    text = squeezed(text)
    return sorted({where for passage, where in passages().items() if passage in text})
