"""A dataset's schedule: a cron expression in a time zone, or an interval."""

import re
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from connectors.errors import TastebudError

# Extensions that Prefect rejects, or whose meaning differs between cron implementations.
UNSUPPORTED_CRON_SYNTAX = re.compile(r"(?i)LW|\dL|#|\b(\w+)-\1\b|[\s,]\w+/\S*$")
INTERVAL_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
# Intervals count from a fixed time, so that a restart does not shift them.
INTERVAL_ANCHOR = datetime(2020, 1, 1, tzinfo=UTC)
# Times in a daylight-saving gap are shifted forward, so up to an hour of cron times can be out of order.
CANDIDATE_TIME_COUNT = 60


def parse_interval(schedule: str) -> timedelta | None:
    """Return the interval that `schedule` gives, such as "30m", or None if it is not an interval."""
    match = re.fullmatch(r"([1-9]\d{0,5}) ?([smhd])", schedule.strip().lower())
    return timedelta(**{INTERVAL_UNITS[match[2]]: int(match[1])}) if match else None


def resolve_timezone(timezone: str) -> ZoneInfo:
    """Return the zone with the IANA name `timezone`, or the system's zone for "local"."""
    if timezone != "local":
        return ZoneInfo(timezone)
    try:
        return ZoneInfo(get_localzone_name() or "UTC")
    except (ZoneInfoNotFoundError, ValueError):
        raise TastebudError('The local time zone has no name. Set `timezone` to one such as "Europe/Oslo".') from None


def compute_next_run(schedule: str, timezone: str, after: datetime) -> datetime:
    """Return the first scheduled time that is later than `after`, in `timezone`.

    As in Prefect, a local time that occurs twice fires once, and one in a daylight-saving gap fires after the gap.
    """
    zone = resolve_timezone(timezone)
    if interval := parse_interval(schedule):
        return (after + interval - (after - INTERVAL_ANCHOR) % interval).astimezone(zone)
    # Starting at the previous day's UTC offset, if it was lower, includes the times in a gap that has just passed.
    lookbacks = (timedelta(), timedelta(days=1))
    local_start = min((after - lookback).astimezone(zone).replace(tzinfo=None) + lookback for lookback in lookbacks)
    times = (local_time.replace(tzinfo=zone).astimezone(UTC) for local_time in CronSim(schedule, local_start))
    return min(islice((time for time in times if time > after), CANDIDATE_TIME_COUNT)).astimezone(zone)


def check_schedule(schedule: str) -> str:
    try:
        compute_next_run(schedule, "UTC", datetime.now(UTC))
    except (CronSimError, ValueError):
        raise ValueError('use cron, such as "0 3 * * *", or an interval, such as "30m"') from None
    is_supported_cron = len(schedule.split()) == 5 and not UNSUPPORTED_CRON_SYNTAX.search(schedule.strip())
    if not (parse_interval(schedule) or is_supported_cron):
        raise ValueError("use cron with five fields, and without LW, 5L, 1#2, 5-5, or a weekday such as 1/2")
    return schedule


def check_timezone(timezone: str) -> str:
    try:
        resolve_timezone(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError('use "local" or a name such as "Europe/Oslo"') from None
    return timezone
