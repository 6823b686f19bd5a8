"""Threads that carry out attempts."""

import queue
import threading
from collections.abc import Callable

from reviewbench.runner.attempt import Attempt


class Workers:
    """They are daemons, so that a request which never returns cannot keep an interrupted runner alive."""

    def __init__(self, number: int, work: Callable[[Attempt], None]) -> None:
        self._work = work
        self._waiting: queue.SimpleQueue[Attempt | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[Attempt | Exception] = queue.SimpleQueue()
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(number)]
        for thread in self._threads:
            thread.start()

    def start(self, attempt: Attempt) -> None:
        self._waiting.put(attempt)

    def finished(self, wait: float) -> list[Attempt]:
        """Everything that is done, after waiting for the first. A worker's bug is raised here."""
        attempts: list[Attempt] = []
        while True:
            try:
                result = self._finished.get(block=not attempts, timeout=wait)
            except queue.Empty:
                return attempts
            if isinstance(result, Exception):
                raise result
            attempts.append(result)

    def close(self) -> None:
        for _ in self._threads:
            self._waiting.put(None)

    def _serve(self) -> None:
        while attempt := self._waiting.get():
            try:
                self._work(attempt)
                self._finished.put(attempt)
            except Exception as error:
                self._finished.put(error)
