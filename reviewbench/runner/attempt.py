"""One attempt at a run: what it has done so far, and the record that this makes."""

import threading
import time
from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from reviewbench.domain.protocol.arm_settings import DrivenArm
from reviewbench.domain.records import Run
from reviewbench.domain.vocabulary import CostBasis, RunStatus
from reviewbench.intake.outputs.review import Review
from reviewbench.intake.outputs.spend import Cost, Spend
from reviewbench.runner.briefing.brief import Brief
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.json_text import encodable
from reviewbench.support.writing.phrases import excerpt

_ERROR_CHARACTERS = 2000
_MODEL_CHARACTERS = 200


class Slot(NamedTuple):
    """A run that the protocol calls for."""

    case_id: int
    arm: str
    repetition: int


@dataclass
class Attempt:
    slot: Slot
    brief: Brief
    arm: DrivenArm
    described: dict[str, Any]
    """The columns of its run that are known beforehand."""
    cancelled: threading.Event
    checkpoint: Callable[["Attempt"], None]
    """Saves its progress against a kill."""
    afford: Callable[[float], None]
    """Raises Failure if this many more dollars would pass the spending cap."""
    review: Review = field(default_factory=Review)
    outputs: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    delivered: bool | None = None
    """Whether the reviewer was given the whole diff."""
    checkout_gaps: str | None = None
    leftovers: dict[str, Any] = field(default_factory=dict)
    """The folder and the process that a kill would leave behind."""
    is_timed: bool = True
    _began: float | None = None
    _ended: float | None = None

    def __post_init__(self) -> None:
        self.spend = Spend(self.arm.prices)
        self._taken_up = time.perf_counter()
        self._started_at = datetime.now(UTC).isoformat(timespec="microseconds")

    def begin(self) -> Deadline:
        """Start the review's clock. What came before, such as the checkout, is queue time."""
        self._began = time.perf_counter()
        return Deadline(self.arm.timeout_seconds, self.cancelled)

    @property
    def has_begun(self) -> bool:
        return self._began is not None

    @property
    def may_be_a_slip(self) -> bool:
        """It failed as an arm with a mistake in its settings would."""
        return bool(self.review.failure and self.review.failure.slip and not self.review.claims)

    def end(self) -> None:
        self._ended = self._ended or time.perf_counter()

    def cut_short(self, failure: Failure) -> "Attempt":
        """The attempt as it stands, ended by this failure. Its worker may go on changing the original."""
        ended = copy(self)
        ended.review, ended.spend = replace(self.review, failure=failure), deepcopy(self.spend)
        return ended

    def cost(self, failure: Failure | None = None) -> Cost:
        turned_away = failure and failure.cause in (Stop.WRONG_KEY, Stop.EMPTY_ACCOUNT, Stop.SETUP)
        # A program whose output cannot be read may still have spent something.
        may_have_spent = any(charge.usd or (failure and failure.slip) for charge in self.spend.charges)
        if not self.has_begun or (turned_away and not may_have_spent):
            return Cost(0, CostBasis.ESTIMATED, "nothing was served")
        return self.spend.cost(self.seconds() or 0)

    def record(self, failure: Failure | None, exclusion: str | None = None) -> Run:
        cost, review = self.cost(failure), self.review
        if failure and isinstance(failure.cause, Stop):
            exclusion = failure.cause
        waited = (self._began or time.perf_counter()) - self._taken_up
        outputs = [*self.outputs, failure.output] if failure and failure.output else self.outputs
        return Run(
            source=f"The run of arm '{self.slot.arm}' on case '{self.brief.case}'",
            case=self.brief.case,
            arm=self.slot.arm,
            repetition=self.slot.repetition,
            status=RunStatus.EXCLUDED if exclusion else RunStatus.after(failure),
            exclusion_reason=exclusion,
            error=encodable(failure.describe()[:_ERROR_CHARACTERS]) if failure else None,
            seconds=self.seconds(),
            queue_seconds=review.queue_seconds if review.queue_seconds is not None or not self.is_timed else waited,
            cost_usd=cost.usd,
            cost_basis=cost.basis,
            price_basis=cost.price_basis,
            model=encodable(excerpt(review.model or self.arm.model or "", _MODEL_CHARACTERS)) or None,
            mandatory_pages_complete=False if failure and failure.cause == Cause.TOO_LARGE else self.delivered,
            treatment_delivered=review.treatment_delivered,
            format_compliant=review.format_compliant,
            checkout_gaps=self.checkout_gaps,
            started_at=self._started_at,
            metrics=self.metrics(),
            raw_output=encodable("\n".join(outputs)) if outputs else None,
            **self.described,
        )

    def metrics(self) -> dict[str, float]:
        return self.review.metrics | self.spend.metrics

    def seconds(self) -> float | None:
        if self.review.seconds is not None or not self.is_timed or self._began is None:
            return self.review.seconds
        return (self._ended or time.perf_counter()) - self._began
