"""Whether the setting under test reached the reviewer."""

import re

from reviewbench.domain.protocol.arm_settings import Treatment
from reviewbench.intake.outputs.review import Review
from reviewbench.support.failures import Cause, Failure


def check_treatment(
    review: Review, treatment: Treatment | None, prompts: list[str] | None, output: str, metrics: dict[str, float]
) -> None:
    """`prompts` is None where they are unknown. A check of them can then neither fail nor confirm the treatment."""
    if review.failure:
        return
    problem = "the reviewer says so" if review.treatment_delivered is False else None
    if treatment:
        problem = problem or _unmet(treatment, prompts or [], output, metrics)
        if problem or prompts is not None or not treatment.prompt_matches:
            review.treatment_delivered = problem is None
    if problem:
        review.failure = Failure(Cause.TREATMENT, f"the treatment was not delivered: {problem}")


def _unmet(treatment: Treatment, prompts: list[str], output: str, metrics: dict[str, float]) -> str | None:
    if not all(re.search(treatment.prompt_matches or "", prompt) for prompt in prompts):
        return "a prompt does not match prompt_matches"
    if not re.search(treatment.output_matches or "", output):
        return "the output does not match output_matches"
    for name, least in treatment.at_least.items():
        if name not in metrics or metrics[name] < least:
            return f"{name} is {f'{metrics[name]:g}' if name in metrics else 'not reported'}, and {least:g} is needed"
    return None
