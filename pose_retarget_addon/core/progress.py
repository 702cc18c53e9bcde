"""Long jobs are generators that yield the share done, so that a caller can show progress or stop between steps."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")
Job = Generator[float, None, T]


def finish(job: Job[T]) -> T:
    try:
        while True:
            next(job)
    except StopIteration as done:
        return done.value


def within(job: Job[T], start: float, stop: float) -> Job[T]:
    """The same job, as one stretch of a longer one."""
    try:
        while True:
            yield start + (stop - start) * next(job)
    except StopIteration as done:
        return done.value
    finally:
        job.close()
