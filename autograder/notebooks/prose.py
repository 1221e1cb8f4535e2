"""A student's Markdown, in a form that formgrader shows whole and in which it runs nothing."""

import re
from urllib.parse import quote, unquote

from autograder.notebooks.reading import Cell

# VS Code puts an address that holds a space between angle brackets.
BRACKETED_ADDRESS = re.compile(r"\]\(<([^<>\n]+)>")
PASTED_PICTURE = re.compile(r"attachment:((?:[^\s()]|\(\w*\))*)")
IMAGE_TAG = re.compile(
    r"""<img\b[^<>]{0,500}?\bsrc=["']([^"'<>]+)["'][^<>]{0,500}>""", re.IGNORECASE
)
# Any tag but the few that students use for layout, and those only without attributes.
OTHER_TAG = re.compile(r"<(?!/?(?:br|b|i|u|em|strong|sub|sup|p)\s?/?>)(?=[a-zA-Z/!?])")


def with_plain_links(cell: Cell) -> tuple[str, dict[str, dict[str, str]]]:
    """Number the pasted pictures. nbconvert fails on a link to one that it cannot find by name."""
    names = {name: f"picture-{number}" for number, name in enumerate(cell.attachments, start=1)}

    def relinked(link: re.Match[str]) -> str:
        name = names.get(link[1]) or names.get(unquote(link[1]))
        return f"attachment:{name}" if name else f"attachment%3A{link[1]}"

    markdown = cell.source
    for name in filter(lambda name: " " in name, names):
        markdown = markdown.replace(f"attachment:{name}", f"attachment:{quote(name)}")
    markdown = BRACKETED_ADDRESS.sub(lambda link: f"]({quote(link[1], safe='/:%')}", markdown)
    markdown = PASTED_PICTURE.sub(relinked, without_html(markdown))
    linked = set(PASTED_PICTURE.findall(markdown))
    markdown += "".join(f"\n\n![](attachment:{n})" for n in names.values() if n not in linked)
    return markdown, {names[name]: picture for name, picture in cell.attachments.items()}


def without_html(markdown: str) -> str:
    """A space after `<` turns a tag into text, and changes nothing in mathematics."""
    markdown = IMAGE_TAG.sub(lambda tag: f"![]({quote(tag[1], safe='/:;,=+%')})", markdown)
    return OTHER_TAG.sub("< ", markdown)


def escaped(text: str) -> str:
    """The text on one line, with no sign that Markdown or HTML would act on."""
    return re.sub(r"[^\w .,:()-]|_", lambda m: f"&#{ord(m[0])};", " ".join(text.split()))
