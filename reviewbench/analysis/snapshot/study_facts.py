"""Everything that a report rests on, as plain records from one moment.

Records point at each other by position, and positions follow names, so that no database id shapes a report.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import Analysis
from reviewbench.domain.vocabulary import Round


class CaseFacts(NamedTuple):
    name: str
    family: str | None = None
    kind: str | None = None
    split: str | None = None
    clean: bool | None = None
    needs_matching: bool = False


class ReferenceFacts(NamedTuple):
    case: int
    name: str
    category: str | None = None
    severity: str | None = None
    text: str | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


class RunFacts(NamedTuple):
    case: int
    arm: str
    repetition: int
    status: str
    seconds: float | None = None
    queue_seconds: float | None = None
    cost_usd: float | None = None
    metrics: dict[str, float] = {}
    cost_basis: str | None = None
    concurrency: int | None = None
    mandatory_pages_complete: bool | None = None
    treatment_delivered: bool | None = None
    format_compliant: bool | None = None
    exclusion_reason: str | None = None
    price_basis: str | None = None
    model: str | None = None
    provider: str | None = None
    reasoning: str | None = None
    checkout_gaps: str | None = None


class ConcernFacts(NamedTuple):
    """What findings count as: a concern, or a wording that is not yet confirmed as part of one."""

    case: int
    name: str
    verdict: str
    category: str | None = None
    severity: str | None = None
    origin: str | None = None
    references: tuple[int, ...] | None = None
    """None until somebody has checked it against its case's references."""
    proposed: bool = False
    grouped: bool = True
    """False until deduplication has seen it."""
    finding: str | None = None
    """The finding whose wording and location follow."""
    text: str | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    side: str | None = None
    message: int = 0
    """A number that a case's concerns share if they repeat one message. Raters answer those together."""


class FindingFacts(NamedTuple):
    run: int
    concern: int
    """RETIRED once a rater has split it into parts."""
    published: bool = True
    original: bool = True
    """It came from the arm as it is, and is not a part that a rater split off."""
    late: bool = False


RETIRED = -1


class RatingFacts(NamedTuple):
    concern: int
    rater: str
    round: str
    verdict: str
    category: str | None = None
    severity: str | None = None
    origin: str | None = None
    seconds: float | None = None
    simulated: bool = False
    after_reveal: bool = False
    after_matching: bool = False
    not_blind: bool = False
    reused: bool = False


class ScoreFacts(NamedTuple):
    """For one whole review, on one criterion of the rubric."""

    run: int
    rater: str
    criterion: str
    score: int
    by_model: bool = False
    after_reveal: bool = False


class JudgeFacts(NamedTuple):
    model: str
    verdicts: dict[int, str]
    """By concern, on its card as it is now."""
    unanswered_share: float
    failures: list[str]
    """The cause of each call that gave no answer."""
    costs: list[float | None]


_NOT_JUDGMENTS = frozenset((Round.DECOY, Round.CLOSED))


class Amendment(NamedTuple):
    changed: tuple[str, ...]
    after_reveal: bool
    reason: str | None
    """Empty where a reason was given and is withheld."""


class Guess(NamedTuple):
    same: bool
    guess: bool


@dataclass(frozen=True)
class AuditHistory:
    amendments: tuple[Amendment, ...] = ()
    matchings_after_reveal: int = 0
    flagged_cards: int = 0
    guesses: tuple[Guess, ...] = ()
    holdout_used: bool = False
    ratings_set_aside: int = 0
    analyses: tuple[Analysis, ...] = ()
    late_references: int = 0
    """Added to cases that had been run."""
    references_after_reveal: int = 0


@dataclass(frozen=True)
class ProtocolFacts:
    """What the protocol says that a report needs."""

    hash: str = ""
    raters: int = 2
    baseline: str | None = None
    rule: AdoptionRule | None = None
    intended_difference: str = ""
    intended_settings: tuple[str, ...] = ()
    """Those that the protocol lists as meant to differ. A sentence lists none."""
    runs_wanted: dict[str, int] = field(default_factory=dict)
    """For each arm that it names, how many runs on each case."""
    claims_are_rated: bool = True
    criteria: tuple[str, ...] = ()
    scale: int = 0


SettingValues = dict[str, frozenset[str]]
"""Each setting of an arm, with every value that it had in the arm's counted runs."""


@dataclass(frozen=True)
class Snapshot:
    plan: ProtocolFacts
    cases: list[CaseFacts]
    references: list[ReferenceFacts]
    runs: list[RunFacts]
    concerns: list[ConcernFacts]
    findings: list[FindingFacts]
    ratings: list[RatingFacts]
    settings: dict[str, SettingValues]
    history: AuditHistory = AuditHistory()
    scores: Sequence[ScoreFacts] = ()
    judges: Sequence[JudgeFacts] = ()
    non_claims: Sequence[int] = ()
    """The run of each published text that raters found to be no claim. It is in nothing else here."""

    @cached_property
    def arms(self) -> list[str]:
        return sorted({run.arm for run in self.runs})

    @cached_property
    def cards(self) -> int:
        """How many concerns there are, as `status` counts them. A wording that is proposed for one is not another."""
        return sum(not concern.proposed for concern in self.concerns)

    @cached_property
    def reused_concerns(self) -> int:
        return len({rating.concern for rating in self.ratings if rating.reused})

    @cached_property
    def judgments(self) -> list[RatingFacts]:
        """The ratings that people gave toward a verdict."""
        return [rating for rating in self.ratings if rating.round not in _NOT_JUDGMENTS]
