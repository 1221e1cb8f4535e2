"""Three-way merges of text, notebooks and the table of contents."""

import copy
import json
import shutil
import subprocess

import nbformat
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.course.merging.contents import merge_contents
from autograder.course.merging.notebooks import merge_notebooks
from autograder.course.merging.text import merge_ignored, merge_text

EDITS = st.lists(
    st.sampled_from(["keep"] * 4 + ["change", "delete", "add"]), min_size=8, max_size=8
)


def edited(items, edits, change, create):
    result = []
    for place, (item, edit) in enumerate(zip(items, edits, strict=True)):
        result += {"keep": [item], "change": [change(item)], "delete": []}.get(edit, [item])
        result += [create(place)] * (edit == "add")
    return result


@pytest.mark.skipif(not shutil.which("git"), reason="compares with git")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(EDITS, EDITS)
def test_text_merges_as_git_does_and_loses_no_line_of_yours(
    tmp_path_factory, your_edits, new_edits
):
    lines = [f"line {number}\n" for number in range(8)]
    yours = edited(lines, your_edits, lambda line: f"your {line}", lambda n: f"your new {n}\n")
    new = edited(lines, new_edits, lambda line: f"our {line}", lambda n: f"our new {n}\n")
    sides = {"yours": [*yours, "end\n"], "base": [*lines, "end\n"], "new": [*new, "end\n"]}
    folder = tmp_path_factory.mktemp("merge")
    for name, side in sides.items():
        (folder / name).write_text("".join(side))
    git = subprocess.run(["git", "merge-file", "-p", *sides], cwd=folder, capture_output=True)

    base, own, latest = ((folder / name).read_bytes() for name in ("base", "yours", "new"))
    content, conflict = merge_text(base, own, latest)
    assert (conflict is None) == (git.returncode == 0)
    assert conflict or content == git.stdout
    assert all(line.encode() in content for line in yours if "your" in line)
    assert all(line.encode() in (conflict or content) for line in new if "our" in line)
    assert merge_text(base, content, latest).content == content


def test_a_conflict_keeps_your_side_and_the_other_changes():
    merged = merge_text(b"a\nb\nc\nd", b"mine\nb\nc\nd", b"ours\nb\nc\nd\ne")
    assert merged.content == b"mine\nb\nc\nd\ne"
    assert merged.conflict == b"<<<<<<< yours\nmine\n=======\nours\n>>>>>>> new\nb\nc\nd\ne\n"


def test_a_gitignore_gets_new_lines_and_not_those_you_deleted():
    assert merge_ignored(b"a\nb\n", b"a\nmine", b"a\nb\nc\n") == (b"a\nmine\nc\n", None)


def cell(name, text=None, **more):
    source = (text or f"{name} = 'a line about {name}'\nprint({name})").splitlines(True)
    fields = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    return fields | {"id": name, "source": source} | more


def merge_cells(*sides):
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}}
    content, conflict = merge_notebooks(
        *(json.dumps(notebook | {"cells": s}).encode() for s in sides)
    )
    nbformat.validate(json.loads(content))
    return json.loads(content)["cells"], conflict


def rewritten(by):
    return lambda old: old | {"source": [f"{by} rewrote {old['id']}"]}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(EDITS, EDITS)
def test_changes_to_different_cells_never_conflict(your_edits, new_edits):
    new_edits = [
        new if "keep" in (own, new) or "add" in (own, new) else "keep"
        for own, new in zip(your_edits, new_edits, strict=True)
    ]
    base = [cell(f"cell{number}") for number in range(8)]
    yours = edited(base, your_edits, rewritten("you"), lambda n: cell(f"yours{n}", f"y{n}"))
    new = edited(base, new_edits, rewritten("we"), lambda n: cell(f"ours{n}", f"o{n}"))
    cells, conflict = merge_cells(base, yours, new)
    assert conflict is None
    expected = [c for c in base if c in yours and c in new]
    expected += [c for c in yours + new if c not in base]
    assert sorted(cells, key=lambda c: c["id"]) == sorted(expected, key=lambda c: c["id"])
    order = [c["id"] for c in cells]
    for side in ([c["id"] for c in yours], [c["id"] for c in new]):
        assert [name for name in order if name in side] == [name for name in side if name in order]
    assert merge_cells(base, cells, new) == (cells, None)


def test_cells_are_known_without_their_ids():
    base = [cell("a", "one two three\nfour five\nsix seven"), cell("b")]
    yours = [cell("x", "ONE two three\nfour five\nsix seven"), base[1] | {"id": "y"}]
    new = [cell("b", "changed"), cell("p", "one two three\nfour five\nsix SEVEN")]
    cells, conflict = merge_cells(base, yours, new)
    assert conflict is None
    assert ["".join(c["source"]) for c in cells] == [
        "changed",
        "ONE two three\nfour five\nsix SEVEN",
    ]


def test_your_order_stands_and_a_new_cell_follows_its_neighbour():
    a, b, c, d = map(cell, "abcd")
    assert merge_cells([a, b, c], [c, a, b], [a, d, b, c]) == ([c, a, d, b], None)


def test_your_points_survive_a_new_test_and_clash_with_new_points():
    base = cell("t", metadata={"nbgrader": {"grade_id": "t", "points": 5}})
    yours, new = copy.deepcopy(base), copy.deepcopy(base) | {"source": ["better"], "id": "other"}
    yours["metadata"]["nbgrader"]["points"] = 9
    assert merge_cells([base], [yours], [new]) == ([new | {"metadata": yours["metadata"]}], None)
    new["metadata"]["nbgrader"]["points"] = 7
    cells, conflict = merge_cells([base], [yours], [new])
    assert cells[0]["metadata"] == yours["metadata"]
    assert b"nbgrader points\n<<<<<<< yours\n9\n=======\n7\n" in conflict


@pytest.mark.parametrize("new", [[], [cell("a", "ours")]])
def test_a_cell_that_both_changed_stays_yours(new):
    cells, conflict = merge_cells([cell("a")], [cell("a", "mine")], new)
    assert cells == [cell("a", "mine")]
    assert conflict.startswith(b"Cell 1 (a)")


def test_outputs_are_new_unless_you_changed_the_code():
    def ran(name, text):
        return cell(name, outputs=[{"output_type": "stream", "name": "stdout", "text": text}])

    assert merge_cells([cell("a")], [ran("a", "old")], [ran("a", "new")])[0] == [ran("a", "new")]
    yours = [cell("seed"), ran("a", "mine")]
    assert merge_cells([cell("a")], yours, [ran("a", "new")])[0] == yours


def table(**parts):
    lines = ["format: jb-book", "root: book/index", "parts:"]
    for caption, pages in parts.items():
        lines += [f"  - caption: {caption}", "    chapters:"]
        lines += [f"      - file: book/{page}" for page in pages.split()]
    return "\n".join([*lines, ""]).encode()


BASE = table(A="a/1 a/2", B="b/1 c/1")


@pytest.mark.parametrize(
    ("yours", "new", "expected"),
    [
        # Beside a page that was taken out; at the head of a part; in a part of its own.
        ({"A": "a/1", "B": "b/1"}, {"A": "a/1 a/2 a/3", "B": "b/0 b/1 c/1", "D": "d/1 d/2"},
         {"A": "a/1 a/3", "B": "b/0 b/1", "D": "d/1 d/2"}),
        # Its part or its folder was taken out.
        ({"B": "b/1"}, {"A": "a/1 a/2 a/3", "B": "b/1 c/1 c/2"}, {"B": "b/1"}),
        # We moved a page that was taken out, and withdrew another.
        ({"A": "a/1", "B": "b/1 c/1"}, {"A": "a/1", "B": "a/2 c/1"}, {"A": "a/1", "B": "c/1"}),
        # Your captions, order and pages.
        ({"W": "b/1 own a/1"}, {"A": "a/1 a/3 a/2", "B": "b/1 c/1"}, {"W": "b/1 own a/1 a/3"}),
    ],
)  # fmt: skip
def test_the_contents_honour_what_was_taken_out(yours, new, expected):
    assert merge_contents(BASE, table(**yours), table(**new)) == (table(**expected), None)


def test_a_page_that_is_commented_out_can_be_put_back():
    yours = BASE.replace(b"      - file: book/a/2", b"#      - file: book/a/2")
    new = table(A="a/1 a/2 a/3", B="b/1 c/1")
    content = merge_contents(BASE, yours, new).content
    assert yaml.safe_load(content.replace(b"#", b"")) == yaml.safe_load(new)
