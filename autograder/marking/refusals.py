"""Why the app did not do what a marker asked. Each message says what to do next."""

import re


class Refused(Exception):
    """What was typed cannot be stored."""

    status = 422


class Clash(Refused):
    """Something has changed since the marker's screen was drawn."""

    status = 409


def read_number(text: str, what: str) -> float | None:
    """A number with a decimal point or comma, or None for an empty field."""
    plain = text.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if plain and not re.fullmatch(r"[-+]?([0-9]{1,6}\.?[0-9]*|\.[0-9]+)", plain):
        raise Refused(
            f"{what} must be a number such as 2.5, and not \u201c{text.strip()[:40]}\u201d."
        )
    return round(float(plain), 4) + 0.0 if plain else None
