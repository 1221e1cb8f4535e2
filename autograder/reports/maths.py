"""TeX as MathML, which a browser typesets with no script and no font to fetch."""

import html
import re
import unicodedata
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

MAX_CHARACTERS = 5_000

#: What MathJax reads and the converter does not, each with its nearest equal.
REWRITES = [
    (r"\\(label|hspace\*?|vspace\*?)\{[^{}]*\}|\\(nonumber|notag)\b", " "),
    (r"\\(begin|end)\{(equation|displaymath|math)\*?\}", " "),
    (r"\\begin\{(alignat\*?|alignedat)\}\{\d+\}", r"\\begin{align}"),
    (r"\\(begin|end)\{(align|aligned|alignat|alignedat|flalign|split)\*?\}", r"\\\1{align*}"),
    (r"\\(begin|end)\{(gather|gathered|multline)\*?\}", r"\\\1{matrix}"),
    (r"\\begin\{eqnarray\*?\}", r"\\begin{array}{rcl}"),
    (r"\\end\{eqnarray\*?\}", r"\\end{array}"),
    (r"\\arg(max|min)(?![a-zA-Z])", r"\\operatorname*{arg\1}"),
    (r"\\(arg|sign)(?![a-zA-Z])", r"\\operatorname{\1}"),
    (r"\\(nolimits|middle)(?![a-zA-Z])", " "),
    (r"\\newline\b", r"\\\\"),
    (r"\\(mathbbm|mathds)\b", r"\\mathbb"),
]
#: Chromium ignores `mathvariant`, and wants Unicode's mathematical alphabets in its place.
ALPHABETS = {
    "bold": "BOLD",
    "bold-italic": "BOLD ITALIC",
    "script": "SCRIPT",
    "double-struck": "DOUBLE-STRUCK",
    "fraktur": "FRAKTUR",
    "sans-serif": "SANS-SERIF",
    "monospace": "MONOSPACE",
}
FUNCTION = re.compile(r"[a-zA-Z]{2,}")


@lru_cache(maxsize=4096)
def typeset(tex: str, is_display: bool) -> str:
    """MathML that is still to be sanitised, or the TeX as typed if it cannot be converted."""
    try:
        math = _convert(tex, is_display)
    except Exception:  # The converter has a dozen errors of its own, and no base class for them.
        return f'<code class="tex">{html.escape(tex.strip())}</code>'
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _convert(tex: str, is_display: bool) -> Element:
    # A macro that uses another twice doubles the work, and so does each further one.
    if len(tex) > MAX_CHARACTERS or len(re.findall(r"\\(def|(re)?newcommand)\b", tex)) > 3:
        raise ValueError("too long")
    for pattern, replacement in REWRITES:
        tex = re.sub(pattern, replacement, tex)
    if r"\\" in tex and r"\begin" not in tex and r"\substack" not in tex:
        rows = "align*" if "&" in tex else "matrix"
        tex = rf"\begin{{{rows}}}{tex}\end{{{rows}}}"
    math = convert_to_element(tex, display="block" if is_display else "inline")
    for element in math.iter():
        text = html.unescape(element.text or "")
        alphabet = ALPHABETS.get(element.get("mathvariant", ""))
        element.text = "".join(_styled(letter, alphabet) for letter in text) if alphabet else text
        if element.tag == "mi" and text.startswith("\\") and len(text) > 1:
            element.set("class", "tex")  # A command that is unknown stays as typed.
        elif element.tag == "mi" and FUNCTION.fullmatch(text):
            element.set("class", "function")
    return math


def _styled(letter: str, alphabet: str) -> str:
    name = re.sub(r"^(LATIN|GREEK) | LETTER", "", unicodedata.name(letter, ""))
    # The letters that Unicode had before it had these alphabets are named without the first word.
    for styled in (f"MATHEMATICAL {alphabet} {name}", f"{alphabet} {name}"):
        try:
            return unicodedata.lookup(styled)
        except KeyError:
            continue
    return letter
