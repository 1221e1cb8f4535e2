"""Markdown, code and outputs as HTML that runs no script and fetches nothing, whoever wrote them.

`stylesheet` styles what is inside an element of the class `work`. A page that shows it needs
`img-src data:` in its content security policy.
"""

import base64
import html
import re
from collections.abc import Mapping
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from autograder.notebooks.outputs import as_text, picture
from autograder.reports.maths import typeset
from autograder.reports.pictures import LONGEST_SIDE, picture_address

Json = dict[str, Any]

#: Of one cell or comment, not counting its pictures.
MAX_CHARACTERS = 100_000
MAX_PICTURES = 50

# As in Jupyter, mathematics is taken out before the Markdown is read, so that its `_`, `*` and `|`
# mean nothing there. Code and `\$` are matched only to be passed over.
IN_PARAGRAPH = r"(?:\\[^(]|(?!\n[ \t]*\n)[^\\$`]){1,2000}?"
MATHS = re.compile(
    r"^[ ]{0,3}(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?(?:^[ ]{0,3}(?P=fence)|\Z)|`[^`\n]+`|\\\$"
    r"|\$\$(?P<dollars>.{1,5000}?)\$\$"
    r"|\\?\\\[(?P<brackets>(?=[^\]]{0,200}?(?:[=^_+<>]|\\\w))(?:(?!(?<!\\)\\\[).){1,5000}?)\\?\\\]"
    r"|(?P<block>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.{1,5000}?\\end\{(?P=name)\})"
    rf"|\\?\\\((?P<parentheses>{IN_PARAGRAPH})\\?\\\)"
    rf"|\$(?!\d[^$\\]{{0,200}}\s\$\d)(?P<dollar>{IN_PARAGRAPH})\$",  # "$5 or $6" is money.
    re.DOTALL | re.MULTILINE,
)
DATA_ADDRESS = re.compile(r"data:image/[\w+]+;base64,([A-Za-z0-9+/=%]+)")
PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

TEXT_TAGS = {
    *("p", "br", "hr", "h4", "h5", "h6", "blockquote", "pre", "code", "ul", "ol", "li", "a"),
    *("b", "i", "u", "s", "em", "strong", "sub", "sup", "span", "div", "img"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}
MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
    *("mpadded", "mphantom", "menclose"),
}
MATH_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "largeop"),
    *("movablelimits", "linethickness", "columnalign", "notation", "minsize", "maxsize"),
}
ATTRIBUTES = dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES) | {
    "mspace": {"width"},
    "a": {"href"},
    "img": {"src", "alt"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
# In "x<y and y>z" and "<your name>", what looks like a tag is text, and must not be dropped.
NO_TAG = re.compile(
    rf"""(?i)<(?!/?({"|".join(TEXT_TAGS)})(\s+[\w-]+\s*=\s*("[^"]*"|'[^']*'|[^\s"'<>]+))*\s*/?>)"""
)
CLASSES = {"code": {"tex"}, "mi": {"tex", "function"}, "span": {"missing"}}


def render_markdown(
    text: str,
    attachments: Mapping[str, Any] | None = None,
    folder: Path | None = None,
    longest_side: int = LONGEST_SIDE,
    keep_tex: bool = False,
) -> Markup:
    """Markdown with tables and TeX. Its pictures are a cell's `attachments`, or in `folder`.

    `keep_tex` leaves mathematics as typed, for a system that may strip MathML.
    """
    pasted = {f"attachment:{name}": bundle for name, bundle in (attachments or {}).items()}

    def as_attachment(address: re.Match[str]) -> str:  # Colab pastes pictures into the text.
        name = f"attachment:pasted-{len(pasted)}"
        pasted[name] = {"image/png": unquote(address[1])}
        return name

    text = DATA_ADDRESS.sub(as_attachment, as_text(text))
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}\n\n*The rest is too long to show.*"
    shown: list[str | None] = []

    def find_picture(address: str) -> str | None:
        if len(shown) == MAX_PICTURES:
            return None
        shown.append(picture_address(_linked_file(address, pasted, folder), longest_side))
        return shown[-1]

    formulas: list[re.Match[str]] = []
    parser = _parser(has_references="][" in text)
    tokens = parser.parse(MATHS.sub(partial(_set_aside, formulas), text.replace("\ue000", "")))
    for token in (t for block in tokens for t in (block, *(block.children or ()))):
        if token.type == "image":
            _embed(token, find_picture(str(token.attrs["src"])))
        elif token.type in ("code_inline", "code_block", "fence"):
            token.content = PLACEHOLDER.sub(lambda m: formulas[int(m[1])][0], token.content)
        elif token.type in ("html_inline", "html_block"):
            token.content = NO_TAG.sub("&lt;", token.content)
        elif token.type in ("heading_open", "heading_close"):  # They rank below the page's own.
            token.tag = f"h{min(int(token.tag[1]) + 3, 6)}"
    page = parser.renderer.render(tokens, parser.options, {})

    def checked(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return value if value in shown else find_picture(value)
        if attribute == "href":
            return value if re.match(r"(?i)https?://", value) else None
        return value

    clean = nh3.clean(
        PLACEHOLDER.sub(lambda m: _formula(formulas, int(m[1]), keep_tex), page),
        tags=TEXT_TAGS | MATH_TAGS,
        attributes=ATTRIBUTES,
        allowed_classes=CLASSES,
        attribute_filter=checked,
        url_schemes={"http", "https", "data", "attachment"},
    )
    return Markup(clean)


def render_code(source: str) -> Markup:
    """Python, highlighted."""
    spans = highlight(source[:MAX_CHARACTERS], PythonLexer(), HtmlFormatter(nowrap=True))
    return Markup('<pre class="code">{}</pre>').format(Markup(spans))


def render_picture(content: bytes, name: str, longest_side: int = LONGEST_SIDE) -> Markup:
    """An `img` element, or nothing if `content` is no picture."""
    address = picture_address(content, longest_side)
    return Markup('<img src="{}" alt="{}">').format(address, name) if address else Markup()


def render_cell(cell: Json, folder: Path | None = None, longest_side: int = LONGEST_SIDE) -> Markup:
    """A notebook's cell, with its outputs."""
    source = as_text(cell["source"])
    if cell["cell_type"] != "code":
        return render_markdown(source, cell.get("attachments"), folder, longest_side)
    outputs = (_render_output(output, longest_side) for output in cell.get("outputs", ()))
    return render_code(source) + Markup().join(outputs)


@cache
def stylesheet() -> Markup:
    """The styles of all that this module renders, for light and dark pages."""
    return Markup((files("autograder.reports") / "templates" / "work.css").read_text("utf-8"))


@cache
def _parser(has_references: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # The sanitiser decides.
    # "[Q2]: good" would vanish as the definition of a link that nothing uses.
    return parser if has_references else parser.disable("reference")


def _render_output(output: Json, longest_side: int) -> Markup:
    data = output.get("data", {})
    if figure := render_picture(_bundled(data), "A figure", longest_side):
        return figure
    text = output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", ()))
    plain = COLOUR_CODE.sub("", as_text(text))
    return Markup('<pre class="output">{}</pre>').format(plain) if plain.strip() else Markup()


def _set_aside(formulas: list[re.Match[str]], match: re.Match[str]) -> str:
    if match.lastgroup in (None, "fence"):
        return match[0]
    formulas.append(match)
    return f"\ue000{len(formulas) - 1}\ue001"


def _formula(formulas: list[re.Match[str]], number: int, keep_tex: bool) -> str:
    if number >= len(formulas):  # Only a character reference can have spelled this placeholder.
        return ""
    match = formulas[number]
    if keep_tex:
        return html.escape(match[0])
    tex = re.sub(r"\n> ?", "\n", match[match.lastgroup or 0])  # It may stand in a quotation.
    return typeset(tex, match.lastgroup in ("dollars", "brackets", "block"))


def _embed(image: Token, address: str | None) -> None:
    if address:
        alt = html.escape(PLACEHOLDER.sub("", image.content))
        image.content = f'<img src="{address}" alt="{alt}">'
    else:
        name = html.escape(unquote(str(image.attrs["src"]))[:200])
        image.content = f'<span class="missing">[A picture that cannot be shown: {name}]</span>'
    image.type = "html_inline"


def _linked_file(address: str, pasted: Mapping[str, Any], folder: Path | None) -> bytes:
    if bundle := pasted.get(address) or pasted.get(unquote(address)):
        return _bundled(bundle)
    if folder is None:
        return b""
    name = unquote_to_bytes(address).decode(errors="replace").replace("\\", "/")
    # An SVG is kept with a second ending, and a path from the student's machine ends in the name.
    for relative in (name, f"{name}.txt", name.rpartition("/")[2]):
        try:
            path = (folder / relative).resolve()
            if path.is_relative_to(folder.resolve()) and path.is_file():
                return path.read_bytes()
        except (OSError, ValueError):  # No file can have such a name.
            continue
    return b""


def _bundled(bundle: Any) -> bytes:
    try:
        return base64.b64decode("".join(picture(bundle).values()))
    except ValueError:
        return b""
