"""Carries out an attempt, and applies the checks that every kind of arm shares."""

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.intake.outputs.scope import limit_to_scope, scope_for
from reviewbench.intake.outputs.treatment_checks import check_treatment
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.configuration import with_scope
from reviewbench.runner.reviewers.reviewer import Reviewer
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.http.keys import Redactor


def perform(reviewer: Reviewer, attempt: Attempt, redact: Redactor) -> None:
    """Leaves the outcome in `attempt.review`."""
    try:
        reviewer.review(attempt)
    except Failure as failure:
        attempt.review.failure = failure
    except ValidationError as error:
        attempt.review.failure = Failure(Cause.UNPARSEABLE, explain(error))
    except (UserError, OSError) as error:
        attempt.review.failure = Failure(Stop.SETUP, str(error))
    attempt.end()
    review = attempt.review
    review.metrics.setdefault("main_candidates", len(review.claims))
    attempt.described["configuration"] = with_scope(
        attempt.described["configuration"], scope_for(review, attempt.arm.scope)
    )
    if attempt.brief.files:
        limit_to_scope(review, attempt.brief.files, attempt.arm.scope)
    if len(review.claims) > limits.FINDINGS_PER_CASE:
        review.failure = too_many_findings()
    check_treatment(review, attempt.arm.treatment, attempt.prompts, "\n".join(attempt.outputs), attempt.metrics())
    redact = redact.sparing(attempt.brief.diff)
    # Raw output was redacted as it was read, but JSON has many ways to spell a key.
    review.claims = [claim.model_copy(update=_redacted(claim.model_dump(), redact)) for claim in review.claims]
    review.passages = [(reason, redact(text)) for reason, text in review.passages]
    attempt.outputs = [redact(output) for output in attempt.outputs]
    if review.failure:
        review.failure.args = (redact(str(review.failure)),)


def too_many_findings() -> Failure:
    limit = f"{limits.FINDINGS_PER_CASE:,}"
    return Failure(Stop.SETUP, f'the case would pass the limit of {limit} findings. Set scope = "changed_lines"')


def _redacted(values: dict[str, object], redact: Redactor) -> dict[str, str]:
    return {name: redact(value) for name, value in values.items() if type(value) is str}
