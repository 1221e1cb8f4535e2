"""The case studies assert their findings, so running them again tests those."""

import pytest

from autograder.course.book import run_case_studies
from autograder.topics.library import missing_downloads
from latent.datasets.downloads import SOURCES
from tests.autograder.classroom import CHECKOUT


@pytest.mark.corpus
def test_the_findings_still_hold():
    if missing := missing_downloads(SOURCES):
        pytest.skip(f"needs {missing}")
    studies = {path: path.read_bytes() for path in (CHECKOUT / "book").glob("*/*.ipynb")}
    assert len(studies) == 2
    assert all(b"assert " in text for text in studies.values())
    run_case_studies(CHECKOUT, write=False)
    assert studies == {path: path.read_bytes() for path in studies}
