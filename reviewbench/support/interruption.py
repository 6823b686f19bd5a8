"""Turns Ctrl-C, a kill or a closed terminal into a request to stop."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_interruption(stop: Callable[[], None]) -> Iterator[None]:
    """KeyboardInterrupt could strike in the middle of storing an answer that was paid for."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup, the work is meant to outlive its terminal.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                handlers.callback(signal.signal, number, signal.signal(number, lambda *_: stop()))
        yield
