"""Opening one submission: its notebooks, its other files, and what may be missing from it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.intake.answers import writings
from autograder.intake.archives import unpack
from autograder.intake.attachments import NBGRADER_FILES, find_attachments, text_of
from autograder.intake.attempts import COMMENTED
from autograder.intake.collect import Receipt
from autograder.intake.entries import is_archive, list_folder
from autograder.intake.finding import Candidate, find_notebooks
from autograder.intake.matching import defines, is_answered
from autograder.intake.rebuild import Rebuilt, rebuild
from autograder.intake.template import Slot, Template
from autograder.notebooks.code import parse


@dataclass
class Submission:
    """One student's unpacked files."""

    #: By the template's name.
    notebooks: dict[str, Candidate]
    #: Every other file of theirs, as `find_attachments` gives them.
    attachments: dict[str, bytes]
    #: A sentence for each file that could not be read.
    faults: list[str]
    #: What a person should look at.
    doubts: list[str]
    #: Why nothing can be graded, if so.
    problem: str = ""

    def rebuilt(self, template: Template) -> Rebuilt:
        """The student's notebook for `template`, in the course's order."""
        theirs = self.notebooks[template.name]
        rebuilt = rebuild(template, theirs.cells, theirs.matches)
        others = [other for other in self.notebooks.values() if other is not theirs]
        rebuilt.siblings = [rebuild(other.template, other.cells, other.matches) for other in others]
        typed = [doubt for doubt in self.doubts if doubt.startswith(COMMENTED)]
        rebuilt.other_places = [*self.attachments, *self.faults, *typed]
        if theirs.path.name != (filename := f"{template.name}.ipynb"):
            rebuilt.repairs.insert(0, f"{theirs.path.name} was recognised as {filename}.")
        if template.has_points and not (theirs.has_work or self.attachments):
            rebuilt.doubts.insert(
                0, f"No answer cell of {theirs.path.name} is filled in. Is it the right file?"
            )
        return rebuilt

    def may_hold(self, template: Template) -> bool:
        """Whether the answers to a notebook that is missing may be among the other files."""
        others = self.notebooks.values()
        has_added = any(c not in t.matches and not c.is_ours for t in others for c in t.cells)
        return bool(self.attachments or self.faults or has_added)

    def misplaced_code(self, rebuilt: Rebuilt) -> dict[str, str]:
        """The tests of blank answers that may be elsewhere, by grade id, each with that place."""
        slots = rebuilt.template.slots
        coded = [s for s in slots if s.is_answer and s.is_code and not s.is_marked_by_hand]
        blank = [slot for slot in coded if not _has_code(rebuilt, slot)]
        places: dict[str, str] = {}
        place, is_new_question = "", True
        for slot in slots:
            if slot in coded:
                place = "" if is_new_question else place
                if slot in blank:
                    place = place or self._place_of(slot, rebuilt, all_blank=blank == coded)
                is_new_question = False
            elif slot.is_test:
                is_new_question = True
                places |= {slot.grade_id: place} if place else {}
        return places

    def _place_of(self, slot: Slot, rebuilt: Rebuilt, all_blank: bool) -> str:
        names = "|".join(map(re.escape, slot.names)) or r"\w+"
        definition = re.compile(rf"\b(def|class)\s+({names})\b|\b({names})\s*=")
        texts = {name: text_of(name, content) for name, content in self.attachments.items()}
        texts["a text cell or a comment"] = "\n".join(w.cell.source for w in writings(rebuilt))
        for name, theirs in self.notebooks.items():
            if name != rebuilt.template.name:
                texts[theirs.path.name] = "\n".join(c.source for c in theirs.cells if not c.is_ours)
        for name, text in texts.items():
            # A PDF beside code that was written in the notebook holds the written answers.
            may_be_printout = all_blank and (text is None or name.lower().endswith(".ipynb.txt"))
            if name.lower().endswith(".py.txt") or may_be_printout or definition.search(text or ""):
                return name.removesuffix(".txt") if name.count(".") > 1 else name
        return "a file that could not be read" if self.faults else ""


def open_submission(
    submitted: Path,
    folder: Path,
    receipt: Receipt,
    templates: Sequence[Template],
    handout: Collection[str],
) -> Submission:
    """Unpack `submitted` into `folder`, but for the files named in `handout`, which are ours."""
    bulky = [n for n in handout if n.startswith(("data/", "selfcheck/")) or is_archive(n)]
    left_out = unpack(submitted, folder, skip=bulky)
    search = find_notebooks(folder, templates, receipt.order)
    graded = list(search.notebooks.values())
    attachments = find_attachments(folder, graded, templates[0].releases)
    faults = [*filter(None, [receipt.problem]), *search.unreadable, *left_out]
    work = Submission(search.notebooks, attachments, faults, list(receipt.notes))
    if any(theirs.template.has_points for theirs in graded):
        work.doubts += search.doubts + faults
    else:
        work.problem = " ".join(faults) or _no_notebook(folder, submitted.name, search.foreign)
    # A handout that the student wrote in is attached by now, and their code runs with ours.
    for entry in list_folder(folder):
        if f"/{entry.path}".endswith(tuple(f"/{name}" for name in handout)):
            (folder / entry.path).unlink()
    return work


def origin_doubts(theirs: Candidate, rebuilt: Rebuilt) -> list[str]:
    """Signs that a notebook which lost points was not written for this release."""
    name = theirs.path.name
    if theirs.likeness < 0:
        return [f"Most of the course's cells differ in {name}. Is it for another assignment?"]
    if missing := ", ".join(slot.grade_id for slot in rebuilt.missing if slot.is_answer):
        return [f"{name} has no cell for {missing}. Is it from an older release?"]
    return []


def _has_code(rebuilt: Rebuilt, slot: Slot) -> bool:
    """Whether there is an attempt at `slot`. A comment such as "see mine.py" is none."""
    stub = {statement.text for statement in parse(slot.released).statements}
    for cell, its_slot in rebuilt.handed_in:
        code = parse(cell.source)
        is_attempt = code.syntax_error or {statement.text for statement in code.statements} - stub
        is_for_it = (
            is_answered(cell, slot) if its_slot is slot else cell.is_code and defines(cell, slot)
        )
        if is_attempt and is_for_it and not cell.is_ours:
            return True
    return False


def _no_notebook(folder: Path, assignment: str, foreign: list[str]) -> str:
    if foreign:
        return (
            f"{', '.join(foreign[:5])} has none of the graded cells of {assignment}, and defines "
            "none of its functions. Is it for another assignment?"
        )
    names = sorted(entry.path.name for entry in list_folder(folder))
    held = ", ".join([name for name in names if name not in NBGRADER_FILES][:5]) or "nothing"
    return f"No notebook of the assignment {assignment} was found. The submission holds: {held}."
