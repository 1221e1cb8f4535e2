"""The instructor's table of groups, and which submission is which group's."""

from collections import defaultdict
from collections.abc import Mapping

from nbgrader.api import Gradebook

from autograder.intake.names import Roster
from autograder.records.tables import Member, transaction

#: By the group's name: its members as the table has them, each with their name if it gives one.
Groups = Mapping[str, Mapping[str, str]]


def stored_groups(gradebook: Gradebook, assignment: str) -> Groups:
    """Empty for an assignment that has no table."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for member in gradebook.db.query(Member).filter_by(assignment=assignment):
        groups[member.team][member.student] = member.name
    return dict(groups)


def store_groups(gradebook: Gradebook, assignment: str, groups: Groups) -> None:
    """Replace the assignment's groups."""
    with transaction(gradebook):
        gradebook.db.query(Member).filter_by(assignment=assignment).delete()
        gradebook.db.add_all(
            Member(assignment=assignment, team=group, student=student, name=name)
            for group, members in groups.items()
            for student, name in members.items()
        )


def handed_in_by(groups: Groups, names: Mapping[str, str]) -> dict[str, set[str]]:
    """Each group's submissions: those under its own name, or under a member's id or name."""
    roster = Roster(names)
    return {
        group: set(roster.called(group)).union(*(roster.find(*m) for m in members.items()))
        for group, members in groups.items()
    }


def group_doubts(groups: Groups, work: Mapping[str, set[str]]) -> dict[str, str]:
    """By submission, why it cannot be taken for its group's. `work` has each group's."""
    homes = defaultdict(list)
    for group, members in groups.items():
        for member in {*map(str.casefold, members), *map(str.casefold, work[group])}:
            homes[member].append(group)
    doubts: dict[str, str] = {}
    for group, students in work.items():
        if len(students) > 1:
            doubt = f"{' and '.join(sorted(students))} each handed in for the group {group}"
            doubts |= dict.fromkeys(students, doubt)
    for member, several in homes.items():
        for group in several if len(several) > 1 else ():
            doubt = f"{member} is in the groups {' and '.join(several)}"
            doubts |= dict.fromkeys(work[group], doubt)
    return doubts
