"""The working copy's queue of writes."""

from threading import Event

import pytest

from pipelines.config.loading import load_config
from pipelines.warehouse.working_copy import WorkingCopy


def test_writes_run_in_order_without_blocking_and_stop_at_the_first_error(project, monkeypatch):
    monkeypatch.setattr("pipelines.warehouse.working_copy.count_available_cores", lambda: 2)
    project.update_config(threads=2)
    is_released, results = Event(), []
    with WorkingCopy(load_config(project.config).get_dataset("data")) as working_copy:
        working_copy.open_database()
        working_copy.submit_write(lambda _: results.append(is_released.wait(timeout=30)))
        for divisor in (1, 0, 2):
            working_copy.submit_write(lambda _, divisor: results.append(10 // divisor), divisor)
        is_released.set()
        with pytest.raises(ZeroDivisionError):
            working_copy.wait_for_connection()
    assert results == [True, 10]
