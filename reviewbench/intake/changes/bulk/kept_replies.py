"""GitHub's replies, kept on disk until a long read is whole, so that it can resume after a rate limit."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx

from reviewbench.intake.github_api import JSON, GitHub
from reviewbench.intake.pull_request_address import PullRequest
from reviewbench.support.files import replace_file
from reviewbench.support.hashing import digest
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.http.transport import Response

_SECONDS = 50
"""For one request. A rate limit that lasts longer is reported, not waited for in silence."""


class ResumingGitHub(GitHub):
    def __init__(self, pull: PullRequest, api_url: str | None, token_env: str | None, folder: Path) -> None:
        super().__init__(pull, Deadline(_SECONDS), api_url, token_env)
        self._folder = folder
        self.version = ""
        """Of the pull request that is being read. What was kept of another version is not used."""

    def get(self, path: str, accept: str = JSON) -> Response:
        ask = super().get
        return Response(200, httpx.Headers(), self._kept(path, accept, lambda: ask(path, accept).text), None)

    def every(self, path: str) -> list[Any]:
        ask = super().every
        return list(self._kept(path, "every page", lambda: ask(path)))

    def _kept(self, path: str, form: str, ask: Callable[[], Any]) -> Any:
        file = self._folder / f"{digest(self._root, self.version, path, form)}.json"
        if file.is_file():
            return json.loads(file.read_bytes())
        answer = ask()
        self._folder.mkdir(parents=True, exist_ok=True)
        replace_file(file, json.dumps(answer))
        return answer

    def _get(self, url: str, accept: str) -> Response:
        self._deadline = Deadline(_SECONDS)
        return super()._get(url, accept)
