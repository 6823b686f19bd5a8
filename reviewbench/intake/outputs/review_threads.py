"""What a bot posted on a GitHub pull request or a GitLab merge request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from math import inf
from typing import Any

from reviewbench.intake.outputs.bot_comments import add_comment
from reviewbench.intake.outputs.review import Review
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.json_text import dig

_PERMALINK_COMMIT = re.compile(r"/blob/([0-9a-f]{40})/")
# One reviewer, which signs its inline comments and its reviews differently.
_SAME_AUTHOR = {"copilot-pull-request-reviewer": "copilot"}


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


def author_key(login: str) -> str:
    name = login.casefold().removeprefix("@").removesuffix("[bot]")
    return _SAME_AUTHOR.get(name, name)


def posts_in(value: Any) -> Iterator[Post]:
    """From REST items or GitLab discussions, however their pages were saved."""
    if isinstance(value, list):
        for item in value:
            yield from posts_in(item)
    elif isinstance(dig(value, "notes"), list):
        notes = [note for note in value["notes"] if isinstance(note, dict) and not note.get("system")]
        yield from (_gitlab_post(note, is_reply=number > 0) for number, note in enumerate(notes))
    elif isinstance(value, dict) and "body" in value and value.keys() & {"user", "author"}:
        if not value.get("system") and value.get("state") != "PENDING":
            yield _gitlab_post(value) if dig(value, "author.username") else _github_post(value)
    elif isinstance(value, dict):
        yield from posts_in([part for part in value.values() if isinstance(part, list)])


def moment(text: Any) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (TypeError, ValueError):
        return None


def read_posts(
    posts: list[Post], authors: list[str], head: str | None, pushes: list[tuple[float, str]] | None = None
) -> Review | None:
    """The authors' review of `head`, or None if they posted nothing on it. `pushes` dates the commits."""
    wanted = set(map(author_key, authors))
    distinct = {(post.identity or number, post.body): post for number, post in enumerate(posts)}.values()
    review, own = Review(model=authors[0].removesuffix("[bot]")), []
    for post in distinct:
        if author_key(post.author) not in wanted:
            review.leave_out("comment by someone else", "comments by others", bool(post.body.strip()))
        elif post.is_reply:
            review.leave_out("reply", "replies")
        elif not _is_about(post, head, posts, pushes or []):
            review.leave_out("comment on another commit", "comments on other commits", bool(post.body.strip()))
        else:
            own.append(post)
    # The review that GitHub wraps around a reply has no body, and reviews nothing.
    if not own or (review.left_out["reply", "replies"] and not any(post.body.strip() for post in own)):
        return None
    _add_claims(review, own)
    return review


def nothing_posted(authors: list[str]) -> Failure:
    return Failure(Cause.NOT_REVIEWED, f"{' and '.join(authors)} posted nothing on the frozen commit")


def _add_claims(review: Review, posts: list[Post]) -> None:
    noticed_at, reviewed_at = -inf, -inf
    # Inline comments go first, so that a summary's repeat of one is the copy that is left out.
    for post in sorted((post for post in posts if post.body.strip()), key=lambda post: not post.location):
        earlier_notice = review.failure
        add_comment(review, post.body, **post.location)
        if review.failure is not earlier_notice:
            noticed_at = max(noticed_at, post.at or inf)
        elif post.commit:
            reviewed_at = max(reviewed_at, post.at or -inf)
    if review.failure and (review.claims or reviewed_at > noticed_at):
        # It was asked again after its notice, and reviewed.
        review.failure = None
        review.leave_out("notice")


def _is_about(post: Post, head: str | None, posts: list[Post], pushes: list[tuple[float, str]]) -> bool:
    """A conversation comment has no commit. Its links tell, or else its time."""
    if not head or not re.fullmatch(r"[0-9a-f]{7,64}", head):
        return True
    commits = [post.commit] if post.commit else _PERMALINK_COMMIT.findall(post.body)
    if not commits and (at := post.at) is not None:
        earlier = [(pushed, order, commit) for order, (pushed, commit) in enumerate(pushes) if pushed <= at]
        nearby = [(abs(other.at - at), other.commit) for other in posts if other.commit and other.at is not None]
        commits = [max(earlier)[2]] if earlier else [commit for _, commit in sorted(nearby)[:1]]
    return not commits or any(commit.startswith(head) for commit in commits)


def _github_post(item: dict[str, Any]) -> Post:
    login = str(dig(item, "user.login") or dig(item, "author.login") or "ghost")
    commit = item.get("original_commit_id") or item.get("commit_id") or dig(item, "commit.oid")
    post = Post(
        body=str(item["body"] or ""),
        author=login,
        is_bot=dig(item, "user.type") == "Bot" or login.endswith("[bot]"),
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
        if item.get("subject_type") != "file":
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
