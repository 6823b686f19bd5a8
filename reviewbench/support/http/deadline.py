"""The time that a piece of work has left."""

import threading
import time

from reviewbench.support.failures import Cause, Failure, Stop


class Deadline:
    def __init__(self, seconds: float, cancelled: threading.Event | None = None) -> None:
        self._seconds = seconds
        self._ends_at = time.monotonic() + seconds
        self._cancelled = cancelled or threading.Event()

    def remaining(self) -> float:
        """Raises Failure once the time is up or the work is cancelled."""
        if self._cancelled.is_set():
            raise Failure(Stop.INTERRUPTED, "the runner was interrupted")
        left = self._ends_at - time.monotonic()
        if left <= 0:
            raise self.missed()
        return left

    def missed(self) -> Failure:
        return Failure(Cause.TIMEOUT, f"not finished after {self._seconds:g} seconds")

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.remaining()
