"""Comparing one assignment's graded work with all that it may have been copied from."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.intake.template import load_templates
from autograder.records.gradebook import open_gradebook
from autograder.records.groups import handed_in_by, stored_groups
from autograder.reports.lateness import submitters_names
from autograder.reports.similar import reading
from autograder.reports.similar.documents import Role, hashes
from autograder.reports.similar.ranking import Index, Pair


@dataclass(frozen=True)
class Comparison:
    """The ranked pairs of one class."""

    index: Index
    pairs: list[Pair]
    #: A sentence for each thing that could not be compared.
    gaps: list[str]

    @property
    def summary(self) -> str:
        """What was compared, and the score that is ordinary in this class."""
        scores = defaultdict(list)
        for pair in self.pairs:
            scores[pair.student].append(pair.score)
            scores[pair.other].append(pair.score)
        # The closest match would mislead in a class where most have copied.
        second = [[*scores[d], 0, 0][1] for d in self.index.documents if d.role is Role.STUDENT]
        earlier = sum(document.role is Role.EARLIER for document in self.index.documents)
        return (
            f"Compared {len(second)} submissions with each other, with the model answers, with "
            f"the library and with {earlier or 'none'} from earlier terms. The median student's "
            f"second-closest match scores {statistics.median(second):.0f}."
        )


def compare_class(course: Course, assignment: str) -> Comparison:
    """Nothing is run, and nothing in the course is changed."""
    submitters = course.submitters(assignment)
    graded = [student for student in submitters if course.autograded(assignment, student).is_dir()]
    cure = f"Run `latent grade {assignment}` first."
    if not graded:
        raise CourseError(f"No work for {assignment} has been graded. {cure}")
    with open_gradebook(course) as gradebook:
        templates = load_templates(course, gradebook, assignment)
        groups = stored_groups(gradebook, assignment)

    documents = [reading.student_work(course, assignment, templates, s) for s in submitters]
    empty = [document.id for document in documents if not document.pieces]
    if len(empty) == len(documents):
        raise CourseError(f"No graded work for {assignment} has an answer in it. {cure}")
    gaps = [f"Blank, unreadable or not graded yet: {', '.join(empty)}."] * bool(empty)
    documents = [document for document in documents if document.pieces]
    for folder in course.earlier:
        if work := reading.earlier_work(folder, assignment, templates):
            documents += work
        else:
            gaps.append(f"The earlier term in {folder} is gone, or has no work for {assignment}.")
    documents += [reading.model_answers(templates), reading.library_source()]

    supplied = set().union(*map(hashes, reading.supplied(course, assignment)))
    index = Index(documents, supplied, secret=hashes(reading.rubrics(templates)))
    teams = handed_in_by(groups, submitters_names(course, assignment)).values()
    partners = {pair for team in teams for pair in permutations(team, 2)}
    pairs = [
        pair
        for pair in index.pairs()
        if pair.other.role is not Role.STUDENT or (pair.student.id, pair.other.id) not in partners
    ]
    return Comparison(index, pairs, gaps)
