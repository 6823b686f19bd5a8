"""What a check found. It is what `check --json` prints."""

from typing import Literal

from pydantic import Field

from reviewbench.analysis.figures.estimates import Figures
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.domain.records import Finding, Run
from reviewbench.regression.gate import CheckOutcome


class BeforeAndNow(Figures):
    before: float | None
    now: float | None


class QuotedClaim(Figures):
    case: str
    text: str
    path: str | None
    line: int | None
    serious: bool = False
    runs_before: int
    """How many of the stored runs on its case said it."""
    of_runs_before: int
    runs_now: int
    of_runs_now: int


class CheckResult(Figures):
    label: Literal["machine estimate"] = "machine estimate"
    arm: str
    outcome: CheckOutcome
    reasons: list[str]
    cases: int
    runs: int
    true_findings: BeforeAndNow
    """Like the next four, for one run on each case: repetitions are averaged."""
    false_claims: BeforeAndNow
    trifles: BeforeAndNow
    non_claims: BeforeAndNow
    unjudged: BeforeAndNow
    taken_as_true: float
    """How many of the unjudged findings the gate gave the benefit of the doubt."""
    failed_runs: BeforeAndNow
    """As a share of the runs."""
    median_seconds: BeforeAndNow
    cost_per_review: BeforeAndNow
    still_caught: list[QuotedClaim]
    lost: list[QuotedClaim]
    """True findings that some stored run made and no new run did. The serious ones come first."""
    newly_caught: list[QuotedClaim]
    false_claims_made: list[QuotedClaim]
    trifles_made: list[QuotedClaim]
    unknown_findings: list[QuotedClaim]
    """Those that repeat nothing in the study."""
    thresholds: CheckSettings
    notes: list[str]
    revealed: dict[str, str | None] = Field(exclude=True, repr=False)
    """The split of each case."""
    follow_up_runs: list[Run] = Field(exclude=True, repr=False)
    follow_up_findings: list[Finding] = Field(exclude=True, repr=False)

    @property
    def passed(self) -> bool:
        return self.outcome == CheckOutcome.PASSED
