"""Giving the work of each group in the instructor's table to the rows of all its members."""

from autograder.intake.names import Roster
from autograder.lms.layouts import Layout
from autograder.lms.matching import Match, doubt_shared_rows, match_students
from autograder.records.groups import Groups, group_doubts, handed_in_by


def match_with_groups(
    names: dict[str, str], layout: Layout, trust_names: bool, groups: Groups
) -> dict[str, Match]:
    """As `match_students`. The table may name a member by any id in the gradebook file."""
    matches = match_students(names, layout, trust_names)
    listed = {member: name for members in groups.values() for member, name in members.items()}
    rows, roster = match_students(listed, layout, trust_names), Roster(names)
    work = handed_in_by(groups, names)
    named = {student for group in groups for student in roster.called(group)}
    for group, members in groups.items():
        people = {person for member in members for person in rows[member].people}
        work[group] |= {s for s in set(names) - named if people.intersection(matches[s].people)}

    doubts, shared = group_doubts(groups, work), {}
    for group, members in groups.items():
        theirs = {member: rows[member] for member in members}
        found = list(dict.fromkeys(person for m in theirs.values() for person in m.people))
        missing = [member for member, match in theirs.items() if not match.people]
        unclear = [f"for {member}, {m.doubt}" for member, m in theirs.items() if m.doubt]
        for student in work[group]:
            own = Match([]) if student in named else matches[student]
            if not set(own.people) <= set(found):
                unclear.append(f"the work's own row is not among those of the group {group}")
            doubt = doubts.get(student) or own.doubt or "; ".join(unclear)
            kind = "group" if student in named or own.kind == "group" else "table"
            shared[student] = Match(found, kind, doubt, tuple(missing))
    return doubt_shared_rows(matches | shared)
