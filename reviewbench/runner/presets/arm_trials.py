"""Tries each arm once on a built-in change, to show that it starts and that its answer can be read."""

import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from reviewbench.domain.records import Run
from reviewbench.intake.outputs.review import Claim
from reviewbench.runner.attempt import Slot
from reviewbench.runner.briefing.brief import Brief, Material
from reviewbench.runner.dispatch.unstored_runs import run_unstored
from reviewbench.runner.missing_runs import why_skipped
from reviewbench.runner.presets.trial_change import PLANTED, trial_brief
from reviewbench.runner.run_plan import Plan, plan_of_arms
from reviewbench.store.derived.answered_runs import NOT_STARTED
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Stop

_MATERIAL = Material(diff=True, context=True, pull_request=False, lost_from=None)


@dataclass
class ArmTrial:
    arm: str
    run: Run | None = None
    findings: list[Claim] = field(default_factory=list)
    problem: str | None = None
    not_tried: str | None = None
    """Why the built-in change is not one that this arm reviews."""
    cost_usd: float = 0
    """As far as it is known."""

    @property
    def cites_the_bug(self) -> bool:
        return any(
            claim.path == path and claim.line and claim.line <= line <= (claim.end_line or claim.line)
            for claim in self.findings
            for path, line in PLANTED
        )


def try_arms(
    store: Store, only_arms: Collection[str], cap: float | None, on_tried: Callable[[ArmTrial], None]
) -> list[ArmTrial]:
    """One arm's problem does not keep the next from its trial."""
    plan = plan_of_arms(store, only_arms)
    left = plan.protocol.collection.spending_cap_usd if cap is None else cap
    trials = []
    with tempfile.TemporaryDirectory() as folder:
        brief = trial_brief(Path(folder, "shop"))
        for arm in plan.reviewers:
            trial = _try(plan, arm, brief, left)
            left = None if left is None else max(left - trial.cost_usd, 0)
            trials.append(trial)
            on_tried(trial)
    return trials


def _try(plan: Plan, arm: str, brief: Brief, cap: float | None) -> ArmTrial:
    if lack := why_skipped(plan.reviewers[arm].arm, _MATERIAL, plan.store.folder):
        return ArmTrial(arm, not_tried=f"it skips a case with {lack}")
    try:
        made = run_unstored(plan, [(Slot(brief.case_id, arm, 1), brief)], cap=cap)
    except UserError as error:
        return ArmTrial(arm, problem=str(error).removeprefix(f"Arm '{arm}': "))
    if made.stop and made.stop.cause == Stop.INTERRUPTED:
        raise KeyboardInterrupt
    if made.stop:
        problem = str(made.stop).removeprefix(f"arm '{arm}' on case '{brief.case}': ")
        return ArmTrial(arm, problem=problem, cost_usd=made.cost_usd)
    [(_, run, review)] = made.runs
    if NOT_STARTED in run.metrics:
        return ArmTrial(arm, not_tried="it reads neither Python nor JavaScript files")
    return ArmTrial(arm, run, review.claims, run.error, cost_usd=made.cost_usd)
