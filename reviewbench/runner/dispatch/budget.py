"""What runs are expected to cost, held against the spending cap."""

from collections.abc import Collection
from statistics import fmean

from reviewbench.domain.protocol.arm_settings import ModelArm
from reviewbench.domain.records import Run
from reviewbench.intake.outputs.spend import expected_cost, guessed_cost
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.dispatch.spending_cap import SpendingCap
from reviewbench.runner.reviewers.reviewer import PlannedCall
from reviewbench.runner.run_plan import Plan
from reviewbench.support.failures import Failure, Stop


def estimate(plan: Plan, arm: str, calls: list[PlannedCall]) -> float | None:
    """From the arm's earlier runs, or from its prices. Never less than what the prompts alone cost."""
    settings, past = plan.reviewers[arm].arm, plan.past_costs[arm]
    characters = sum(call.prompt_characters for call in calls)
    if past:
        return max(fmean(past), guessed_cost(settings.prices, characters) or 0)
    return expected_cost(settings, characters, len(calls))


def unknown_cost(attempt: Attempt, run: Run) -> Failure | None:
    if isinstance(attempt.arm, ModelArm) and attempt.spend.charges and run.cost_usd is None:
        problem = f"the cost of arm '{run.arm}' is unknown, so the spending cap cannot be kept. Give it prices"
        return Failure(Stop.SPENDING_CAP, problem)
    return None


class Budget:
    def __init__(self, plan: Plan, cap: float) -> None:
        self._plan, self.cap = plan, SpendingCap(cap)
        self._reserved: dict[int, float] = {}

    def admit(self, attempt: Attempt, active: Collection[Attempt]) -> bool:
        """False if it must wait for the active runs to show their cost. Raises Failure if it can never start."""
        plan, arm = self._plan, attempt.slot.arm
        expected = estimate(plan, arm, plan.reviewers[arm].calls(attempt.brief, attempt.slot.repetition)) or 0
        reserve = max([expected, *plan.past_costs[arm]])
        held = [max(self._reserved[id(other)], other.cost().usd or 0) for other in active]
        is_untried = arm not in plan.tried_arms
        if (active and is_untried) or not self.cap.admits(expected, reserve, held):
            return False
        self._reserved = {id(other): self._reserved[id(other)] for other in active} | {id(attempt): reserve}
        return True

    def afford(self, usd: float, active: Collection[Attempt]) -> None:
        self.cap.afford(sum(attempt.cost().usd or 0 for attempt in active) + usd)
