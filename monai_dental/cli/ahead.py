"""Working ahead of a loop, in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def ahead(jobs: Iterable[Callable[[], T]], at_once: int) -> Iterator[Callable[[], T]]:
    """For each job in order, a function that returns or raises what it does. At most ``at_once`` are under way."""
    if at_once == 1:
        yield from jobs
        return
    with ThreadPoolExecutor(at_once) as pool:
        started = deque[Callable[[], T]]()
        for job in jobs:
            started.append(pool.submit(job).result)
            if len(started) == at_once:
                yield started.popleft()
        yield from started
