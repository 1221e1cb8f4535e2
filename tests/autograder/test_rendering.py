"""Markdown, TeX and pictures as students write them, and as they should not."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from autograder.reports.pictures import LONGEST_SIDE, picture_address
from autograder.reports.rendering import render_cell, render_markdown


def soup(text, *arguments):
    return BeautifulSoup(render_markdown(text, *arguments), "html.parser")


def photo(width=40, height=30, kind="PNG", **options):
    noise = np.random.default_rng(0).integers(0, 255, (30, 40, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((width, height)).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def decoded(address):
    return base64.b64decode(address.partition(",")[2])


@pytest.mark.parametrize(
    ("text", "display", "rows"),
    [
        ("so $a_1 * b_2 = c_3 * d$.", "inline", 0),
        ("so $ a = b $ holds", "inline", 0),
        ("$2x =\n3$", "inline", 0),
        (r"so \(a_1 = b\) holds", "inline", 0),
        (r"so \\(a_1 = b\\) holds", "inline", 0),
        ("so $$a = b$$ holds", "block", 0),
        ("so\n$$\na\n=\n- b\n$$\nholds", "block", 0),
        ("> $$\n> a = b\n> $$", "block", 0),
        (r"\[ a = b \]", "block", 0),
        (r"$$a = b \\ c = d$$", "block", 2),
        (r"\begin{equation} a = b \label{one} \end{equation}", "block", 0),
        ("so\n\\begin{align}\na &= b \\\\\n&= c \\nonumber\n\\end{align}", "block", 2),
        (r"$$\begin{aligned} a &= b \\[2pt] &= c \end{aligned}$$", "block", 2),
        (r"\begin{eqnarray*} a &=& b \\ c &=& d \end{eqnarray*}", "block", 2),
        (r"\begin{gather} a = b \\ c = d \end{gather}", "block", 2),
        ("| p | q |\n|---|---|\n| $p(x|y) = 1$ | 2 |", "inline", 0),
    ],
)
def test_tex_is_typeset(text, display, rows):
    page = soup(text)
    [math] = page("math")
    assert (math["display"], len(math("mtr"))) == (display, rows)
    assert "=" in math.text
    assert not re.search(r"[\\$&>]", page.text)


@pytest.mark.parametrize(
    "text", ["It costs $5 or $6.", r"\$a\$", "`$a$`", "```\n$a$\n```", "    $a$", "$a\n\nb$"]
)
def test_other_dollars_stay(text):
    assert not soup(text)("math")
    assert soup(text).text.count("$") == 2


def test_tex_that_cannot_be_converted_is_shown_as_typed():
    assert soup(r"so $x^a^b < \frac{1}{$ holds").code.text == r"x^a^b < \frac{1}{"
    assert r"\unheard" in soup(r"$\unheard x$").text


def test_what_only_looks_like_markup_is_kept():
    for text in ("x<y and y>z", "a<b and c>d", "<your name>", "<!-- a note -->", "[Q2]: good"):
        assert soup(text).text.strip() == text


@pytest.mark.parametrize("opening", [r"\[ ", r"\[a=", r"\(", r"\begin{a}"])
def test_openings_that_never_close_stay_text(opening):
    """A search that went back over the text for each would not end."""
    assert len(soup(opening * 20_000).text) > 10_000


def test_alphabets_need_no_support_from_the_browser():
    letters = soup(r"$\mathcal N \boldsymbol\mu \mathbf{xy} \mathcal L$").text.strip()
    assert letters == "\U0001d4a9\U0001d741\U0001d431\U0001d432\u2112"


def test_pictures_come_from_the_cell_and_from_its_folder_alone(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "my plot.png").write_bytes(photo())
    (tmp_path / "theirs.png").write_bytes(photo())
    encoded = base64.b64encode(photo()).decode()
    pasted = {"a b.png": {"image/png": encoded}}
    for text in [
        *("![](<attachment:a b.png>)", "![$x$](my%20plot.png)", '<img src="./my plot.png">'),
        f"![](data:image/png;base64,{encoded})",
    ]:
        assert decoded(soup(text, pasted, folder).img["src"]) == photo()
    for address in ["../theirs.png", tmp_path / "theirs.png", "https://example.org/a.png", "%00"]:
        page = soup(f"![]({address})", pasted, folder)
        assert not page.img
        assert "cannot be shown" in page.text


def test_a_phone_photo_is_small_and_upright():
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was held on its side.
    content = decoded(picture_address(photo(4000, 3000, "JPEG", exif=exif, quality=95)))
    assert Image.open(io.BytesIO(content)).size == (LONGEST_SIDE * 3 // 4, LONGEST_SIDE)
    assert len(content) < 300_000


def test_a_drawing_keeps_its_shapes_alone():
    svg = b"""<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"
      onload="alert(1)"><script>alert(1)</script><image href="https://example.org/a.png"/>
      <use xlink:href="#a"/><circle r="4" style="fill: url(https://example.org/b)"/></svg>"""
    clean = decoded(picture_address(svg))
    assert [e.tag.partition("}")[2] for e in ElementTree.fromstring(clean)] == ["use", "circle"]
    assert b"alert" not in clean
    assert b"example" not in clean


PIECES = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<style>", "<svg onload=a>"),
    *("[a](javascript:alert(1))", "![a](//example.org/a)", '<a href="data:text/html,a" title="'),
    *("<iframe src=//example.org>", '<p style="background:url(//example.org)">', "<math>", '">'),
    *(r"\text{<img src=x onerror=a>}", r"\href{javascript:a}{b}", "$", "$$", "`", "\n\n", "!["),
    *("](", ")", "&#xe000;7&#xe001;", '<img src="', "<form>", "<meta http-equiv=refresh>"),
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_nothing_runs_and_nothing_is_fetched(text):
    outputs = [{"text": text}, {"data": {"text/html": text, "image/png": text}}]
    for kind in ("markdown", "code"):
        page = render_cell({"cell_type": kind, "source": text, "outputs": outputs})
        for tag in BeautifulSoup(page, "html.parser")():
            assert tag.name not in ("script", "style", "svg", "iframe", "form", "meta")
            assert not [a for a in tag.attrs if a.startswith("on") or a in ("style", "src", "href")]
