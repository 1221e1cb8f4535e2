"""Pictures as `data:` addresses, small enough for a page and unable to run or fetch anything."""

import base64
import io
import re

import nh3
from PIL import Image, ImageOps

#: Pixels on the longer side: enough to read a photographed page of handwriting.
LONGEST_SIDE = 1400
#: A plot is smaller than this, and is kept as it is.
SMALL_BYTES = 150_000
MAX_PIXELS = 80_000_000
MAX_DRAWING_BYTES = 2_000_000
BROWSER_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")

SVG_START = re.compile(rb"<svg[\s>]")
SVG_TAGS = {
    *("svg", "g", "defs", "use", "symbol", "marker", "clipPath", "path", "rect", "circle"),
    *("ellipse", "line", "polyline", "polygon", "text", "tspan", "linearGradient", "stop"),
}
SVG_ATTRIBUTES = {
    *("id", "href", "style", "viewBox", "width", "height", "transform", "d", "points", "offset"),
    *("x", "y", "x1", "y1", "x2", "y2", "cx", "cy", "r", "rx", "ry", "dx", "dy", "opacity"),
    *("refX", "refY", "orient", "markerWidth", "markerHeight", "fill", "stroke", "clip-path"),
}
SVG_PREFIXES = {"fill-", "stroke-", "font-", "text-", "marker-", "stop-"}
SVG_NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'


def picture_address(content: bytes, longest_side: int = LONGEST_SIDE) -> str | None:
    """The picture, upright and scaled down to `longest_side`. None if `content` is no picture."""
    try:
        kind, data = _fitted(content, longest_side)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        if not (drawing := _drawing(content)):
            return None
        kind, data = "svg+xml", drawing
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _fitted(content: bytes, longest_side: int) -> tuple[str, bytes]:
    with Image.open(io.BytesIO(content), formats=(*BROWSER_FORMATS, "BMP", "TIFF")) as image:
        is_small = len(content) <= SMALL_BYTES and max(image.size) <= 2 * longest_side
        if is_small and image.format in BROWSER_FORMATS:
            return image.format.lower(), content
        image.draft("RGB", (longest_side, longest_side))  # A JPEG is then decoded at a small size.
        if image.width * image.height > MAX_PIXELS:
            raise ValueError("too many pixels")
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    upright.thumbnail((longest_side, longest_side))
    paper = Image.new("RGB", upright.size, "white")
    paper.paste(upright, mask=upright)
    paper.save(file := io.BytesIO(), "JPEG", quality=72)
    return "jpeg", file.getvalue()


def _drawing(content: bytes) -> bytes:
    """An SVG's shapes and text. It is sanitised since a reader may open it in a tab of its own."""
    start = SVG_START.search(content[:2000])
    is_xml = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    if not (start and is_xml) or len(content) > MAX_DRAWING_BYTES:
        return b""
    clean = nh3.clean(
        content[start.start() :].decode(errors="replace"),
        tags=SVG_TAGS,
        clean_content_tags={"script", "style", "metadata", "title", "desc"},
        attributes={"*": SVG_ATTRIBUTES},
        generic_attribute_prefixes=SVG_PREFIXES,
        attribute_filter=_within_the_drawing,
    )
    return clean.replace("<svg", f"<svg {SVG_NAMESPACES}", 1).replace("&nbsp;", " ").encode()


def _within_the_drawing(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "href":
        return value if value.startswith("#") else None
    return None if re.search(r"(?i)url\((?!#)|image-set|\\", value) else value
