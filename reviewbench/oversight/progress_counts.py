"""What `status` and the Progress page show."""

from enum import StrEnum

from pydantic import BaseModel

from reviewbench.domain.vocabulary import PENDING


class RatersPage(StrEnum):
    RATE = "rate"
    RESOLVE = "resolve"
    MATCH = "match"
    SCORE = "score"


class PersonProgress(BaseModel):
    name: str
    role: str | None
    """None without a working link."""
    ratings: int
    minutes: float
    simulated: bool

    @property
    def access(self) -> str:
        return self.role or ("none (simulated)" if self.simulated else "none")


class Status(BaseModel):
    cases: int
    candidates_to_confirm: int
    """Defects that `mine` proposed. The study does not wait for them."""
    runs: int
    runs_to_make: int
    skipped: list[str]
    """The cases that some arm cannot review, as in "2 cases with no diff to send"."""
    findings: int
    findings_to_deduplicate: int
    concerns: int
    """Without the texts that raters found to be no claim, as in the report."""
    verdicts: dict[str, int]
    ratings: int
    ratings_needed: int
    """For the concerns as they stand. Disagreements and splits will add some."""
    tiebreaks_needed: int
    cases_to_match: int
    scores_needed: int
    """Of whole reviews, on the rubric."""
    stuck: int
    """Concerns that need a rating which nobody invited can give."""
    flagged_cards: int
    settled: bool = False
    """An interim look found that rating can stop."""
    people: list[PersonProgress]
    waiting_for: dict[str, list[RatersPage]] = {}
    """By name, the pages on which each rater has work that the study waits for."""
    next_step: str = ""
    next_command: str = ""
    other_command: str | None = None
    """Where the next step offers a second way on."""

    @property
    def is_finished(self) -> bool:
        left = (self.runs_to_make, self.verdicts[PENDING], self.cases_to_match, self.scores_needed)
        return self.settled or not any(left)
