"""The course's name, teacher, term and address, which `_config.yml` holds."""

from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, YAMLError

from autograder.course.errors import CourseError


class About(NamedTuple):
    """What a course says of itself. Whatever is not set is empty."""

    title: str
    teacher: str
    term: str
    #: Where the book is published.
    address: str


def read_about(root: Path) -> About:
    """Read it from the course in `root`, which need not have a book."""
    path = root / "_config.yml"
    settings = read_yaml(path) if path.is_file() else {}
    html = settings.get("html")
    address = html.get("baseurl") if isinstance(html, dict) else None
    values = settings.get("title"), settings.get("author"), settings.get("term"), address
    return About(*(_as_text(value) for value in values))


def read_yaml(path: Path) -> dict[str, Any]:
    """The settings in a YAML file, or an error that names the place of a slip."""
    try:
        settings = YAML(typ="safe", pure=True).load(path) or {}
    except FileNotFoundError:
        raise CourseError(
            f"{path} is missing. Run this in a course folder, or make one with `latent init`."
        ) from None
    except YAMLError as error:
        raise CourseError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise CourseError(f"{path} must hold lines of the form `name: value`.")
    return settings


def _as_text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
