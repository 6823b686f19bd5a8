"""The runs that the protocol still lacks, in a fair order."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, func, select

from reviewbench.domain.protocol.arm_settings import DrivenArm, with_variants
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.protocol.written_keys import key_variables, refuse_written_keys
from reviewbench.domain.records import Run
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.loading.load_context import refuse_lookalikes
from reviewbench.intake.outputs.scope import scope_of_arm
from reviewbench.runner.attempt import Slot
from reviewbench.runner.briefing.brief import Brief, load_brief
from reviewbench.runner.changed_arms import answered_arms, answered_configurations, mended_arms
from reviewbench.runner.configuration import configuration_of
from reviewbench.runner.missing_runs import missing_runs
from reviewbench.runner.reviewers.kinds import make_reviewer
from reviewbench.runner.reviewers.reviewer import Reviewer
from reviewbench.store.derived.absent_runs import IS_COUNTED, AbsentRuns
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, runs
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.http.keys import Redactor
from reviewbench.support.writing.phrases import counted


@dataclass
class Plan:
    store: Store
    protocol: Protocol
    redact: Redactor
    reviewers: dict[str, Reviewer] = field(default_factory=dict)
    configurations: dict[str, str] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)
    past_costs: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Of each arm's completed runs."""
    tried_arms: set[str] = field(default_factory=set)
    """Those with a counted run, which has shown what one costs."""
    proven_arms: set[str] = field(default_factory=set)
    """Those that have answered, whose command, address and model are therefore no slip."""
    mended_arms: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def brief(self, connection: Connection, case_id: int) -> Brief:
        return load_brief(connection, case_id, self.protocol.collection, self.store.folder)

    def described(self, arm: str, concurrency: int) -> dict[str, Any]:
        """The columns of a run that are known beforehand."""
        reviewer = self.reviewers[arm]
        return {
            "provider": reviewer.provider,
            "reasoning": getattr(reviewer.arm, "reasoning", None),
            "concurrency": concurrency,
            "configuration": self.configurations[arm],
        }

    def learn_cost(self, run: Run) -> None:
        self.tried_arms.add(run.arm)
        if run.status == RunStatus.COMPLETED and run.cost_usd is not None:
            self.past_costs[run.arm].append(run.cost_usd)

    def check(self) -> None:
        """Find what is missing before anything is run or spent."""
        for name in dict.fromkeys(slot.arm for slot in self.slots):
            with _naming_arm(name):
                self.reviewers[name].check()


def plan_of_arms(store: Store, only_arms: Collection[str] = ()) -> Plan:
    """The arms as study.toml has them now, with no runs planned."""
    protocol = store.protocol
    arms = with_variants(protocol.arms)
    driven = {name: arm for name, arm in arms.items() if isinstance(arm, DrivenArm)}
    if not driven:
        raise UserError(f"The study has no arm to run. Add one: reviewbench arm {store.folder} NAME --preset PRESET")
    plan = Plan(store, protocol, Redactor(name for arm in driven.values() for name in key_variables(arm)))
    for name in _chosen("arm", driven, only_arms):
        refuse_written_keys(f"arms.{name}", driven[name])
        with store.read() as connection:
            arm = driven[name].model_copy(update={"scope": scope_of_arm(connection, name, driven[name])})
            answered = answered_configurations(connection, name)
        with _naming_arm(name):
            plan.reviewers[name] = make_reviewer(name, arm, store, plan.redact)
            plan.configurations[name] = configuration_of(plan.reviewers[name], protocol.collection, answered)
    return plan


def make_plan(store: Store, only_arms: Collection[str] = (), only_cases: Collection[str] = ()) -> Plan:
    plan = plan_of_arms(store, only_arms)
    protocol, arms = plan.protocol, with_variants(plan.protocol.arms)
    with store.read() as connection:
        case_ids = {
            row.name: row.id for row in connection.execute(select(cases.c.name, cases.c.id).order_by(cases.c.id))
        }
        done = connection.execute(select(*runs.c["arm", "status", "cost_usd"]).where(IS_COUNTED)).all()
        plan.proven_arms = answered_arms(connection)
        plan.mended_arms = mended_arms(connection, plan.reviewers, plan.configurations)
        known_arms = set(connection.scalars(select(runs.c.arm).distinct()))
    if not case_ids:
        raise UserError(f"The study has no case. Run: reviewbench case {store.folder} --repo DIR --last 30")
    refuse_lookalikes("arm", known_arms, dict.fromkeys(arms, PROTOCOL_FILE))
    for row in done:
        plan.tried_arms.add(row.arm)
        if row.status == RunStatus.COMPLETED and row.cost_usd is not None:
            plan.past_costs[row.arm].append(row.cost_usd)
    chosen = {case_ids[name] for name in _chosen("case", case_ids, only_cases)}
    with store.read() as connection:
        missing = missing_runs(connection, protocol, store.folder, plan.reviewers, chosen, plan.mended_arms)
        plan.slots = list(_schedule(missing.to_make, list(case_ids.values()), protocol.repetitions))
        # Each brief is loaded now, so that one which cannot be is refused before anything is spent.
        for case_id in dict.fromkeys(slot.case_id for slot in plan.slots):
            plan.brief(connection, case_id)
    plan.notes = [f"Arm '{arm}' skips {counted(n, 'case')} with {lack}." for (arm, lack), n in missing.skipped.items()]
    plan.notes += [
        f"Arm '{arm}' never answered and has changed, so it starts afresh. Its earlier runs are excluded as setup."
        for arm in sorted(plan.mended_arms)
    ]
    return plan


def spent_so_far(connection: Connection) -> float:
    """By runs that the runner made. An imported run's cost was not its spending."""
    return connection.scalar(select(func.sum(runs.c.cost_usd)).where(runs.c.configuration.is_not(None))) or 0.0


def _schedule(to_make: AbsentRuns, case_ids: list[int], repetitions: int) -> Iterator[Slot]:
    """Each arm goes first in turn, so that none always meets a cold cache or a busy hour."""
    names = list(to_make)
    for repetition in range(1, repetitions + 1):
        for number, case_id in enumerate(case_ids):
            first = (number + repetition - 1) % len(names)
            for name in names[first:] + names[:first]:
                if repetition in to_make[name].get(case_id, ()):
                    yield Slot(case_id, name, repetition)


def _chosen(noun: str, known: Collection[str], wanted: Collection[str]) -> list[str]:
    for name in wanted:
        if name not in known:
            raise UserError(f"There is no {noun} '{name}' to run.{suggest(name, known)}")
    only = set(wanted)
    return [name for name in known if name in only or not only]


@contextmanager
def _naming_arm(name: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"Arm '{name}': {error}") from error
