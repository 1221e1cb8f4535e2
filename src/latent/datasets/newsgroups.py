"""20 Newsgroups, from its archive, from a folder of posts, or with one post on each line."""

import gzip
import os
import re
import tarfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from latent.datasets.downloads import fetch
from latent.datasets.text_files import open_text

ARCHIVE = "20news-19997.tar.gz"
#: A guard against files that are not posts. The longest post of the corpus has 161 kB.
MAX_POST_BYTES = 10_000_000

_EMPTY_LINE = re.compile(r"\n[ \t]*\n")
_SUBJECT = re.compile(r"^subject:(.*(?:\n[ \t].*)*)", re.IGNORECASE | re.MULTILINE)
_OPENING_TAG = re.compile(r"""<doc\s+id\s*=\s*["']([^"']*)["'](?:"[^"]*"|'[^']*'|[^>"'])*>""", re.I)
# Three patterns, because `re` finds a fixed beginning much faster than a choice of beginnings.
_GROUPS = r"\s*[^\s,]+(?:,\s*[\w+-]+\.[^\s,]+)*"
_LABEL_HEADERS = (
    re.compile(f"Newsgroups:{_GROUPS}"),
    re.compile(f"Followup-To:{_GROUPS}"),
    re.compile(r"Xref:\s*\S+(?:\s+[^\s:]+:\d+)*"),
)


class Post(NamedTuple):
    """One post. Its `id` is `<category>/<number>`, because numbers repeat across categories."""

    id: str
    category: str
    text: str


def load_newsgroups(*, keep_headers: bool = False) -> pd.DataFrame:
    """Return all 19,997 posts as `read_posts` does, downloading the archive (17 MB) once.

    Ken Lang collected them. They are licensed under CC BY 4.0 (doi:10.24432/C5C323).
    """
    return read_posts(fetch(ARCHIVE), keep_headers=keep_headers)


def read_posts(path: str | Path, *, keep_headers: bool = False) -> pd.DataFrame:
    """Return a table with the columns `id`, `category` and `text`, in order of `id`.

    `path` is a tar archive or a folder that holds the files `<category>/<number>`, or a text file,
    gzipped or not, whose lines are `<doc id="…/<category>/<number>" …>text</doc>`.

    Some headers name the category, so `text` is only the subject and the body, unless
    `keep_headers` is set. A post on one line no longer shows where its headers end: it loses
    just `Newsgroups:`, `Followup-To:` and `Xref:`.

    A post is read as UTF-8 if it is valid as such, and otherwise as Latin-1, like the corpus.
    """
    posts = pd.DataFrame(sorted(iter_posts(path, keep_headers=keep_headers)), columns=Post._fields)
    if posts.empty:
        raise ValueError(f"{path} holds no posts. Expected the files <category>/<number>.")
    if not (repeated := posts["id"][posts["id"].duplicated()]).empty:
        raise ValueError(f"{path} holds the post {repeated.iloc[0]} twice. Remove one copy.")
    return posts


def iter_posts(path: str | Path, *, keep_headers: bool = False) -> Iterator[Post]:
    """Yield the posts of `read_posts` one at a time, in the order in which they are stored."""
    path = Path(path).expanduser()
    try:
        if path.is_dir():
            yield from _folder_posts(path, keep_headers)
        elif tarfile.is_tarfile(path):
            yield from _archive_posts(path, keep_headers)
        else:
            yield from _line_posts(path, keep_headers)
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is damaged or cut short ({error}). Get it again.") from None


def parse_file(name: str, content: bytes, *, keep_headers: bool = False) -> Post:
    """Return the post in a file whose `name` ends in `<category>/<number>`."""
    text = _decode(content, name).replace("\r\n", "\n").replace("\r", "\n").lstrip()
    if not keep_headers:
        headers, *body = _EMPTY_LINE.split(text, maxsplit=1)
        if not (subject := _SUBJECT.search(headers)):
            raise ValueError(
                f"{name} has no 'Subject:' header before its first empty line. Remove the file if "
                "it is not a post, or read whole files as plain text with keep_headers=True."
            )
        text = "\n".join([subject[1].strip(), *body])
    return _post(name, text, name)


def parse_line(line: bytes, place: str, *, keep_headers: bool = False) -> Post | None:
    """Return the post in `<doc id="…" …>text</doc>`, or None if the line is blank.

    An error's message starts with `place`.
    """
    if not (element := _decode(line, place).strip()):
        return None
    tag = _OPENING_TAG.match(element)
    if not tag or element[-6:].lower() != "</doc>":
        raise ValueError(
            f'{place}: expected <doc id="<category>/<number>">text</doc> but found '
            f"{element[-40:] if tag else element[:40]!r}. Put each post on one line and remove "
            "other lines, or give a tar archive or a folder."
        )
    text = element[tag.end() : -6]
    if re.search(r"</(?i:doc>\s*<doc\s)", text):
        raise ValueError(f"{place} holds several posts. Put each on a line of its own.")
    for header in () if keep_headers else _LABEL_HEADERS:
        text = header.sub("", text)
    return _post(tag[1], text, place)


def _folder_posts(folder: Path, keep_headers: bool) -> Iterator[Post]:
    for parent, subfolders, names in os.walk(folder.resolve(), followlinks=True):
        subfolders[:] = filter(_is_visible, subfolders)
        for name in filter(_is_visible, names):
            with Path(parent, name).open("rb") as file:
                content = file.read(min(os.fstat(file.fileno()).st_size, MAX_POST_BYTES + 1))
            yield parse_file(file.name, content, keep_headers=keep_headers)


def _archive_posts(path: Path, keep_headers: bool) -> Iterator[Post]:
    with tarfile.open(path) as archive:
        for member in archive:
            is_post = member.isfile() and all(map(_is_visible, member.name.split("/")))
            if is_post and (file := archive.extractfile(member)):
                content = file.read(min(member.size, MAX_POST_BYTES + 1))
                try:
                    yield parse_file(member.name, content, keep_headers=keep_headers)
                except ValueError as error:
                    raise ValueError(f"In {path}, {error}") from None


def _line_posts(path: Path, keep_headers: bool) -> Iterator[Post]:
    with open_text(path, "latin-1") as file:  # It keeps every byte, and finds any line ends.
        for number, line in enumerate(iter(lambda: file.readline(MAX_POST_BYTES + 1), ""), 1):
            place = f"{path}, line {number}"
            if post := parse_line(line.encode("latin-1"), place, keep_headers=keep_headers):
                yield post


def _is_visible(name: str) -> bool:
    """Tell a post or its folder from what macOS, Windows and editors leave beside it."""
    hidden = name.startswith(".") and name not in (".", "..")
    return not hidden and name.lower() not in ("__macosx", "thumbs.db", "desktop.ini")


def _decode(content: bytes, place: str) -> str:
    if len(content) > MAX_POST_BYTES:
        raise ValueError(
            f"{place} is over the limit of {MAX_POST_BYTES:,} bytes a post. Remove it."
        )
    if b"\0" in content[:80]:
        raise ValueError(
            f"{place} is a binary file or UTF-16 text. Save text as UTF-8 or Latin-1, "
            "and unpack a zip into a folder."
        )
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.removeprefix(BOM_UTF8).decode("latin-1")


def _post(name: str, text: str, place: str) -> Post:
    parts = name.replace("\\", "/").split("/")[-2:]
    if len(parts) < 2 or parts[0] in ("", "."):
        raise ValueError(f"{place}: the id {name!r} has no category. Use <category>/<number>.")
    return Post("/".join(parts), parts[0], text)
