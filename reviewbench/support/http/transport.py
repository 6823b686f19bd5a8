"""HTTP within a deadline, with retries. Nothing is cached."""

import json
import random
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from itertools import count
from typing import Any, TypeVar

import httpx

from reviewbench.support import limits
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.http.keys import Redactor
from reviewbench.support.json_text import dig
from reviewbench.support.writing.phrases import excerpt

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
_CONNECT_SECONDS = 20
_KEEP_ALIVE_SECONDS = 60
_STREAM_OVERHEAD = 4
"""A stream wraps every few characters in an event, so it may be this many times larger than a reply."""

Result = TypeVar("Result")


class Transient(Failure):
    """A failure that may pass."""

    wait: float | None = None
    """How long the server asked us to wait."""
    unanswered = False
    """The request may have been served, and charged for, with no reply."""


@dataclass
class Response:
    status: int
    headers: httpx.Headers
    text: str
    next_page: str | None

    @cached_property
    def body(self) -> Any:
        """None unless it is JSON."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None

    def complaint(self) -> str:
        said = dig(self.body, "error.message") or dig(self.body, "message") or dig(self.body, "error") or self.text
        return f"HTTP {self.status}: {excerpt(said, 500)}"

    def transient(self, cause: Cause) -> Transient:
        failure = Transient(cause, self.complaint(), output=self.text)
        failure.wait = _requested_wait(self.headers)
        return failure


class Transport:
    def __init__(self, headers: Mapping[str, str], redact: Redactor) -> None:
        self._headers = {"User-Agent": "reviewbench", **headers}
        self.redact = redact

    def send(self, url: str, deadline: Deadline, *, body: Any = None, accept: str | None = None) -> Response:
        """POST the body, or GET. Only a GET follows redirects, so a diff goes nowhere but to the stated address."""
        left = deadline.remaining()
        try:
            with _client().stream(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers=self._headers | ({"Accept": accept} if accept else {}),
                timeout=httpx.Timeout(left, connect=min(left, _CONNECT_SECONDS)),
                follow_redirects=body is None,
                extensions={"trace": _keep_alive},
            ) as response:
                text = self.redact(_read(response, deadline).decode("utf-8-sig", errors="replace"))
                return Response(response.status_code, response.headers, text, dig(response.links, "next.url"))
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            raise deadline.missed() from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            deadline.remaining()
            absent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.InvalidURL | UnicodeError)
            failure = Transient(Cause.CONNECTION, self.redact(f"{url}: {error or 'no reply'}"), absent=absent)
            failure.unanswered = not absent
            raise failure from None


def with_retries(
    request: Callable[[], Result], retries: int, deadline: Deadline, waited: Callable[[float], None] = lambda _: None
) -> Result:
    for tries in count():
        try:
            return request()
        except Transient as failure:
            backoff = min(FIRST_WAIT_SECONDS * 2**tries, LONGEST_WAIT_SECONDS) * random.uniform(0.75, 1)
            wait = backoff if failure.wait is None else failure.wait
            if tries >= retries or wait >= deadline.remaining():
                raise
            deadline.sleep(wait)
            waited(wait)
    raise AssertionError


def _read(response: httpx.Response, deadline: Deadline) -> bytearray:
    is_stream = "text/event-stream" in response.headers.get("content-type", "")
    content, most = bytearray(), limits.ARM_OUTPUT_BYTES * (_STREAM_OVERHEAD if is_stream else 1)
    with _hanging_up_at(deadline, response) if is_stream else nullcontext():
        for chunk in response.iter_bytes():
            content += chunk
            deadline.remaining()
            if len(content) > most:
                raise Failure(Cause.CUT_OFF, f"the reply passed the limit of {most // limits.MEGABYTE} MB")
    deadline.remaining()
    return content


@contextmanager
def _hanging_up_at(deadline: Deadline, response: httpx.Response) -> Iterator[None]:
    """The read timeout starts again with every chunk, so a stream that stalls late would outlast the deadline."""

    def hang_up() -> None:
        with suppress(OSError):
            socket.socket.shutdown(response.extensions["network_stream"].get_extra_info("socket"), socket.SHUT_RDWR)

    timer = threading.Timer(deadline.remaining(), hang_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _keep_alive(event: str, details: dict[str, Any]) -> None:
    """Routers drop a connection that is silent while a model thinks. httpx's own option would turn proxies off."""
    if event.endswith(".connect_tcp.complete"):
        connection = details["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        # Each system has only some of these.
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):
            with suppress(AttributeError, OSError):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEP_ALIVE_SECONDS)


def _requested_wait(headers: httpx.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if headers.get(name, "").replace(".", "", 1).isdecimal():
            return float(headers[name]) * unit
    try:
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    except ValueError:
        return None


_threads = threading.local()
_setting_up = threading.Lock()


def _client() -> httpx.Client:
    """One for each thread: a shared pool checks every connection on every request."""
    if not hasattr(_threads, "client"):
        with _setting_up:
            _threads.client = httpx.Client(verify=_certificates())
    client: httpx.Client = _threads.client
    # A cookie would carry state from one review into the next.
    client.cookies.clear()
    return client


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
