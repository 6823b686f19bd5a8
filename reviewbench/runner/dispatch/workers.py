"""Threads that carry out reviews, or calls to a model."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")


class Workers(Generic[Job, Done]):
    """They are daemons, so that a request which never returns cannot keep an interrupted command alive."""

    def __init__(self, number: int, work: Callable[[Job], Done]) -> None:
        self._number, self._work = number, work
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[Done | Exception] = queue.SimpleQueue()
        self._bug: Exception | None = None
        for _ in range(number):
            threading.Thread(target=self._serve, daemon=True).start()

    def start(self, job: Job) -> None:
        self._waiting.put(job)

    def finished(self, wait: float) -> list[Done]:
        """Everything that is done, after waiting for the first. A worker's bug is raised once that is handed over."""
        done: list[Done] = []
        with suppress(queue.Empty):
            while True:
                result = self._finished.get(block=not (done or self._bug), timeout=wait)
                if isinstance(result, Exception):
                    self._bug = result
                else:
                    done.append(result)
        if self._bug and not done:
            bug, self._bug = self._bug, None
            raise bug
        return done

    def close(self) -> None:
        for _ in range(self._number):
            self._waiting.put(None)

    def _serve(self) -> None:
        while (job := self._waiting.get()) is not None:
            try:
                self._finished.put(self._work(job))
            except Exception as error:
                self._finished.put(error)
