"""The runs that the protocol calls for and the study lacks, whoever can make them."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from reviewbench.domain.protocol.arm_settings import DrivenArm, with_variants
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.store.tables import cases, runs

IS_COUNTED = runs.c.status != RunStatus.EXCLUDED

AbsentRuns = dict[str, dict[int, frozenset[int]]]
"""The repetitions that are absent, by arm and case id."""


def absent_runs(connection: Connection, protocol: Protocol, arms: Iterable[str]) -> AbsentRuns:
    """An arm that the runner drives needs each numbered repetition. Any other needs one run, whatever its number."""
    declared, wanted = with_variants(protocol.arms), protocol.runs_wanted()
    absent: AbsentRuns = {}
    for arm in arms:
        numbers = frozenset(range(1, wanted.get(arm, 1) + 1))
        made = select(runs.c.case_id).where(IS_COUNTED, runs.c.arm == arm)
        if isinstance(declared.get(arm), DrivenArm):
            made = made.where(runs.c.repetition <= len(numbers))
        whole = made.group_by(runs.c.case_id).having(func.count() >= len(numbers))
        absent[arm] = dict.fromkeys(connection.scalars(select(cases.c.id).except_(whole)).all(), numbers)
        if absent[arm]:
            begun = made.except_(whole)
            for case_id, number in connection.execute(
                made.add_columns(runs.c.repetition).where(runs.c.case_id.in_(begun))
            ):
                absent[arm][case_id] -= {number}
    return absent
