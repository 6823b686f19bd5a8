"""A change given as a GitHub pull request."""

import re
from pathlib import Path
from urllib.parse import quote

from reviewbench.domain.diff import parse_diff
from reviewbench.domain.vocabulary import Side
from reviewbench.intake.changes.change import Change
from reviewbench.intake.changes.commit_range import find_commit, open_repository, read_repository
from reviewbench.intake.github_api import GitHub, pull_request_at
from reviewbench.intake.pull_request_address import PullRequest
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.json_text import dig

_SECONDS = 600
# Bots append their own summaries to a description. Those would brief other arms, and name a bot to raters.
_BOT_SECTION = re.compile(
    r"<!--(?:\s*[\w:./-]*[_:][\w:./-]*\s*-->|[^>]{0,200}?(?:auto-?generated|generated (?:by|description)))"
    r"|^(?:#+ |\*\*|<h\d>).{0,40}(?:summary|description) by ",
    re.IGNORECASE | re.MULTILINE,
)


def read_pull_request(
    url: str, *, repo: Path | None, head: str | None, api_url: str | None, token_env: str | None
) -> Change:
    """`head` picks an earlier commit of the pull request, such as the one that the bots reviewed."""
    pull = pull_request_at(url)
    github = GitHub(pull, Deadline(_SECONDS), api_url, token_env)
    try:
        about = github.get(f"pulls/{pull.number}").body
        base, latest = dig(about, "base.sha"), dig(about, "head.sha")
        if not (isinstance(base, str) and isinstance(latest, str)):
            raise UserError(f"{pull.url}: {pull.api(api_url)} did not answer as GitHub does.")
        if repo:
            change = _from_clone(pull, repo, base, head or latest)
        else:
            chosen = dig(github.get(f"commits/{quote(head)}").body, "sha") if head else latest
            change = _from_api(github, pull, base, chosen, is_latest=chosen == latest)
    except Failure as failure:
        advice = f" Clone the repository, and add {option('repo')}." if failure.cause == Cause.TOO_LARGE else ""
        raise UserError(f"{pull.url}: {str(failure).rstrip('.')}.{advice}") from failure
    describe(change, pull, about.get("title"), about.get("body"))
    return change


def describe(change: Change, pull: PullRequest, title: str | None, body: str | None) -> None:
    description = _BOT_SECTION.split(str(body or ""), maxsplit=1)[0].strip()
    change.source = pull.url
    change.values |= {
        "case": f"{pull.repository.partition('/')[2]}-{pull.number}",
        "url": pull.url,
        "title": title,
        "context": f"{title or ''}\n\n{description}".strip() or None,
    }


def _from_clone(pull: PullRequest, repo: Path, base: str, head: str) -> Change:
    git = open_repository(repo)
    if not (git.commit(base) and git.commit(head)):
        raise UserError(
            f"{repo} lacks the pull request's commits. Run: git -C {repo} fetch origin {base} pull/{pull.number}/head"
        )
    return read_repository(repo, base, find_commit(git, head))


def _from_api(github: GitHub, pull: PullRequest, base: str, head: str, *, is_latest: bool) -> Change:
    change = fetch_diff(github, pull, base, head, is_latest=is_latest)
    if not (parse_diff(change.values["diff"], pull.url) and change.values["base"]):
        raise UserError(f"{pull.url}: GitHub shows no change.")
    fetch_files(github, change)
    return change


def fetch_diff(github: GitHub, pull: PullRequest, base: str, head: str, *, is_latest: bool) -> Change:
    comparison = f"compare/{base}...{head}"
    merge_base = dig(github.get(comparison).body, "merge_base_commit.sha")
    diff = github.get(f"pulls/{pull.number}" if is_latest else comparison, "application/vnd.github.diff").text
    if is_latest and dig(github.get(f"pulls/{pull.number}").body, "head.sha") != head:
        raise UserError(f"{pull.url}: it gained a commit while it was being read. Try again.")
    return Change(pull.url, {"base": merge_base, "head": head, "diff": diff})


def fetch_files(github: GitHub, change: Change) -> None:
    change.notes.append("Without a clone that has its commits, a command arm's checkout holds only the changed files.")
    for file in parse_diff(change.values["diff"], change.source):
        for side, path, commit in ((Side.LEFT, file.old_path, "base"), (Side.RIGHT, file.new_path, "head")):
            if path and not file.binary:
                _keep_file(github, change, side, path, change.values[commit])


def _keep_file(github: GitHub, change: Change, side: Side, path: str, commit: str) -> None:
    try:
        content = github.get(f"contents/{quote(path)}?ref={commit}", "application/vnd.github.raw+json").text
    except Failure as failure:
        if failure.cause not in (Cause.REJECTED, Cause.CUT_OFF):
            raise
        change.notes.append(f"GitHub did not give the whole of {path}, so raters see only its diff.")
    else:
        change.keep_file(side, path, content.encode())
