"""Polling for a state that another process or thread reaches asynchronously."""

import time

import pytest


def wait_until(condition, timeout=180, interval=0.2):
    """Call `condition` every `interval` seconds and return its first truthy result; fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"The condition was still false after {timeout} s.")
        time.sleep(interval)
    return result
