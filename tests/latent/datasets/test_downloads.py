import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from latent.datasets import downloads

NAME, CONTENT = "corpus.txt", b"the publisher's bytes"


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A loopback server that is the only source, with an empty cache and no LATENT_DATA."""
    state = SimpleNamespace(status=200, body=CONTENT, requests=0, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            if self.path == "/moved":
                self.send_error(404)
            elif state.status:  # Otherwise the connection closes with no answer.
                self.send_response(state.status)
                self.send_header("Content-Length", str(len(CONTENT)))
                self.end_headers()
                self.wfile.write(state.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.address = f"http://127.0.0.1:{server.server_port}/{NAME}"
        source = (hashlib.sha256(CONTENT).hexdigest(), state.address)
        monkeypatch.setattr(downloads, "SOURCES", {NAME: source})
        monkeypatch.setattr(downloads, "_cache", lambda: state.cache)
        monkeypatch.delenv("LATENT_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield state
        server.shutdown()


def test_a_file_is_downloaded_once(publisher):
    assert downloads.find(NAME) is None
    assert publisher.requests == 0
    path = downloads.fetch(NAME)
    assert path.read_bytes() == CONTENT
    assert downloads.fetch(NAME) == downloads.find(NAME) == path
    assert publisher.requests == 1


def test_a_damaged_copy_in_the_cache_is_replaced(publisher):
    downloads.fetch(NAME).write_bytes(b"damaged")
    assert downloads.find(NAME) is None
    assert downloads.fetch(NAME).read_bytes() == CONTENT


def test_latent_data_is_read_unchecked_and_what_it_lacks_is_downloaded(
    publisher, tmp_path, monkeypatch
):
    monkeypatch.setenv("LATENT_DATA", str(tmp_path))
    assert downloads.fetch(NAME).parent == publisher.cache
    (tmp_path / NAME).write_bytes(b"a repack")
    assert downloads.fetch(NAME).read_bytes() == b"a repack"
    assert publisher.requests == 1


@pytest.mark.parametrize(
    ("status", "body"),
    [(404, CONTENT), (200, CONTENT.upper()), (200, CONTENT[:5]), (None, b"")],
    ids=["missing", "other bytes", "cut short", "no answer"],
)
def test_a_failure_says_where_to_get_the_file_and_where_to_put_it(publisher, status, body):
    publisher.status, publisher.body = status, body
    with pytest.raises(OSError, match="LATENT_DATA") as failure:
        downloads.fetch(NAME)
    assert f"Get it from {publisher.address} and put it in {publisher.cache}" in str(failure.value)
    assert not list(publisher.cache.glob("*"))


def test_the_next_address_is_tried_after_a_failure(publisher):
    sha256, address = downloads.SOURCES[NAME]
    downloads.SOURCES[NAME] = (sha256, address.replace(NAME, "moved"), address, address)
    assert downloads.fetch(NAME).read_bytes() == CONTENT
    assert publisher.requests == 2


def test_an_unchanged_copy_is_hashed_once(publisher, monkeypatch):
    path = downloads.fetch(NAME)
    assert downloads.find(NAME) == path
    monkeypatch.delattr(downloads.pooch, "file_hash")
    assert downloads.find(NAME) == path


def test_every_corpus_is_first_sought_over_https():
    assert all(source[1].startswith("https://") for source in downloads.SOURCES.values())
