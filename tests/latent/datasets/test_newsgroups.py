import gzip
import shutil
import tarfile

import pytest

from latent.datasets import newsgroups
from latent.datasets.downloads import find
from latent.datasets.newsgroups import ARCHIVE, load_newsgroups, read_posts
from latent.text import WordCounter

POST = (
    "Xref: host sci.space:7\nNewsgroups: sci.space\nSubject: Orbits,\n\tfolded\n"
    "Followup-To: sci.space\n\nFirst\x85line\x0c\n\nSubject: café\n"
)
EXPECTED = [
    ["rec.autos/7", "rec.autos", "No body"],
    ["sci.space/7", "sci.space", "Orbits,\n\tfolded\nFirst\x85line\x0c\n\nSubject: café\n"],
]
LINES = (
    '<doc id="20_newsgroups/sci.space/7" url="" title="a > b">x <y>\x85\x0c z</doc>\n'
    '<doc id="20_newsgroups/rec.autos/7" url="" title=""></doc>\n'
)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode("latin-1") if isinstance(content, str) else content)
    return path


def pack(folder, path, mode="w:gz"):
    with tarfile.open(path, mode) as archive:
        archive.add(folder, folder.name)
    return path


def rows(path, **options):
    return read_posts(path, **options).to_numpy().tolist()


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "posts/sci.space/7", POST)
    write(tmp_path / "posts/rec.autos/7", "Newsgroups: rec.autos\nSubject: No body\n")
    return tmp_path / "posts"


def test_a_folder_gives_subjects_and_bodies_in_order_of_id(folder):
    assert rows(folder) == EXPECTED
    assert rows(folder, keep_headers=True)[1][2] == POST


def test_a_category_can_be_read_from_inside_it(folder, monkeypatch):
    monkeypatch.chdir(folder / "sci.space")
    assert rows(".") == EXPECTED[1:]


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_an_archive_gives_the_same_and_litter_is_skipped(folder, tmp_path, mode):
    for name in [".DS_Store", "sci.space/._7", "__MACOSX/sci.space/7", "rec.autos/Thumbs.db"]:
        write(folder / name, b"\0\1")
    assert rows(pack(folder, tmp_path / "archive", mode)) == rows(folder) == EXPECTED


@pytest.mark.parametrize(
    "saved",
    [
        POST.replace("\n", "\r\n"),
        POST.replace("\n", "\r"),
        "\xef\xbb\xbf\n\n" + POST,
        POST.replace("Subject: O", "SUBJECT:O").replace("\n\nFirst", "\n \t\nFirst"),
    ],
)
def test_a_post_as_editors_save_it(folder, saved):
    write(folder / "sci.space/7", saved)
    assert rows(folder) == EXPECTED


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("posts.txt", LINES),
        ("posts.txt", "\xef\xbb\xbf" + LINES.replace("\n", " \r\n\r\n")),
        ("posts.txt", LINES.replace("\n", "\r").replace('"', "'").replace("doc", "DOC")),
        ("posts.txt.gz", gzip.compress(LINES.encode("latin-1"))),
    ],
)
def test_one_post_on_each_line(tmp_path, name, saved):
    assert rows(write(tmp_path / name, saved)) == [
        ["rec.autos/7", "rec.autos", ""],
        ["sci.space/7", "sci.space", "x <y>\x85\x0c z"],
    ]


@pytest.mark.parametrize("space", [" ", "\t", "\xa0"])
def test_a_line_loses_the_headers_that_name_its_category(tmp_path, space):
    text = "Xref: host a.b:1 c.d:22 Newsgroups: a.b, c.d Subject: Hi Followup-To: a.b Lines: 2"
    text = text.replace(" ", space)
    path = write(tmp_path / "posts.txt", f'<doc id="a.b/1">{text}</doc>')
    assert rows(path)[0][2].split() == ["Subject:", "Hi", "Lines:", "2"]
    assert rows(path, keep_headers=True)[0][2] == text


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "holds no posts"),
        ("My posts\n" + LINES, "line 1: expected <doc"),
        (LINES.rstrip() + " stray", "line 2: .*</doc> stray"),
        (LINES[:-8], "line 2: expected <doc"),
        (LINES.replace("\n", ""), "several posts"),
        (LINES + LINES, "rec.autos/7 twice"),
        ('<doc id="7">text</doc>', "no category"),
        (LINES.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_file_of_lines_is_named_with_the_cause(tmp_path, saved, message):
    with pytest.raises(ValueError, match=f"posts.txt.*{message}"):
        read_posts(write(tmp_path / "posts.txt", saved))


def test_a_title_above_the_headers_cannot_leak_the_category(folder, tmp_path):
    write(folder / "sci.space/7", "A title\n\n" + POST)
    for path in folder, pack(folder, tmp_path / "archive"):
        with pytest.raises(ValueError, match=r"sci.space.7 has no 'Subject:'"):
            read_posts(path)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_an_archive_that_was_cut_short_is_refused(folder, tmp_path, mode):
    write(folder / "rec.autos/8", POST + " ".join(map(str, range(50_000))))
    content = pack(folder, tmp_path / "whole", mode).read_bytes()
    with pytest.raises(ValueError, match="cut short"):
        read_posts(write(tmp_path / "half", content[: len(content) // 2]))


def test_a_post_over_the_limit_is_refused_in_every_form(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(newsgroups, "MAX_POST_BYTES", 60)
    for path in folder, pack(folder, tmp_path / "archive"), write(tmp_path / "lines", LINES):
        with pytest.raises(ValueError, match="over the limit of 60 bytes"):
            read_posts(path)


def test_the_corpus_comes_from_latent_data(folder, tmp_path, monkeypatch):
    pack(folder, tmp_path / ARCHIVE)
    shutil.rmtree(folder)
    monkeypatch.setenv("LATENT_DATA", str(tmp_path))
    assert load_newsgroups().to_numpy().tolist() == EXPECTED


@pytest.mark.corpus
def test_the_whole_corpus():
    if not find(ARCHIVE):
        pytest.skip("20 Newsgroups is not on this machine")
    posts = load_newsgroups().set_index("id")
    assert len(posts) == 19_997
    assert sorted(posts["category"].value_counts()) == [997] + [1000] * 19
    text = posts["text"]["comp.graphics/37261"]
    assert text.startswith("CALL FOR PRESENTATIONS: Navy SciViz/VR Seminar\n")
    assert "comp.graphics" not in text
    counter = WordCounter()
    assert counter.fit_transform(posts["text"]).shape == (19_997, 20_000)
    assert counter.vocabulary_["the"] == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_accented_words_survive_either_encoding(tmp_path, encoding):
    (tmp_path / "posts.txt").write_text('<doc id="a/1">voilà Ångström</doc>\n', encoding)
    assert read_posts(tmp_path / "posts.txt")["text"].tolist() == ["voilà Ångström"]
