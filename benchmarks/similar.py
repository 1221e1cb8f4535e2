"""`latent similar` against copydetect and Dolos on classes with planted copies, and on a large one.

Each peer compares the code and the prose apart, and the two scores are added. Its settings are
the best of a grid on the very classes that are reported. Dolos is measured if the variable DOLOS
names a folder in which npm has installed @dodona/dolos-lib.
"""

import functools
import io
import json
import os
import random
import statistics
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations, product

from copydetect import CodeFingerprint, compare_files

from autograder.reports.similar.reading import ELSEWHERE, supplied
from benchmarks.comparison import Comparison, Side
from benchmarks.grading import command, run, scratch_folder
from tests.autograder.similar.classes import MODEL, Class, is_code, judge, plant, written
from tests.autograder.similar.courses import PlantedCourse
from tests.autograder.similar.disguises import reworded, rewritten

#: The constants of `latent similar` were chosen on seeds 0 to 9 of `gmm`.
SEEDS = range(100, 110)
PROSE_WEIGHTS = (0, 0.25, 0.5, 1, 2, 4)
DOLOS_SCRIPT = """
import {Dolos} from "@dodona/dolos-lib";
import {File} from "@dodona/dolos-core";
import {readFileSync} from "fs";
const [classes, given, options] = JSON.parse(readFileSync(0)), found = [];
for (const texts of classes) {
    const files = Object.entries(texts).map(([name, text]) => new File(name, text));
    const report = await new Dolos(options).analyze(files, "class", new File("given", given));
    found.push(report.allPairs().map(p =>
        [p.leftFile.path, p.rightFile.path, p.similarity, p.overlap, p.longest]));
}
console.log(JSON.stringify(found));
"""

Scores = dict[frozenset[str], float]
#: Two authors, and each of a tool's three measures of how alike they are.
Rows = list[list]
#: (each class's texts by author, what all were given, whether it is code, a setting) -> their rows.
Tool = Callable[[list[dict[str, str]], str, bool, tuple], list[Rows]]


def copydetect(classes: list[dict[str, str]], given: str, code: bool, setting: tuple) -> list[Rows]:
    def fingerprint(text: str, boilerplate: list[int]) -> CodeFingerprint:
        return CodeFingerprint("a.py", *setting, boilerplate, code, "python", io.StringIO(text))

    def rows(texts: dict[str, str]) -> Iterator[list]:
        prints = {name: fingerprint(text, boilerplate) for name, text in texts.items()}
        for one, other in combinations(prints, 2):
            overlap, shares, _ = compare_files(prints[one], prints[other])
            yield [one, other, max(shares), overlap, min(shares)]

    boilerplate = list(fingerprint(given, []).hashes)
    return [list(rows(texts)) for texts in classes]


def dolos(classes: list[dict[str, str]], given: str, code: bool, setting: tuple) -> list[Rows]:
    names = "language", "kgramLength", "kgramsInWindow", "maxFingerprintCount"
    options = dict(zip(names, ("python" if code else "char", *setting), strict=True))
    node = ["node", "--input-type=module", "-e", DOLOS_SCRIPT]
    request = json.dumps([classes, given, options]).encode()
    return json.loads(subprocess.check_output(node, input=request, cwd=os.environ["DOLOS"]))


#: The settings for code, and for prose: the length of a match, the winnowing window and, for Dolos,
#: how many files may have a match that counts.
GRIDS: dict[Tool, tuple[list[tuple], list[tuple]]] = {
    copydetect: ([(k, 1) for k in (6, 10, 15, 25, 40)], [(k, 1) for k in (15, 25, 40, 60)]),
    dolos: (
        [(23, 17, None), *product((8, 14, 23, 40), (1,), (None, 3))],
        [*product((12, 25), (1,), (None, 3))],
    ),
}


@functools.cache
def course(assignment: str) -> PlantedCourse:
    return PlantedCourse(scratch_folder(), assignment)


def quality(classes: list[Class], scores: list[Scores]) -> str:
    outcomes = [judge(*both) for both in zip(classes, scores, strict=True)]
    found = [copy for outcome in outcomes for copy in outcome.found]
    missed = Counter(kind for kind, is_above in found if not is_above)
    print("Not above every honest pair:", dict(missed))
    errors = sum(outcome.errors for outcome in outcomes)
    return f"{len(found) - missed.total()} of {len(found)} above, {errors} errors"


def ours(assignment: str, classes: list[Class]) -> Side:
    planted, scores = course(assignment), {}

    def compare() -> float:
        peaks = []
        for number, one in enumerate(classes):
            planted.enrol(one.students, one.earlier)
            peaks.append(run(planted.course.root, "latent", "similar", assignment))
            scores[number] = planted.scores()
        return max(peaks)

    def described(_: float) -> str:
        return quality(classes, list(scores.values()))

    return Side("latent similar", compare, described, units=len(classes), is_command=True)


def peer(tool: Tool, assignment: str, classes: list[Class]) -> Side:
    given = [piece for file in supplied(course(assignment).course, assignment) for piece in file]
    # Only the released notebook's cells have a place. The book's code may be ignored too.
    released = [piece for piece in given if piece.place not in ("", ELSEWHERE)]
    boilerplates = {"release": released, "release and book": list(dict.fromkeys(given))}

    @functools.cache
    def measured(code: bool, setting: tuple, ignored: str) -> list[Rows]:
        boilerplate = "\n".join(p.text for p in boilerplates[ignored] if p.is_code == code)
        return tool([_texts(one, code) for one in classes], boilerplate, code, setting)

    @functools.cache
    def part(code: bool, setting: tuple, ignored: str, measure: int) -> list[Scores]:
        found = measured(code, setting, ignored)
        return [_in_units_of_the_ordinary(rows, measure) for rows in found]

    def scores(code: tuple, prose: tuple, weight: float) -> list[Scores]:
        return [
            {pair: one.get(pair, 0) + weight * other.get(pair, 0) for pair in one | other}
            for one, other in zip(part(True, *code), part(False, *prose), strict=True)
        ]

    def errors(choice: tuple) -> int:
        return sum(judge(*both).errors for both in zip(classes, scores(*choice), strict=True))

    code = product(GRIDS[tool][0], boilerplates, range(3))
    prose = product(GRIDS[tool][1], ["release"], range(3))
    best = min(product(code, prose, PROSE_WEIGHTS), key=errors)
    print(f"The best settings of {tool.__name__}: {best}")

    def compare() -> list[Scores]:
        measured.cache_clear()
        part.cache_clear()
        return scores(*best)

    return Side(tool.__name__, compare, functools.partial(quality, classes), units=len(classes))


def _texts(planted: Class, code: bool) -> dict[str, str]:
    documents = planted.students | planted.earlier | {MODEL: planted.model}
    texts = {
        name: "\n\n".join(text for text in answers.values() if is_code(text) == code)
        for name, answers in documents.items()
    }
    return {name: text for name, text in texts.items() if text}


def _in_units_of_the_ordinary(rows: Rows, measure: int) -> Scores:
    """Divided by the median author's best score, so that code and prose can be added."""
    scores = {frozenset(row[:2]): row[2 + measure] for row in rows}
    best = {name: scores[pair] for pair in sorted(scores, key=scores.__getitem__) for name in pair}
    unit = statistics.median(best.values()) or max(best.values()) or 1
    return {pair: score / unit for pair, score in scores.items()}


def large_class(size: int) -> tuple[Side, None]:
    """Each answer is a disguise of one of the written ones, so that very much is shared."""
    rng, students = random.Random(0), {}
    pool = [answers for name, answers in written("alignment").items() if " " not in name]
    for number in range(size):
        drawn = {name: rng.choice(pool).get(name, text) for name, text in pool[0].items()}
        students[f"{number}"] = {
            name: (rewritten if is_code(text) else reworded)(text, rng)
            for name, text in drawn.items()
        }
    course("alignment").enrol(students, {})
    return command(course("alignment").course, "latent", "similar", "alignment"), None


def comparisons() -> list[Comparison]:
    def against(tool: Tool, assignment: str) -> tuple[Side, Side]:
        classes = [plant(assignment, seed) for seed in SEEDS]
        return ours(assignment, classes), peer(tool, assignment, classes)

    tools = [copydetect, dolos] if "DOLOS" in os.environ else [copydetect]
    return [
        *(
            Comparison(f"`{name}`, each of ten classes", functools.partial(against, tool, name))
            for name in ("alignment", "gmm")
            for tool in tools
        ),
        Comparison("250 students", lambda: large_class(250)),
        Comparison("1,000 students", lambda: large_class(1000), budget=30),
    ]
