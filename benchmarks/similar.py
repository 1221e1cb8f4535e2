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
from collections.abc import Callable
from itertools import combinations, product

from copydetect import CodeFingerprint, compare_files

from autograder.reports.similar.reading import supplied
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
const [texts, given, options] = JSON.parse(readFileSync(0));
const files = Object.entries(texts).map(([name, text]) => new File(name, text));
const report = await new Dolos(options).analyze(files, "class", new File("given", given));
console.log(JSON.stringify(report.allPairs().map(p =>
    [p.leftFile.path, p.rightFile.path, p.similarity, p.overlap, p.longest])));
"""

Scores = dict[frozenset[str], float]
#: (the texts by author, what all were given, whether it is code, a setting) -> rows of two
#: authors and each of the tool's three measures.
Tool = Callable[[dict[str, str], str, bool, tuple], list[list]]


def copydetect(texts: dict[str, str], given: str, code: bool, setting: tuple) -> list[list]:
    boilerplate = _boilerplate(given, code, *setting)
    prints = {name: _print(text, code, *setting, boilerplate) for name, text in texts.items()}
    rows = []
    for one, other in combinations(prints, 2):
        overlap, shares, _ = compare_files(prints[one], prints[other])
        rows.append([one, other, max(shares), overlap, min(shares)])
    return rows


def _print(text: str, code: bool, length: int, boilerplate: list | None = None) -> CodeFingerprint:
    return CodeFingerprint("a.py", length, 1, boilerplate, code, "python", io.StringIO(text))


@functools.cache
def _boilerplate(text: str, code: bool, length: int) -> list[int]:
    return list(_print(text, code, length).hashes)


def dolos(texts: dict[str, str], given: str, code: bool, setting: tuple) -> list[list]:
    names = "language", "kgramLength", "kgramsInWindow", "maxFingerprintCount"
    options = dict(zip(names, ("python" if code else "char", *setting), strict=True))
    node = ["node", "--input-type=module", "-e", DOLOS_SCRIPT]
    request = json.dumps([texts, given, options]).encode()
    return json.loads(subprocess.check_output(node, input=request, cwd=os.environ["DOLOS"]))


#: The settings for code, and for prose.
GRIDS: dict[Tool, tuple[list[tuple], list[tuple]]] = {
    copydetect: ([(k,) for k in (10, 15, 25, 40, 60)], [(k,) for k in (10, 15, 25, 40)]),
    dolos: (
        [(23, 17, None), *product((8, 14, 23, 40), (1,), (None, 4))],
        [*product((12, 25), (1,), (None, 4))],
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
    # No planted answer quotes the book's prose, which would only slow the peers.
    given = [piece for piece in given if piece.is_code or piece.place]

    @functools.cache
    def measured(code: bool, setting: tuple) -> list[list[list]]:
        boilerplate = "\n".join(piece.text for piece in given if piece.is_code == code)
        return [tool(_texts(one, code), boilerplate, code, setting) for one in classes]

    @functools.cache
    def part(code: bool, setting: tuple, measure: int) -> list[Scores]:
        return [_in_units_of_the_ordinary(rows, measure) for rows in measured(code, setting)]

    def scores(code: tuple, prose: tuple, weight: float) -> list[Scores]:
        return [
            {pair: one.get(pair, 0) + weight * other.get(pair, 0) for pair in one | other}
            for one, other in zip(part(True, *code), part(False, *prose), strict=True)
        ]

    def errors(choice: tuple) -> int:
        return sum(judge(*both).errors for both in zip(classes, scores(*choice), strict=True))

    code, prose = (list(product(grid, range(3))) for grid in GRIDS[tool])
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


def _in_units_of_the_ordinary(rows: list[list], measure: int) -> Scores:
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
