"""A repository's pull requests, each at a commit that the named bots all reviewed."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reviewbench.domain.diff import CONTEXT, files_of_stored_diff
from reviewbench.intake.changes.bulk.harvest import Candidate, FrozenCase, Harvest, gather
from reviewbench.intake.changes.bulk.kept_replies import ResumingGitHub
from reviewbench.intake.changes.bulk.selection import Selection
from reviewbench.intake.changes.bulk.skipping import (
    ChangedLines,
    Skip,
    skip_by_author,
    skip_by_content,
    skip_by_outline,
)
from reviewbench.intake.changes.change import Change
from reviewbench.intake.changes.commit_range import RangeReader, merge_base_of
from reviewbench.intake.changes.merge_messages import without_numbers
from reviewbench.intake.changes.pull_request import describe, fetch_diff, fetch_files
from reviewbench.intake.markdown.cited_locations import ReviewedCode
from reviewbench.intake.outputs.forge_posts import moment, posts_in
from reviewbench.intake.outputs.review_threads import posts_by, read_posts
from reviewbench.intake.pull_request_address import PullRequest
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.git import Git
from reviewbench.support.json_text import dig

_REPOSITORY = re.compile(r"(?:(https?)://)?(?:([^/@\s]+)/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?")
_MOST_UNREVIEWED = 200
"""In a row. Beyond that a login is misspelt, or its bot was not yet installed."""


def repository_at(name: str) -> PullRequest:
    """The address of its pull requests, with no number yet."""
    found = _REPOSITORY.fullmatch(name.strip())
    if not found or (found[1] and not found[2]):
        raise UserError(f"Give {option('prs')} as OWNER/NAME, or https://HOST/OWNER/NAME.")
    return PullRequest(found[1] or "https", (found[2] or "github.com").lower().removeprefix("www."), found[3], 0)


@dataclass
class PullRequestSource:
    address: PullRequest
    selection: Selection
    branch: str | None
    clone: Git | None
    api_url: str | None
    token_env: str | None
    kept_in: Path

    def harvest(self, frozen: list[FrozenCase], on_progress: Callable[[int], None]) -> Harvest:
        github = ResumingGitHub(self.address, self.api_url, self.token_env, self.kept_in)
        try:
            harvest = gather(self.address.repository, self._candidates(github, frozen), self.selection, on_progress)
        except Failure as failure:
            resume = " Run the same command again, and it goes on from there." if self.kept_in.is_dir() else ""
            said = f"{self.address.repository}: {str(failure).rstrip('.')}. Nothing was frozen.{resume}"
            raise UserError(said) from failure
        shutil.rmtree(self.kept_in, ignore_errors=True)
        return harvest

    def _candidates(self, github: ResumingGitHub, frozen: list[FrozenCase]) -> Iterator[Candidate]:
        by_url = {pull.url.casefold(): case for case in frozen if (pull := PullRequest.at(case.url))}
        unreviewed = 0
        for about in self.selection.ordered((about["number"], about) for about in self._listed(github)):
            pull = PullRequest.at(about.get("html_url")) or replace(self.address, number=about["number"])
            github.version = f"{about.get('updated_at')} {about['head']['sha']}"
            candidate = self._candidate(github, pull, about, by_url.get(pull.url.casefold()))
            yield candidate
            if candidate is not Skip.BOT:
                unreviewed = unreviewed + 1 if candidate is Skip.NOT_REVIEWED else 0
            if unreviewed == _MOST_UNREVIEWED:
                return

    def _listed(self, github: ResumingGitHub) -> Iterator[dict[str, Any]]:
        query = {"state": "all", "sort": "created", "direction": "desc"} | (
            {"base": self.branch} if self.branch else {}
        )
        seen = set()
        for about in github.listed("pulls", **query):
            if not (isinstance(dig(about, "number"), int) and dig(about, "base.sha") and dig(about, "head.sha")):
                raise Failure(Cause.UNPARSEABLE, f"{self.address.api(self.api_url)} did not answer as GitHub does")
            opened = datetime.fromtimestamp(moment(about.get("created_at")) or 0, UTC)
            if self.selection.since and opened.date() < self.selection.since:
                return
            # One that is opened meanwhile pushes another on to the next page.
            if self.selection.covers(opened) and about["number"] not in seen:
                seen.add(about["number"])
                yield about

    def _candidate(
        self, github: ResumingGitHub, pull: PullRequest, about: dict[str, Any], known: FrozenCase | None
    ) -> Candidate:
        if skip := skip_by_author(self.selection, str(dig(about, "user.login"))):
            return skip
        heads = [about["head"]["sha"]]
        if self.selection.reviewed_by:
            heads = _reviewed_commits(github, pull, self.selection.reviewed_by, heads[0])
            if not heads:
                return Skip.NOT_REVIEWED
            if known and known.head not in heads:
                return Skip.OTHER_COMMIT
        change = self._read(github, pull, about, heads[0])
        if isinstance(change, Skip):
            return change
        files = [
            ChangedLines(file.path, sum(line.kind != CONTEXT for line in file.lines))
            for file in files_of_stored_diff(change.values["diff"])
        ]
        if passed_over := skip_by_outline(self.selection, files) or known:
            return passed_over
        if not change.repository:
            fetch_files(github, change)
        describe(change, pull, without_numbers(str(about.get("title") or "")), about.get("body"))
        return skip_by_content(self.selection, files, change) or change

    def _read(self, github: ResumingGitHub, pull: PullRequest, about: dict[str, Any], head: str) -> Change | Skip:
        base = about["base"]["sha"]
        if self.clone and (merge_base := merge_base_of(self.clone, base, head)):
            return RangeReader(self.clone).read(merge_base, head, None)
        try:
            return fetch_diff(github, pull, base, head, is_latest=head == about["head"]["sha"])
        except Failure as failure:
            if failure.absent or failure.cause == Cause.TOO_LARGE:
                return Skip.GONE if failure.absent else Skip.TOO_LARGE
            raise


def _reviewed_commits(github: ResumingGitHub, pull: PullRequest, logins: list[str], latest: str) -> list[str]:
    """By the rule with which a `github` arm reads them. The earliest first: later, a bot may read only what is new."""
    posts = list(posts_in(github.posts(pull.number)))
    if not all(posts_by(posts, [login]) for login in logins):
        return []
    own = sorted(posts_by(posts, logins), key=lambda post: post.at or 0)
    pushes = github.pushes(pull.number) if any(not post.commit for post in own) else []
    commits = dict.fromkeys([*(post.commit for post in own if post.commit), *(push.commit for push in pushes), latest])

    def has_reviewed(login: str, commit: str) -> bool:
        review = read_posts(posts, [login], commit, ReviewedCode(), pushes)
        return review is not None and review.failure is None

    return [commit for commit in commits if all(has_reviewed(login, commit) for login in logins)]
