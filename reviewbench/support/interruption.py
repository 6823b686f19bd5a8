"""Turns Ctrl-C into a request to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_interruption(stop: Callable[[], None]) -> Iterator[None]:
    """KeyboardInterrupt could strike in the middle of storing an answer that was paid for."""
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                handlers.callback(signal.signal, number, signal.signal(number, lambda *_: stop()))
        yield
