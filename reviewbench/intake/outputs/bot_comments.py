"""Turns a bot's comments into claims."""

import re

from reviewbench.intake.markdown.comment_claims import split_comment
from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.phrases import excerpt


def add_comment(review: Review, body: str, **location: object) -> None:
    """`location` is where an inline comment is attached. A summary's repeat in other words is left to `dedup`."""
    split = split_comment(body, inline=bool(location))
    if split.is_notice:
        review.failure = Failure(Cause.NOT_REVIEWED, f"the reviewer posted a notice: {excerpt(body, 300)}")
    review.leave_out("walkthrough or summary", "walkthroughs and summaries", split.dropped)
    earlier = [(claim.path, claim.line, _words(claim.text)) for claim in review.claims] if not location else []
    for part in split.claims:
        words = _words(part.text)
        if any(
            part.path in (None, path) and part.line in (None, line) and words == said for path, line, said in earlier
        ):
            review.leave_out("repeat of an earlier claim", "repeats of earlier claims")
            continue
        end_line = part.end_line if (part.end_line or 0) > (part.line or 0) > 0 else None
        place = location or {"path": part.path, "line": part.line, "end_line": end_line}
        review.claims.append(Claim.model_validate({"text": part.text, "arm_severity": part.severity, **place}))


def _words(text: str) -> list[str]:
    return re.sub(r"[*_`]", "", text).split()
