"""The runs that a score still lacks."""

from collections import Counter

from reviewbench.domain.protocol.arm_settings import DrivenArm, with_variants
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.runner.run_plan import Plan, make_plan
from reviewbench.smoke.smoke_scope import PublishedAnswers, Scope
from reviewbench.store.study_store import Store


def plan_for(store: Store, scope: Scope) -> Plan | None:
    """None if the runner drives no arm in the scope. A changed arm is refused: its scores would be the old prompt's."""
    declared = with_variants(store.protocol.arms)
    driven = [name for name in scope.arms if isinstance(declared.get(name), DrivenArm)]
    return make_plan(store, driven, [case.name for case in scope.cases]) if driven else None


def missing_runs(plan: Plan | None, scope: Scope, answers: PublishedAnswers) -> Counter[tuple[str, int]]:
    """By arm and case. An imported arm is expected once on each case."""
    ran = {(run.arm, run.case_id) for runs in answers.runs.values() for run in runs if run.status != RunStatus.EXCLUDED}
    imported = [arm for arm in scope.arms if not (plan and arm in plan.reviewers)]
    missing = Counter({(arm, case.id) for arm in imported for case in scope.cases} - ran)
    missing.update((slot.arm, slot.case_id) for slot in (plan.slots if plan else ()))
    return missing
