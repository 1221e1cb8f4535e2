"""Extensions. Each is kept under the name that was typed, since the work may not be in yet."""

from collections.abc import Iterable, Mapping

from nbgrader.api import Gradebook

from autograder.intake.names import Roster
from autograder.records.groups import handed_in_by, stored_groups
from autograder.records.tables import Extension, WorksheetTime, transaction


def store_extensions(gradebook: Gradebook, extensions: Iterable[Extension]) -> None:
    """Each replaces the one under the same name. One that grants nothing only removes that."""
    with transaction(gradebook):
        for new in extensions:
            for old in gradebook.db.query(Extension).filter_by(assignment=new.assignment).all():
                if old.student.casefold() == new.student.casefold():
                    gradebook.db.delete(old)
            gradebook.db.flush()
            if new.until or new.extra:
                gradebook.db.add(new)


def fit_extensions(
    gradebook: Gradebook, assignment: str, names: Mapping[str, str]
) -> dict[Extension, list[str]]:
    """Each extension with the submissions that it may be for. A member's is for their group's."""
    extensions = gradebook.db.query(Extension).filter_by(assignment=assignment).all()
    groups = stored_groups(gradebook, assignment)
    work, roster = handed_in_by(groups, names), Roster(names)
    members = {group: Roster({group: "", **people}) for group, people in groups.items()}
    rows = gradebook.db.query(WorksheetTime).filter_by(assignment=assignment)
    authors = {row.student: Roster(row.people) for row in rows if row.student in names}

    def submissions(student: str, name: str) -> list[str]:
        theirs = (s for group in groups if members[group].find(student, name) for s in work[group])
        in_worksheet = (s for s in authors if authors[s].find(student, name))
        return sorted({*roster.find(student, name), *in_worksheet} or set(theirs))

    return {extension: submissions(extension.student, extension.name) for extension in extensions}


def describe(extension: Extension) -> str:
    """Whose it is, and what it grants."""
    who = f"{extension.student} ({extension.name})" if extension.name else extension.student
    hours = extension.extra.total_seconds() / 3600
    more = f"{hours:g} h more" if hours % 24 else f"{hours / 24:g} day{'s' * (hours != 24)} more"
    return f"{who}: {f'until {extension.until}' if extension.until else more}"
