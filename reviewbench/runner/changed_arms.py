"""An arm that has answered may not change. One that never has may be mended, and then starts afresh."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import RunStatus
from reviewbench.runner.configuration import differences
from reviewbench.runner.reviewers.reviewer import Reviewer
from reviewbench.runner.run_holds import is_abandoned
from reviewbench.store.derived.absent_runs import IS_COUNTED
from reviewbench.store.derived.answered_runs import HAS_ANSWERED
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.tables import run_holds, runs
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Stop

_IS_THE_RUNNERS = IS_COUNTED & runs.c.configuration.is_not(None)


def answered_arms(connection: Connection) -> set[str]:
    return set(connection.scalars(select(runs.c.arm).where(HAS_ANSWERED).distinct()))


def answered_configurations(connection: Connection, arm: str) -> list[str]:
    return list(connection.scalars(select(runs.c.configuration).where(runs.c.arm == arm, HAS_ANSWERED).distinct()))


def mended_arms(
    connection: Connection, reviewers: Mapping[str, Reviewer], configurations: Mapping[str, str]
) -> set[str]:
    """Those that have changed and never answered. Raises UserError for any other that has changed."""
    stored = connection.execute(
        select(runs.c.arm, runs.c.configuration, HAS_ANSWERED).where(_IS_THE_RUNNERS).distinct()
    )
    held = [row for row in connection.execute(select(run_holds)).all() if not is_abandoned(row)]
    recorded = {*map(tuple, stored), *((row.arm, row.progress["run"]["configuration"], False) for row in held)}
    settled = {name for name, _, has_answered in recorded if has_answered} | {row.arm for row in held}
    mended = set()
    for name, configuration, has_answered in sorted(row for row in recorded if row[0] in reviewers):
        changed = differences(configuration, configurations[name])
        # A scope that is not stated follows from the output, and a run with no answer had nothing to limit.
        if "scope" in changed and not (has_answered and reviewers[name].arm.scope):
            changed.remove("scope")
        if changed and name in settled:
            raise UserError(
                f"Arm '{name}' has changed since its earlier runs ({', '.join(changed)}), and their results must not "
                f"mix. Undo the change, or give the changed arm a new name in {PROTOCOL_FILE}."
            )
        if changed:
            mended.add(name)
    return mended


def set_aside(connection: Connection, mended: Collection[str]) -> None:
    """The earlier attempts of these arms stay on record, with their errors and costs, and no longer count."""
    never_answered = set(mended) - answered_arms(connection)
    earlier = runs.update().where(_IS_THE_RUNNERS, runs.c.arm.in_(never_answered))
    connection.execute(earlier.values(status=RunStatus.EXCLUDED, exclusion_reason=Stop.SETUP))
