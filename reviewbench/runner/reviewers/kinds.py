"""Each kind's reviewer, imported only when an arm needs it."""

from importlib import import_module

from reviewbench.domain.protocol.arm_settings import DrivenArm
from reviewbench.runner.reviewers.reviewer import Reviewer
from reviewbench.store.study_store import Store
from reviewbench.support.http.keys import Redactor

_REVIEWERS = {
    "command": ("command", "CommandReviewer"),
    "python": ("function", "FunctionReviewer"),
    "openai": ("served", "ModelReviewer"),
    "anthropic": ("served", "ModelReviewer"),
    "http": ("service", "ServiceReviewer"),
    "github": ("bot", "BotReviewer"),
}


def make_reviewer(name: str, arm: DrivenArm, store: Store, redact: Redactor) -> Reviewer:
    module, kind = _REVIEWERS[arm.kind]
    reviewer: Reviewer = getattr(import_module(f"{__package__}.{module}"), kind)(name, arm, store, redact)
    return reviewer
