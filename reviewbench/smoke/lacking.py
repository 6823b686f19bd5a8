"""The runs that a score still lacks."""

from collections import Counter

from reviewbench.domain.protocol.arm_settings import DrivenArm, with_variants
from reviewbench.runner.run_plan import Plan, make_plan
from reviewbench.smoke.smoke_scope import Scope
from reviewbench.store.derived.absent_runs import absent_runs
from reviewbench.store.study_store import Store


def plan_for(store: Store, scope: Scope) -> Plan | None:
    """None if the runner drives no arm in the scope. A changed arm is refused: its scores would be the old prompt's."""
    declared = with_variants(store.protocol.arms)
    driven = [name for name in scope.arms if isinstance(declared.get(name), DrivenArm)]
    return make_plan(store, driven, [case.name for case in scope.cases]) if driven else None


def lacking_runs(store: Store, scope: Scope, plan: Plan | None) -> Counter[tuple[str, int]]:
    """By arm and case: those that the plan would make, and those that are still to be imported."""
    imported = [arm for arm in scope.arms if not (plan and arm in plan.reviewers)]
    with store.read() as connection:
        absent = absent_runs(connection, store.protocol, imported)
    lacking = Counter((arm, case.id) for arm in imported for case in scope.cases if case.id in absent[arm])
    lacking.update((slot.arm, slot.case_id) for slot in (plan.slots if plan else ()))
    return lacking
