"""Find each student's row in a gradebook, and say so where that would take a guess."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from autograder.intake.names import as_resaved, words
from autograder.lms.layouts import Layout, Person

ONLY_THE_NAME = "only the name fits (if that is the student, export with --trust-names)"

#: The rows that fit a student, by the kind of id that fits.
_Hits = dict[str, list[Person]]


@dataclass(frozen=True)
class Match:
    """The rows that a student may be, or a group's rows. With a `doubt`, none may be written."""

    people: list[Person]
    #: The kind of id that fits, or "name", or "group" for work under a group's name, or
    #: "table" for work that one member handed in for a group of the instructor's table.
    kind: str = ""
    doubt: str = ""
    #: The members of its group who have no row.
    missing: tuple[str, ...] = ()


def match_students(
    names: dict[str, str], layout: Layout, trust_names: bool = False
) -> dict[str, Match]:
    """Match the students, given with the names that their LMS gave, by an id in the gradebook.

    Two people can have one name, so a name alone is a doubt unless the instructor trusts it.
    """
    index: dict[tuple[str, str], list[Person]] = defaultdict(list)
    resaved: dict[tuple[str, str], list[Person]] = defaultdict(list)
    for person in layout.people:
        for kind, value in person.ids.items():
            index[kind, value].append(person)
            resaved[kind, as_resaved(value)].append(person)
    kinds = list(dict.fromkeys(kind for kind, _ in index))
    for person in layout.people:
        index["name", " ".join(sorted(words(person.name)))].append(person)
        index["group", "".join(words(person.group))].append(person)

    hits: dict[str, _Hits] = {}
    for student, name in names.items():
        found = {k: index[k, student] or resaved[k, as_resaved(student)] for k in kinds}
        # Where ids can be compared and differ, an equal name is somebody else. So a name counts
        # only as a folder's name, or in a file that lacks the downloads' ids.
        lacks_ids = layout.system in ("Moodle export", "Brightspace") and name
        if lacks_ids:
            found = {k: [p for p in found[k] if _is_called(p, name)] for k in kinds}
        key = " ".join(sorted(words(name if lacks_ids else student)))
        if words(name) and (members := index["group", "".join(words(name))]):
            found = {"group": members}  # The id is the group's, whoever else has that number.
        elif key and not any(found.values()):
            found = {"name": index["name", key]}
        hits[student] = {kind: people for kind, people in found.items() if people}

    use = Counter(kind for found in hits.values() for kind in found)
    matches = {s: _choose(hits[s], use, s, names[s], layout.system) for s in names}
    return {
        student: replace(match, doubt=ONLY_THE_NAME)
        if match.kind == "name" and not trust_names
        else match
        for student, match in doubt_shared_rows(matches).items()
    }


def doubt_shared_rows(matches: dict[str, Match]) -> dict[str, Match]:
    """The matches, with a doubt in each that has a row in common with another."""
    matches, claims = dict(matches), defaultdict(list)
    for student, match in matches.items():
        for person in () if match.doubt else match.people:
            claims[person.row].append(student)
    for rivals in claims.values():
        for student in rivals if len(rivals) > 1 else ():
            doubt = f"{' and '.join(rivals)} fit the same row"
            matches[student] = Match(matches[student].people, doubt=doubt)
    return matches


def _choose(found: _Hits, use: Counter[str], student: str, name: str, system: str) -> Match:
    """One person's id may be another's student number, so go by the kind that the class uses."""
    if not found:
        return Match([])
    if members := found.get("group"):
        is_one = len({member.group for member in members}) == 1
        return Match(members, "group", "" if is_one else "fits several groups")
    most = max(use[kind] for kind in found)
    kinds = [kind for kind in found if use[kind] == most]
    people = list({person.row: person for kind in kinds for person in found[kind]}.values())
    if len(people) > 1:
        people = [person for person in people if _is_called(person, name)] or people
    if len(people) > 1:
        return Match(people, doubt="fits several rows")
    is_proof = "own" in kinds and _is_own_id(student, name, people[0], system)
    if name and not (is_proof or _is_called(people[0], name)):
        return Match(people, doubt="the id fits, but the name does not")
    if not name and student.isdecimal() and most < max(use.values()):
        return Match(people, doubt="the number fits, but not as the kind of id that the class uses")
    return Match(people, kinds[0])


def _is_own_id(student: str, name: str, person: Person, system: str) -> bool:
    """Whether the id stands for a user of this LMS. A number may come from another's download."""
    listed = {word for word in words(person.name) if len(word) > 1}
    may_be_them = len(listed) < 2 or not listed.isdisjoint(words(name))
    if system == "Canvas":  # It gives a group's work the group's name, and a member's id.
        return may_be_them or (name == name.lower() and " " not in name)
    return system == "Blackboard" and (may_be_them or not student.isdecimal())


def _is_called(person: Person, name: str) -> bool:
    """Whether `name` is the person's, in any order, with more or fewer of its words, or run on."""
    listed, given = words(person.name), words(name)
    shorter, longer = sorted((set(listed), set(given)), key=len)
    turns = ["".join(listed[start:] + listed[:start]) for start in range(len(listed))]
    aliases = ["".join(words(f"{group} {person.alias}")) for group in ("", person.group)]
    return bool(given) and (
        "".join(given) in (*turns, *aliases)
        or (shorter <= longer and sum(len(word) > 1 for word in shorter) > 1)
        or sorted(listed) == sorted(given)
    )
