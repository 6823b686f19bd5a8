"""Where a pull request is, read from its web address."""

import re
from dataclasses import dataclass

_PULL_REQUEST = re.compile(r"(https?)://(?:www\.)?([^/@\s]+)/([\w.-]+/[\w.-]+)/pull/(\d+)(?:[/?#].*)?")


@dataclass(frozen=True)
class PullRequest:
    scheme: str
    host: str
    repository: str
    number: int

    @classmethod
    def at(cls, url: str | None) -> "PullRequest | None":
        found = _PULL_REQUEST.fullmatch((url or "").strip())
        return cls(found[1], found[2].lower(), found[3], int(found[4])) if found else None

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}/{self.repository}/pull/{self.number}"

    @property
    def is_hosted_by_github(self) -> bool:
        return self.host == "github.com" or self.host.endswith(".ghe.com")

    def api(self, api_url: str | None = None) -> str:
        usual = f"https://api.{self.host}" if self.is_hosted_by_github else f"{self.scheme}://{self.host}/api/v3"
        return f"{(api_url or usual).rstrip('/')}/repos/{self.repository}"
