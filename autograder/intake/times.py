"""Reading a time as a person or an LMS writes it, with no guess."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from autograder.course.errors import CourseError

MAX_LENGTH = 100
DURATION = re.compile(r"\+?(\d{1,4}(?:[.,]\d\d?)?) ?(?:(w)(?:eeks?)?|(d)(?:ays?)?|h(?:ours?|rs?)?)")


def read_time(text: str) -> datetime:
    """It has a zone if the text names one. A date alone stands for the end of that day."""
    cure = "Write it as 2027-02-01 23:59, with a zone such as America/Chicago if you like."
    clock, _, place = text.strip().rpartition(" ")
    try:
        zone = ZoneInfo(place) if re.fullmatch(r"[A-Z]\w+/[\w/+-]+", place) else None
        # dateutil would read UTC+2 as two hours behind.
        clock = re.sub(r"(?:UTC|GMT)(?=[+-])", "", clock if zone else text.strip())
        if len(clock) > MAX_LENGTH or not re.search(r"(?<![\d:+])2\d{3}(?!\d)", clock):
            raise ValueError("no year")
        # Whatever the text leaves open comes out differently in these two readings.
        time, other = (
            parser.parse(clock, default=datetime(2000, n, n, n), dayfirst=first, tzinfos=_offset)
            for n, first in ((1, False), (3, not re.match(r"\d{4}", clock)))
        )
    except (ValueError, OverflowError, KeyError, OSError):
        raise CourseError(f"{text!r} is not a date that can be read. {cure}") from None
    if time.date() != other.date():
        raise CourseError(f"{text!r} is ambiguous: it could be more than one day. {cure}")
    if time.hour != other.hour:
        time = time.replace(hour=23, minute=59, second=59)
    return time.replace(tzinfo=zone) if zone else time


def read_duration(text: str) -> timedelta | None:
    """Read `2 days`, `36h` or `1 week`."""
    if not (found := DURATION.fullmatch(" ".join(text.lower().split()))):
        return None
    hours = 7 * 24 if found[2] else 24 if found[3] else 1
    return timedelta(hours=hours * float(found[1].replace(",", ".")))


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    if name and seconds is None:
        raise ValueError("an abbreviation such as CST stands for several zones")
    return None if seconds is None else timezone(timedelta(seconds=seconds))
