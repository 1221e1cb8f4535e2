"""Merging `_toc.yml` by pages, so that a page which the instructor took out stays out."""

import io
from collections.abc import Iterator
from posixpath import dirname
from typing import Any

from ruamel.yaml import YAML

from autograder.course.contents import LISTS
from autograder.course.merging.text import Merged

Entry = dict[str, Any]


def merge_contents(base: bytes, yours: bytes, new: bytes) -> Merged:
    """Add our new pages to your table and drop those we withdrew. Order and remarks stay yours.

    A new page goes beside its nearest neighbour. It is left out if you took out all the other pages
    of its part, or of its folder.
    """
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.indent(mapping=2, sequence=4, offset=2)
    given, table, latest = (yaml.load(side) for side in (base, yours, new))
    before = _pages(table)
    _add(latest, table, known=_pages(given) | before)
    closed = {dirname(page) for page in _pages(given)} - {dirname(page) for page in before}
    unwanted = {page for page in _pages(table) - before if dirname(page) in closed - {"book"}}
    withdrawn = _pages(given) - _pages(latest)
    for entries, entry in list(_walk(table)):
        if _page(entry) in withdrawn | unwanted:
            place = entries.index(entry)
            entries[place : place + 1] = [child for own in _lists(entry) for child in own]
    if _pages(table) == before:
        return Merged(yours)
    content = io.BytesIO()
    yaml.dump(table, content)
    return Merged(content.getvalue())


def _add(parent: Entry, table: Entry, known: set[str]) -> None:
    """Put the new entries below `parent` into `table`."""
    for siblings in _lists(parent):
        for place, entry in enumerate(siblings):
            if _pages(entry) & known:
                _add(entry, table, known)
                continue
            neighbours = [(other, 1) for other in reversed(siblings[:place])]
            neighbours += [(other, 0) for other in siblings[place + 1 :]]
            for neighbour, shift in neighbours:
                if found := _find(neighbour, table):
                    found[0].insert(found[0].index(found[1]) + shift, entry)
                    break
            else:
                is_new_list = not any(_pages(other) & known for other in siblings)
                if is_new_list and (found := _find(parent, table)):
                    key = next(key for key in LISTS if parent.get(key) is siblings)
                    found[1][key] = [*(found[1].get(key) or []), entry]


def _find(wanted: Entry, table: Entry) -> tuple[list[Entry], Entry] | None:
    """The same page in `table`, or a part that shares pages with the wanted part, and its list."""
    for entries, entry in _walk(table):
        if _page(entry) == _page(wanted) and _pages(entry) & _pages(wanted):
            return entries, entry
    return None


def _lists(entry: Entry) -> list[list[Entry]]:
    return [entry[key] for key in LISTS if entry.get(key)]


def _walk(parent: Entry) -> Iterator[tuple[list[Entry], Entry]]:
    """Each entry below `parent` with the list that holds it, children before their parents."""
    for entries in _lists(parent):
        for entry in entries:
            yield from _walk(entry)
            yield entries, entry


def _page(entry: Entry) -> str:
    return str(entry.get("file", "")).removesuffix(".md").removesuffix(".ipynb")


def _pages(entry: Entry) -> set[str]:
    return {_page(entry), *(_page(child) for _, child in _walk(entry))} - {""}
