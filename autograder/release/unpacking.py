"""Every text that a reader could get out of a file, whatever the file is called."""

import bz2
import gzip
import html
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from autograder.course.errors import CourseError
from autograder.intake.archives import DAMAGE

MAX_NESTING = 6
MAX_BYTES = 2**30
COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
#: RAR, 7-Zip, Zstandard, and git's packs.
CLOSED = (b"Rar!\x1a", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd", b"PACK\0")
JSON_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|[\\"nrt])')


def texts_in(name: str, content: bytes, nesting: int = 0) -> Iterator[tuple[str, bytes]]:
    """Each reading of the file and of every file packed into it, with that file's name.

    An archive that cannot be opened raises `CourseError`.
    """
    try:
        members = _members(name, content)
        for member, inner in members or ():
            if nesting == MAX_NESTING or len(inner) > MAX_BYTES:
                raise ValueError("it is too large, or nested too deeply")
            yield from texts_in(member, inner, nesting + 1)
        if members is None:
            yield from ((name, text) for text in _readings(content))
    except (OSError, RuntimeError, *DAMAGE) as error:
        raise CourseError(f"{name} cannot be searched for answers ({error})") from None


def _members(name: str, content: bytes) -> Iterator[tuple[str, bytes]] | None:
    if content.startswith(CLOSED):
        raise ValueError("only zip, tar, gzip, bzip2 and xz are opened")
    file = io.BytesIO(content)
    if content.startswith(b"PK\x03\x04"):
        zipped = zipfile.ZipFile(file)
        return (
            (f"{name}/{m.filename}", zipped.open(m).read(MAX_BYTES + 1)) for m in zipped.infolist()
        )
    if content[257:262] == b"ustar":
        tar = tarfile.TarFile(fileobj=file)
        return (
            (f"{name}/{m.name}", tarfile.ExFileObject(tar, m).read()) for m in tar if m.isfile()
        )
    for start, decompressed in COMPRESSED.items():
        if content.startswith(start):
            return iter([(name, decompressed(file).read(MAX_BYTES + 1))])
    if "/.git/objects/" in name and content.startswith(b"x"):
        return iter([(name, zlib.decompressobj().decompress(content, MAX_BYTES + 1))])
    return None


def _readings(content: bytes) -> Iterator[bytes]:
    yield content
    if content.startswith(b"%PDF-"):
        yield _pdf_text(content).encode(errors="replace")
        return
    if content.startswith(b"b0VIM"):  # Vim's swap file holds its lines from last to first.
        yield (content := b"\n".join(reversed(content.split(b"\0"))))
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    if is_wide or b"\\n" in content or b"</" in content:
        text = content.decode("utf-16" if is_wide else "utf-8", errors="ignore")
        text = JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
        yield text.encode(errors="replace")
        if "</" in text:
            yield html.unescape(re.sub(r"<[^<>]*>", "", text)).encode(errors="replace")


def _pdf_text(content: bytes) -> str:
    from pypdf import PdfReader  # Few releases hold a PDF, and the import is slow.

    try:
        return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)
    except Exception as error:  # pypdf raises errors of every kind for a damaged file.
        raise ValueError(error) from None
