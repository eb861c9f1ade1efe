"""This module tells that a date is the same, however a file spells or counts it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_ISO = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[ t]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:z|utc|[-+]\d\d(?::?\d\d)?)?)?", re.ASCII
)
_DURATION = re.compile(
    r"(\d+) days?,? (\d\d?):(\d\d):(\d\d(?:\.\d+)?)|p(?=t?\d)(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s)?)?",
    re.ASCII,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_MS = 86_400_000
_SPREADSHEET_EPOCH = 25_569
"""The day that spreadsheets number 1 January 1970."""
LEAST_EPOCH = 10**8
"""Smaller numbers are not taken for seconds, since they would be before 1973."""


@dataclass(frozen=True, slots=True)
class Moment:
    ms: int
    """Since 1970. It is as fine as `DataFrame.to_json` keeps. A time with no zone is taken as UTC."""


def moment_written(text: str) -> Moment | None:
    """`text` is in lower case. Only year-first dates have one reading."""
    if not _ISO.fullmatch(text):
        return None
    try:
        time = datetime.fromisoformat(re.sub(r" ?(?:z|utc)$| (?=[-+])", "", text.replace("/", "-")))
        return Moment((time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1))
    except ValueError:
        return None


def duration_ms(text: str) -> int | None:
    """As pandas prints one, or in ISO 8601. `DataFrame.to_json` writes the number."""
    if not (found := _DURATION.fullmatch(text)):
        return None
    parts = found.groups()[:4] if found[1] else found.groups()[4:]
    return round(sum(float(part or 0) * ms for part, ms in zip(parts, (_DAY_MS, 3_600_000, 60_000, 1000), strict=True)))


def moment_counted(number: int | float, known: frozenset[Moment]) -> Moment | None:
    """The reading that gives one of the suite's moments; or else milliseconds, if it is large enough for an epoch."""
    if abs(number) > 2**63:
        return None
    counts = number, number * 1000, number // 1000, number // 10**6, (number - _SPREADSHEET_EPOCH) * _DAY_MS
    digits = str(number)
    readings = [*(Moment(round(ms)) for ms in counts), moment_written(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}")]
    return next((each for each in readings if each in known), readings[0] if abs(number) >= LEAST_EPOCH else None)


def counted_like(moment: Moment, example: int | float) -> int | float:
    """In the unit that the example's size shows: seconds, or a thousandth, millionth or billionth of one."""
    if (size := abs(example)) < 10**11:
        return moment.ms / 1000
    return moment.ms * (1 if size < 10**14 else 1000 if size < 10**17 else 10**6)
