"""Times as people and LMSs write them. Like nbgrader, the gradebook holds UTC with no zone."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil.parser import isoparse

WRITTEN = re.compile(r"(\d{4}-\d\d-\d\d)(?:[ T]+(\d\d?:\d\d)(:\d\d(?:\.\d+)?)?)? *(\S*)")
HOURS_FROM_UTC = {
    "BRT": -3, "BRST": -2, "GMT": 0, "BST": 1, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def parse_time(text: str, zone: tzinfo, *, to_the_end: bool = False) -> datetime:
    """A time with no zone is in `zone`. `to_the_end` reads 23:59 as 23:59:59, as deadlines do."""
    if not (found := WRITTEN.fullmatch(text.strip())):
        raise ValueError(f"{text.strip()[:60]!r} is not a time written as 2027-03-10 23:59")
    day, clock, seconds, zone_name = found.groups()
    clock = clock or ("23:59" if to_the_end else "00:00")
    local = isoparse(f"{day}T{clock:0>5}{seconds or (':59' if to_the_end else '')}")
    if zone_name and zone_name != local.replace(tzinfo=zone).tzname():
        zone = _zone(zone_name)
    return local.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None)


def shown_time(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.replace(tzinfo=UTC).astimezone(zone):%Y-%m-%d %H:%M} ({zone})"


def _zone(name: str) -> tzinfo:
    if name in HOURS_FROM_UTC:
        return timezone(timedelta(hours=HOURS_FROM_UTC[name]))
    try:
        offset = re.fullmatch(r"Z|[+-][\d:]+", name) and isoparse(f"2000-01-01T00{name}").tzinfo
        return offset or ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name[:60]!r} is not a known time zone") from None
