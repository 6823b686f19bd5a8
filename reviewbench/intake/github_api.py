"""GitHub's REST API."""

import os
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urlsplit

from reviewbench.intake.outputs.forge_posts import Push, pushes_in
from reviewbench.intake.pull_request_address import PullRequest
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.http.keys import Redactor, read_key
from reviewbench.support.http.transport import Response, Transport, with_retries

JSON = "application/vnd.github+json"
PLACES_OF_POSTS = ("pulls/{}/comments", "pulls/{}/reviews", "issues/{}/comments")

_RETRIES = 3
_MOST_PAGES = 1000


class GitHub:
    def __init__(self, pull: PullRequest, deadline: Deadline, api_url: str | None, token_env: str | None) -> None:
        self._root = pull.api(api_url)
        self._deadline = deadline
        # As with `gh`, a token for github.com is never sent to a host that a case merely names.
        usual = ("GH_TOKEN", "GITHUB_TOKEN")
        names = usual if pull.is_hosted_by_github else ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
        self._variable = token_env or next(filter(os.environ.get, names), None)
        self._advice = f"Check the token in {self._variable}" if self._variable else f"Put a token in {names[1]}"
        headers = {"Authorization": f"Bearer {read_key(self._variable)}"} if self._variable else {}
        # GitHub is sent no other secret, and a wrong guess would alter the diffs and paths that it sends.
        self._transport = Transport(headers, Redactor([self._variable], guesses=False))

    def get(self, path: str, accept: str = JSON) -> Response:
        return self._get(f"{self._root}/{path}", accept)

    def every(self, path: str) -> list[Any]:
        return list(self.listed(path))

    def listed(self, path: str, **query: str) -> Iterator[Any]:
        """A page is asked for only once the one before has been used."""
        response = self._get(f"{self._root}/{path}?{urlencode(query | {'per_page': 100})}", JSON)
        for _ in range(_MOST_PAGES):
            if not isinstance(response.body, list):
                raise Failure(Cause.UNPARSEABLE, f"{self._root}/{path} did not answer with a list")
            yield from response.body
            if response.next_page is None:
                return
            if urlsplit(response.next_page)[:2] != urlsplit(self._root)[:2]:
                raise Failure(Cause.REJECTED, f"the next page of {self._root}/{path} is on another host")
            response = self._get(response.next_page, JSON)
        raise Failure(Cause.CUT_OFF, f"{self._root}/{path} has more than {_MOST_PAGES:,} pages")

    def posts(self, number: int) -> list[Any]:
        return [item for place in PLACES_OF_POSTS for item in self.every(place.format(number))]

    def pushes(self, number: int) -> list[Push]:
        try:
            return list(pushes_in(self.every(f"pulls/{number}/commits")))
        except Failure as failure:
            if not failure.absent:
                raise
            return []

    def _get(self, url: str, accept: str) -> Response:
        return with_retries(lambda: self._once(url, accept), _RETRIES, self._deadline)

    def _once(self, url: str, accept: str) -> Response:
        response = self._transport.send(url, self._deadline, accept=accept)
        if response.status < 300:
            return response
        if response.status >= 500:
            raise response.transient(Cause.SERVER_ERROR)
        exhausted = response.headers.get("x-ratelimit-remaining") == "0"
        limited = exhausted or "retry-after" in response.headers or "rate limit" in response.text.lower()
        if response.status == 429 or (response.status == 403 and limited):
            failure, reset = response.transient(Cause.RATE_LIMIT), response.headers.get("x-ratelimit-reset", "")
            if failure.wait is None:
                failure.wait = max(int(reset) - time.time(), 0) + 1 if exhausted and reset.isdecimal() else 60
            failure.args = (f"{failure} Try again in {failure.wait / 60:.0f} minutes. {self._advice}",)
            raise failure
        if response.status in (406, 422):
            raise Failure(Cause.TOO_LARGE, response.complaint())
        cause = Stop.WRONG_KEY if response.status == 401 else Cause.REJECTED
        raise Failure(cause, f"{url}: {response.complaint()}. {self._advice}", absent=response.status == 404)


def pull_request_at(url: str) -> PullRequest:
    pull = PullRequest.at(url)
    if pull is None:
        raise UserError("That is not a pull request's address. Give https://HOST/OWNER/NAME/pull/NUMBER.")
    return pull
