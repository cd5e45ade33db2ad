"""Dates and time frames as people write them."""

import re
import time
from datetime import UTC, date, datetime
from typing import Any

from crystalline_web.errors import Invalid

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)|(\d{4})(\d\d)(\d\d)\Z")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED = re.compile(
    rf"(?:[a-z]+,? )??(?:(\d\d?)(?:st|nd|rd|th|\.)?[ -])?({'|'.join(_MONTHS)})[a-z]*\.?[ -]"
    r"(?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4})(?!\d)"
)
_SPAN = re.compile(r"(\d{1,6}) ?(h|d|w|m|y)(?:ours?|ays?|eeks?|onths?|ears?|o)?(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}
_SPOKEN = {"today": "1d", "yesterday": "2d", "last week": "1w", "last month": "1m", "last year": "1y"}


def parse_date(value: Any) -> date | None:
    """None for what is no date, or could be two: 01/02/2026."""
    text = str(value).strip().lower()[:60]
    try:
        if found := _YEAR_FIRST.match(text):
            return date(*map(int, filter(None, found.groups())))
        if (found := _NAMED.match(text)) and (found[1] or found[3]):
            return date(int(found[4]), _MONTHS.index(found[2]) + 1, int(found[1] or found[3]))
        if found := _YEAR_LAST.match(text):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            if found[2] == "." or first > 12 or first == second:
                return date(year, second, first)
            return date(year, first, second) if second > 12 else None
    except ValueError:
        pass
    return None


def day_of(moment: float) -> date:
    return datetime.fromtimestamp(min(max(moment, 0), 2**37), UTC).date()


def utc(moment: float) -> str:
    """As files and answers spell a time."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def start_of(day: date) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()


def since(timeframe: str) -> float:
    """When a time frame such as `7d`, `2 weeks` or `2026-05-02` starts."""
    text = timeframe.strip().lower()
    if span := _SPAN.fullmatch(_SPOKEN.get(text, text)):
        return time.time() - int(span[1]) * _HOURS[span[2]] * 3600
    if day := parse_date(text):
        return start_of(day)
    raise Invalid(f"{timeframe!r} is not a time frame; write 24h, 7d, 2w, 3m, 1y or a date like 2026-05-02")
