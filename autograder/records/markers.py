"""Who may use the marking app. Each has a token, of which a backup reveals nothing."""

import hashlib
import secrets

from nbgrader.api import Gradebook

from autograder.records.marks import now
from autograder.records.tables import Marker, transaction


def issue_token(gradebook: Gradebook, name: str) -> str:
    """A new token for this marker. Their earlier one stops working."""
    token = secrets.token_urlsafe(24)
    with transaction(gradebook):
        gradebook.db.merge(Marker(name=name, token_digest=_digest(token), time=now()))
    return token


def revoke_token(gradebook: Gradebook, name: str) -> None:
    """Their marks and their name in the history stay."""
    with transaction(gradebook):
        gradebook.db.query(Marker).filter_by(name=name).update(
            {"token_digest": None, "time": now()}
        )


def marker_with(gradebook: Gradebook, token: str) -> str | None:
    """The name of the marker whose token this is."""
    name: str | None = (
        gradebook.db.query(Marker.name).filter_by(token_digest=_digest(token)).scalar()
    )
    return name


def markers(gradebook: Gradebook) -> list[Marker]:
    """By name."""
    return list(gradebook.db.query(Marker).order_by(Marker.name))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
