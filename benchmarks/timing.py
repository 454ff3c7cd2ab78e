"""Times a call in this process."""

from collections.abc import Callable
from time import perf_counter, process_time
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Timing(NamedTuple):
    wall: float
    cpu: float


def time_call(function: Callable[[], Result]) -> tuple[Timing, Result]:
    wall, cpu = perf_counter(), process_time()
    result = function()
    return Timing(perf_counter() - wall, process_time() - cpu), result
