"""Carries out an attempt, and applies the checks that every kind of arm shares."""

import re

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.arm_settings import Treatment
from reviewbench.intake.outputs.scope import limit_to_scope, scope_for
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
    if not review.failure:
        _check_treatment(attempt)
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


def _check_treatment(attempt: Attempt) -> None:
    review, treatment = attempt.review, attempt.arm.treatment
    problem = "the reviewer says so" if review.treatment_delivered is False else None
    if treatment:
        problem = problem or _unmet(treatment, attempt)
        review.treatment_delivered = problem is None
    if problem:
        review.failure = Failure(Cause.TREATMENT, f"the treatment was not delivered: {problem}")


def _unmet(treatment: Treatment, attempt: Attempt) -> str | None:
    if not all(re.search(treatment.prompt_matches or "", prompt) for prompt in attempt.prompts):
        return "a prompt does not match prompt_matches"
    if not re.search(treatment.output_matches or "", "\n".join(attempt.outputs)):
        return "the output does not match output_matches"
    metrics = attempt.metrics()
    for name, least in treatment.at_least.items():
        if name not in metrics or metrics[name] < least:
            return f"{name} is {f'{metrics[name]:g}' if name in metrics else 'not reported'}, and {least:g} is needed"
    return None
