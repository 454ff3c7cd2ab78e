"""Prefect's server must compute the run times that `serve` and `status` announce."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest

from pipelines.config.dataset import DatasetConfig
from pipelines.config.schedule import check_schedule, compute_next_run

SCHEDULES = ["0 3 * * *", "30 2 * * *", "*/20 * * * *", "0 0 */2 * 1", "0 0 13 * fri", "0 9 L * *", "0 9 * * 1-5/2"]
SCHEDULES += ["15 1-3 * * 7", "0 0 1 * */3", "5/25 */5 * jan-oct *", "0 3 */5 * *", "0 23/6 * * *"]
SCHEDULES += ["45s", "90m", "1d", "36h"]
CRON_FIELDS = [
    ["0", "59/7", "5,35"],
    ["3", "23/6", "2-22/11"],
    ["*", "*/5", "*/2", "1,30", "2,31", "L,30", "L,1,31", "29", "31/2", "1-31", "2-31,L", "13", "30,31", "1,29"],
    ["*", "*", "12/2", "feb-apr", "*/2", "2"],
    ["*", "*", "*/2", "0-6", "1-7", "sun", "5-7", "1,4"],
]
DAYLIGHT_SAVING_CHANGES = [datetime(2027, 3, 28, 1, tzinfo=UTC), datetime(2027, 10, 31, 1, tzinfo=UTC)]
MONTH_ENDS = [
    datetime(2027, 2, 27, 12, tzinfo=UTC),
    datetime(2028, 2, 20, tzinfo=UTC),
    datetime(2027, 4, 29, tzinfo=UTC),
]
TIMEZONE = "Europe/Oslo"


@pytest.fixture(autouse=True)
def prefect_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))


def assert_prefect_agrees(schedule, start_times, run_count):
    from prefect.server.schemas.schedules import CronSchedule, IntervalSchedule

    from pipelines.scheduling.schedules import build_schedules

    server_schedules = [
        CronSchedule(cron=given.cron, timezone=given.timezone, day_or=given.day_or)
        if given.cron
        else IntervalSchedule(interval=given.interval, anchor_date=given.anchor_date, timezone=given.timezone)
        for given in build_schedules(DatasetConfig(name="data", schedule=schedule, timezone=TIMEZONE))
    ]
    for after in start_times:
        dates = [date for each in server_schedules for date in asyncio.run(each.get_dates(run_count, start=after))]
        assert dates
        for timestamp in sorted({date.timestamp() for date in dates})[:run_count]:
            after = compute_next_run(schedule, TIMEZONE, after.astimezone(UTC))
            assert after.timestamp() == timestamp, (schedule, after)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_run_times_agree_around_daylight_saving_changes(schedule):
    generator = random.Random(schedule)
    offsets = [timedelta(hours=generator.uniform(-hours, hours)) for hours in [2] * 15 + [30] * 5 + [4000] * 5]
    assert_prefect_agrees(schedule, [generator.choice(DAYLIGHT_SAVING_CHANGES) + offset for offset in offsets], 1)


def test_run_times_of_random_expressions_agree_around_short_months():
    generator = random.Random(0)
    for _ in range(60):
        schedule = " ".join(map(generator.choice, CRON_FIELDS))
        try:
            check_schedule(schedule)
        except ValueError:
            continue  # it never fires, as 30 February does not
        assert_prefect_agrees(schedule, [time + timedelta(seconds=7) for time in MONTH_ENDS], 4)


@pytest.mark.parametrize(
    "schedule", ["0 0 3 * * *", "0 3 31 2 *", "daily", "0m", "0 3 LW * *", "0 3 5-5 * *", "0 3 * * 1/2"]
)
def test_an_unsupported_schedule_is_rejected(project, schedule):
    project.update_config(schedule=schedule)
    assert "use cron" in project.run_command("status", exit_code=1).stderr
