"""Turns a bot's comments into claims."""

import re

from reviewbench.intake.markdown.cited_locations import ReviewedCode
from reviewbench.intake.markdown.comment_claims import split_body, split_inline
from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.writing.phrases import excerpt


def add_inline_comment(review: Review, body: str, place: dict[str, object]) -> None:
    for part in split_inline(body):
        review.claims.append(Claim.model_validate({"text": part.text, "arm_severity": part.severity, **place}))


def add_comment(review: Review, body: str, code: ReviewedCode | None = None) -> None:
    """A bot's comment on `code` or, without it, a model's answer. A repeat in other words is left to `dedup`."""
    split = split_body(body, code or ReviewedCode(), is_answer=code is None)
    if split.is_notice:
        review.failure = Failure(Cause.NOT_REVIEWED, f"the reviewer posted a notice: {excerpt(body, 300)}")
        review.leave_out_passage("notice", body)
    for reading, text in split.left_out:
        review.leave_out_passage(reading.value, text)
    earlier = [(claim.path, claim.line, _words(claim.text)) for claim in review.claims]
    for part in split.claims:
        words = _words(part.text)
        if any(
            words == said and (not part.line or (part.path in (None, path) and part.line == line))
            for path, line, said in earlier
        ):
            review.leave_out_passage("repeats a claim", part.text)
            continue
        end_line = part.end_line if (part.end_line or 0) > (part.line or 0) > 0 else None
        place = {"path": part.path, "line": part.line, "end_line": end_line}
        review.claims.append(Claim.model_validate({"text": part.text, "arm_severity": part.severity, **place}))


def _words(text: str) -> list[str]:
    return re.sub(r"[*_`]", "", text).split()
