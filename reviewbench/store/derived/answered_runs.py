"""Which of the runner's runs show that an arm works as it is set up."""

from sqlalchemy import select

from reviewbench.domain.vocabulary import RunStatus
from reviewbench.store.derived.absent_runs import IS_COUNTED
from reviewbench.store.tables import findings, runs
from reviewbench.support.failures import Stop

NOT_STARTED = "not_started"
"""The metric of a run whose program was not started, because it had nothing to read."""

ANSWERING = (RunStatus.COMPLETED, RunStatus.INCOMPLETE)

HAS_ANSWERED = (
    IS_COUNTED
    & runs.c.configuration.is_not(None)
    & runs.c.metrics[NOT_STARTED].as_float().is_(None)
    & (runs.c.status.in_(ANSWERING) | runs.c.id.in_(select(findings.c.run_id).where(findings.c.run_id.is_not(None))))
)

TOOK_PART = runs.c.arm.in_(
    select(runs.c.arm)
    .where(IS_COUNTED | runs.c.exclusion_reason.not_in(list(Stop)) | runs.c.exclusion_reason.is_(None))
    .correlate(None)
)
"""The run's arm is one to compare: not all of its attempts were stopped by a slip, a key or an interruption."""
