"""Spreads batches of work on a study over the machine's processors."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from reviewbench.store.study_store import Store

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_MOST_WORKERS = 4
# Below this, starting the processes takes longer than they save.
_FEWEST_BATCHES = 4


def in_parallel(work: Callable[[Store, Batch], Result], store: Store, batches: Sequence[Batch]) -> Iterator[Result]:
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    if workers < 2 or len(batches) < _FEWEST_BATCHES:
        yield from (work(store, batch) for batch in batches)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent) as pool:
        yield from pool.map(partial(_work_on, work, store.folder), batches)


def _work_on(work: Callable[[Store, Batch], Result], folder: Path, batch: Batch) -> Result:
    store = Store(folder)
    try:
        return work(store, batch)
    finally:
        store.engine.dispose()


def _end_with_parent() -> None:
    """A worker whose parent is killed would otherwise wait for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
