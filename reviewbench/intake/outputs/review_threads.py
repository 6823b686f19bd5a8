"""What a bot posted on a GitHub pull request or a GitLab merge request."""

import re
from math import inf

from reviewbench.intake.markdown.cited_locations import Location, ReviewedCode
from reviewbench.intake.outputs.bot_comments import add_comment, add_inline_comment
from reviewbench.intake.outputs.forge_posts import Post, Push
from reviewbench.intake.outputs.review import Review

_PERMALINK = re.compile(r"""/blob/([0-9a-f]{40})/([^\s#?)>"']*)""")
# One reviewer, which signs its inline comments and its reviews differently.
_SAME_AUTHOR = {"copilot-pull-request-reviewer": "copilot"}
_ONE_REVIEW_SECONDS = 600


def author_key(login: str) -> str:
    name = login.casefold().removeprefix("@").removesuffix("[bot]")
    return _SAME_AUTHOR.get(name, name)


def posts_by(posts: list[Post], authors: list[str]) -> list[Post]:
    wanted = set(map(author_key, authors))
    return [post for post in posts if author_key(post.author) in wanted]


def read_posts(
    posts: list[Post], authors: list[str], head: str | None, code: ReviewedCode, pushes: list[Push]
) -> Review | None:
    """The authors' review of `head`, or None if they posted nothing on it."""
    wanted = set(map(author_key, authors))
    distinct = {(post.identity or number, post.body): post for number, post in enumerate(posts)}.values()
    review, own = Review(model=authors[0].removesuffix("[bot]")), []
    for post in distinct:
        if author_key(post.author) not in wanted:
            review.leave_out("comment by someone else", "comments by others", bool(post.body.strip()))
        elif post.is_reply:
            review.leave_out("reply", "replies")
        elif _is_about(post, head, posts, pushes, code):
            own.append(post)
        elif post.body.strip():
            review.leave_out("comment on another commit", "comments on other commits")
            review.passages.append(("on another commit", post.body))
    # The review that GitHub wraps around a reply has no body, and reviews nothing.
    if not own or (review.left_out["reply", "replies"] and not any(post.body.strip() for post in own)):
        return None
    _add_claims(review, own, code)
    return review


def _add_claims(review: Review, posts: list[Post], code: ReviewedCode) -> None:
    noticed_at, reviewed_at = -inf, -inf
    # Inline comments go first, so that a summary's repeat of one is the copy that is left out.
    for post in sorted((post for post in posts if post.body.strip()), key=lambda post: not post.location):
        earlier_notice = review.failure
        if post.location:
            add_inline_comment(review, post.body, post.location)
        else:
            add_comment(review, post.body, code)
        if review.failure is not earlier_notice:
            noticed_at = max(noticed_at, post.at or inf)
        elif post.commit:
            reviewed_at = max(reviewed_at, post.at or -inf)
    if review.failure and (review.claims or reviewed_at > noticed_at):
        # It was asked again after its notice, and reviewed.
        review.failure = None


def _is_about(post: Post, head: str | None, posts: list[Post], pushes: list[Push], code: ReviewedCode) -> bool:
    if not head or not re.fullmatch(r"[0-9a-f]{7,64}", head):
        return True
    if post.follows_pushes:
        return _was_written_on(post, head, posts, pushes)
    if post.commit:
        return _is_same(post.commit, head)
    # A conversation comment has no commit. Its links to the pull request's own commits tell, or else its time.
    links = _PERMALINK.findall(post.body)
    own = {head, *(push.commit for push in pushes), *(other.commit for other in posts if other.commit)}
    if linked := [commit for commit, _ in links if any(_is_same(commit, each) for each in own)]:
        return any(_is_same(commit, head) for commit in linked)
    if (at := post.at) is not None:
        if latest := _latest(pushes, at):
            return _is_same(latest, head)
        if dated := [(abs(other.at - at), n) for n, other in enumerate(posts) if other.commit and other.at is not None]:
            return _is_about(posts[min(dated)[1]], head, posts, pushes, code)
    # Nothing else dates it. A changed file's link is then likely to a commit that is unlisted, or was pushed over.
    return not any(code.checked(Location(path)) for _, path in links)


def _was_written_on(note: Post, head: str, posts: list[Post], pushes: list[Push]) -> bool:
    """GitLab moves a note that still applies to each new commit, so only its time says what was reviewed."""
    if pushes and note.at is not None:
        latest = _latest(pushes, note.at)
        # No note announces the first push.
        return _is_same(latest, head) if latest else not any(_is_same(push.commit, head) for push in pushes)
    stayed = (other for other in posts if other.author == note.author and _is_same(other.commit or "?", head))
    return any(abs((other.at or 0) - (note.at or 0)) <= _ONE_REVIEW_SECONDS for other in stayed)


def _latest(pushes: list[Push], at: float) -> str | None:
    earlier = [(push.at, order, push.commit) for order, push in enumerate(pushes) if push.at <= at]
    return max(earlier)[2] if earlier else None


def _is_same(commit: str, other: str) -> bool:
    return commit.startswith(other) or other.startswith(commit)
