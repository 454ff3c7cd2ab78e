"""Converts a dataset's schedule to Prefect schedules that fire at exactly the times of `compute_next_run`."""

from calendar import monthrange
from collections.abc import Set
from datetime import datetime

from cronsim import CronSim
from prefect.schedules import Cron, Interval, Schedule

from pipelines.config.dataset import DatasetConfig
from pipelines.config.schedule import INTERVAL_ANCHOR, parse_interval, resolve_timezone

LEAP_YEAR = 2020
MIN_MONTH_LENGTH = 28
ALL_MINUTES, ALL_HOURS, ALL_MONTHS = frozenset(range(60)), frozenset(range(24)), frozenset(range(1, 13))
ALL_DAYS, ALL_WEEKDAYS = frozenset(range(1, 32)), frozenset(range(7))


def build_schedules(dataset: DatasetConfig, *, is_active: bool = True) -> list[Schedule]:
    if interval := parse_interval(dataset.schedule):
        return [Interval(interval, anchor_date=INTERVAL_ANCHOR, timezone="UTC", active=is_active)]
    timezone = resolve_timezone(dataset.timezone).key
    # Prefect's parser misreads some ranges and steps, such as the hours `23/6`, so it gets only lists of values.
    cron = CronSim(dataset.schedule, datetime.min)
    time_fields = f"{format_field(cron.minutes, ALL_MINUTES)} {format_field(cron.hours, ALL_HOURS)}"
    month_field = format_field(cron.months, ALL_MONTHS)
    return [
        Cron(
            f"{time_fields} {format_field(days, ALL_DAYS)} {month_field} {format_field(weekdays, ALL_WEEKDAYS)}",
            timezone=timezone,
            day_or=not cron.day_and,
            active=is_active,
        )
        for days, weekdays in split_day_fields(cron)
    ]


def split_day_fields(cron: CronSim) -> list[tuple[Set[int], Set[int]]]:
    """Return one or two (days of the month, weekdays) pairs that together match the same dates as `cron`."""
    weekdays = {weekday % 7 for weekday in cron.weekdays if isinstance(weekday, int)}
    if cron.days >= ALL_DAYS or weekdays == ALL_WEEKDAYS:
        if not cron.day_and:  # a date need only match one of the two fields
            return [(ALL_DAYS, ALL_WEEKDAYS)]
        if cron.days >= ALL_DAYS:
            return [(ALL_DAYS, weekdays)]
    # Prefect raises an error for days that never occur.
    max_month_length = max(monthrange(LEAP_YEAR, month)[1] for month in cron.months)
    days = {day for day in cron.days if day <= max_month_length} or ALL_DAYS
    # Looking for 31 February, Prefect advances to 3 March, and skips any day of the same list in between.
    late_days = {day for day in days if day > MIN_MONTH_LENGTH}
    if days != ALL_DAYS and late_days and days & {1, 2, CronSim.LAST}:
        return [(days - late_days, weekdays), (late_days, weekdays if cron.day_and else ALL_WEEKDAYS)]
    return [(days, weekdays)]


def format_field(values: Set[int], all_values: Set[int]) -> str:
    if values == all_values:
        return "*"
    return ",".join("L" if value == CronSim.LAST else str(value) for value in sorted(values))
