"""Comments and pushes, as GitHub's REST and GraphQL APIs and GitLab's API give them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from reviewbench.support.json_text import dig

_PUSH_NOTE = re.compile(r"added \d+ (?:new )?commits?\b")
_LISTED_COMMIT = re.compile(r"(?:<li>|^\* |\.\.\.?)([0-9a-f]{7,40}) - ", re.MULTILINE)
_OF_A_THREAD = {"path", "line", "start_line", "original_line", "original_start_line", "diff_side", "subject_type"}


@dataclass
class Post:
    body: str
    author: str
    is_bot: bool = False
    is_reply: bool = False
    commit: str | None = None
    at: float | None = None
    identity: object = None
    location: dict[str, Any] = field(default_factory=dict)
    follows_pushes: bool = False
    """Its commit is the last one to which it still applied, and may not be the one on which it was written."""


class Push(NamedTuple):
    at: float
    commit: str


def posts_in(value: Any) -> Iterator[Post]:
    """However the pages were saved."""
    if isinstance(value, list):
        for item in value:
            yield from posts_in(item)
    elif isinstance(dig(value, "notes"), list):
        notes = [note for note in value["notes"] if isinstance(note, dict) and not note.get("system")]
        yield from (_gitlab_post(note, is_reply=number > 0) for number, note in enumerate(notes))
    elif isinstance(value, dict) and not value.get("system") and value.get("state") != "PENDING":
        if "body" in value and value.keys() & {"user", "author"}:
            yield _gitlab_post(value) if dig(value, "author.username") else _github_post(_as_rest(value))
        yield from posts_in(_comments_of(value) or list(value.values()))


def pushes_in(value: Any) -> Iterator[Push]:
    """From GitHub's commits, or GitLab's versions of a merge request, or its notes that commits were added."""
    if isinstance(value, list):
        for item in value:
            yield from pushes_in(item)
    elif isinstance(value, dict):
        at = moment(dig(value, "commit.committer.date") or value.get("created_at"))
        commit = value.get("head_commit_sha") or (value.get("commit") and value.get("sha"))
        if value.get("system") and _PUSH_NOTE.match(body := str(value.get("body"))):
            commit = next(reversed(_LISTED_COMMIT.findall(body)), "unknown")
        if commit and at is not None:
            yield Push(at, str(commit))
        yield from pushes_in([part for part in value.values() if isinstance(part, list)])


def moment(text: Any) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (TypeError, ValueError):
        return None


def _comments_of(parent: dict[str, Any]) -> list[dict[str, Any]]:
    """The comments of a GraphQL thread, which has their place, or of a review, which has their author and commit."""
    nodes = dig(parent, "comments.nodes") or dig(parent, "comments.edges")
    if not isinstance(nodes, list) or any(dig(part, "nodes") for name, part in parent.items() if name != "comments"):
        return []
    comments = [node.get("node", node) for node in nodes if isinstance(node, dict)]
    is_thread = bool(parent.keys() & {"path", "isResolved", "isOutdated"})
    shared = {name: part for name, part in parent.items() if to_snake(name) in _OF_A_THREAD | {"author", "commit"}}
    return [
        shared | ({"replyTo": True} if is_thread and number else {}) | comment
        for number, comment in enumerate(comments)
        if isinstance(comment, dict)
    ]


def _as_rest(item: dict[str, Any]) -> dict[str, Any]:
    """GraphQL has the same fields under other names."""
    renamed = {to_snake(name): value for name, value in item.items()}
    return {
        "in_reply_to_id": renamed.get("reply_to"),
        "side": renamed.get("diff_side"),
        "original_commit_id": dig(renamed, "original_commit.oid"),
    } | renamed


def _github_post(item: dict[str, Any]) -> Post:
    login = str(dig(item, "user.login") or dig(item, "author.login") or "ghost")
    # Copilot's coding agent has the login of its reviewer.
    if str(dig(item, "user.html_url")).endswith("/apps/copilot-swe-agent"):
        login = "copilot-swe-agent[bot]"
    commit = item.get("original_commit_id") or item.get("commit_id") or dig(item, "commit.oid")
    post = Post(
        body=str(item["body"] or ""),
        author=login,
        is_bot="Bot" in (dig(item, "user.type"), dig(item, "author.__typename")) or login.endswith("[bot]"),
        is_reply=bool(item.get("in_reply_to_id")),
        commit=str(commit) if commit else None,
        # A bot rewrites its conversation comment for each push.
        at=moment(item.get("submitted_at") or (not commit and item.get("updated_at")) or item.get("created_at")),
        identity=str(item.get("id") or ""),
    )
    if item.get("path"):
        post.location = {"path": item["path"], "side": item.get("side") or "right"}
        # `line` moves with later pushes.
        prefix = "original_" if item.get("original_line") else ""
        start, end = item.get(f"{prefix}start_line"), item.get(f"{prefix}line")
        if str(item.get("subject_type")).lower() != "file":
            post.location |= _span(start if item.get("start_side") in (None, item.get("side")) else None, end)
    return post


def _gitlab_post(note: dict[str, Any], *, is_reply: bool = False) -> Post:
    login, commit = str(dig(note, "author.username") or "ghost"), dig(note, "position.head_sha")
    post = Post(
        body=str(note.get("body") or ""),
        author=login,
        is_bot=bool(dig(note, "author.bot") or re.search(r"[_-]bot(_|$)", login)),
        is_reply=is_reply,
        commit=str(commit) if commit else None,
        at=moment(note.get("created_at")),
        identity=str(note.get("id") or ""),
        follows_pushes=bool(commit),
    )
    age = "old" if dig(note, "position.old_line") and not dig(note, "position.new_line") else "new"
    if path := dig(note, f"position.{age}_path"):
        post.location = {"path": path, "side": "left" if age == "old" else "right"}
        post.location |= _span(dig(note, f"position.line_range.start.{age}_line"), dig(note, f"position.{age}_line"))
    return post


def _span(start: Any, end: Any) -> dict[str, Any]:
    try:
        is_range = float(start) < float(end)
    except (TypeError, ValueError, OverflowError):
        is_range = False
    return {"line": start, "end_line": end} if is_range else {"line": end}
