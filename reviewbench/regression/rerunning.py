"""Runs an arm again on the judged cases. A check that lacks a run is void."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import sqrt
from typing import NamedTuple

from reviewbench.domain.protocol.arm_settings import DrivenArm, with_variants
from reviewbench.domain.records import Run
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.outputs.review import Claim
from reviewbench.regression.judged_cases import JudgedCase
from reviewbench.runner.attempt import Slot
from reviewbench.runner.briefing.brief import load_materials
from reviewbench.runner.dispatch.unstored_runs import run_unstored
from reviewbench.runner.missing_runs import why_skipped
from reviewbench.runner.run_plan import Plan, plan_of_arms
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Stop
from reviewbench.support.writing.phrases import counted, excerpt

_STANDARD_DEVIATIONS = 3

Reviews = dict[int, list[tuple[Run, list[Claim]]]]
"""By case."""


class RerunOptions(NamedTuple):
    repetitions: int | None = None
    """Without it, each case is run as often as it was."""
    jobs: int = 1
    cap: float | None = None
    on_progress: Callable[[int, int], None] = lambda done, total: None


def plan_of(store: Store, arm: str) -> Plan:
    if not isinstance(with_variants(store.protocol.arms).get(arm), DrivenArm):
        raise UserError(
            f"{store.folder / PROTOCOL_FILE} does not say how to run arm '{arm}'. Give it an [arms.{arm}] section "
            "with a command, a function, a model or a service."
        )
    return plan_of_arms(store, [arm])


def rerun(plan: Plan, arm: str, cases: Sequence[JudgedCase], options: RerunOptions, most_failed: int | None) -> Reviews:
    if options.jobs < 1 or (options.repetitions is not None and options.repetitions < 1):
        raise UserError("jobs and repetitions must each be at least 1.")
    if not (options.cap is None or options.cap >= 0):
        raise UserError("cap must be a number of dollars.")
    _refuse_skipped_cases(plan, arm, cases)
    with plan.store.read() as connection:
        briefs = {case.id: plan.brief(connection, case.id) for case in cases}
    work = [
        (Slot(case.id, arm, repetition), briefs[case.id])
        for case in cases
        for repetition in range(1, (options.repetitions or len(case.runs)) + 1)
    ]
    total = len(work)
    made = run_unstored(
        plan,
        work,
        jobs=options.jobs,
        cap=options.cap,
        on_progress=lambda left: options.on_progress(total - left, total),
    )
    if made.stop and made.stop.cause == Stop.INTERRUPTED:
        raise KeyboardInterrupt
    if made.stop:
        raise UserError(
            f"{made.stop.as_stop()} The check is void, since it lacks {counted(total - len(made.runs), 'run')}."
        )
    _refuse_failures([each.run for each in made.runs], cases, most_failed)
    reviews: Reviews = defaultdict(list)
    for slot, run, review in made.runs:
        reviews[slot.case_id].append((run, review.claims))
    return reviews


def _refuse_skipped_cases(plan: Plan, arm: str, cases: Sequence[JudgedCase]) -> None:
    folder = plan.store.folder
    with plan.store.read() as connection:
        materials = load_materials(connection, {case.id for case in cases}, plan.protocol.collection, folder)
    for case in cases:
        if lack := why_skipped(plan.reviewers[arm].arm, materials[case.id], folder):
            advice = f" Name a full clone with {option('repos', flag='repo')}." if materials[case.id].lost_from else ""
            raise UserError(f"Arm '{arm}' cannot review case '{case.name}', which has {lack}.{advice}")


def _refuse_failures(runs: list[Run], cases: Sequence[JudgedCase], most: int | None) -> None:
    """An arm that sometimes failed in the study may fail as often now. Those runs count with what they published."""
    failed = [run for run in runs if run.status != RunStatus.COMPLETED]
    if most is None:
        stored = [run.failed for case in cases for run in case.runs]
        expected = len(runs) * sum(stored) / len(stored)
        most = int(expected + _STANDARD_DEVIATIONS * sqrt(expected))
    if len(failed) > min(most, len(runs) - 1):
        raise UserError(
            f"The check is void, because {len(failed):,} of {counted(len(runs), 'run')} failed. "
            f"For example, on case '{failed[0].case}': {excerpt(failed[0].error or failed[0].status, 500)}"
        )
