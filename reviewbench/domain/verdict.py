"""What a concern's ratings add up to. The queue and the report both rest on this one rule."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from reviewbench.domain.vocabulary import PENDING, Category, Origin, Round, Severity, Verdict

GRAVE = (Severity.CRITICAL, Severity.HIGH)


class Vote(NamedTuple):
    rater: int
    round: str
    verdict: str
    category: str | None = None
    severity: str | None = None
    origin: str | None = None


class Standing(NamedTuple):
    verdict: str
    wanted: int = 0
    """How many more ratings the concern needs now."""
    round: str = Round.FIRST
    """The round that those ratings belong to."""
    category: str | None = None
    severity: str | None = None
    origin: str | None = None


def standing(votes: Sequence[Vote], raters: int) -> Standing:
    """The verdict of a concern that needs `raters` ratings, or what it still waits for."""
    result = _by_majority(votes, raters)
    if result.verdict == PENDING and any(vote.round == Round.CLOSED for vote in votes):
        return Standing(Verdict.UNRESOLVED)
    if result.verdict != Verdict.SUPPORTED:
        return result
    # A rater's resolution replaces their earlier labels.
    counting = (Round.FIRST, Round.TIEBREAK, Round.RESOLUTION)
    supporting = [vote for vote in votes if vote.verdict == Verdict.SUPPORTED and vote.round in counting]
    resolved = {vote.rater for vote in supporting if vote.round == Round.RESOLUTION}
    labelled = [vote for vote in supporting if vote.round == Round.RESOLUTION or vote.rater not in resolved]
    return result._replace(
        category=_most_common(Category, ((vote.rater, vote.category) for vote in labelled)),
        severity=_most_common(Severity, ((vote.rater, vote.severity) for vote in labelled)),
        origin=_most_common(Origin, ((vote.rater, vote.origin) for vote in labelled)),
    )


def verdict_by_rater(votes: Iterable[Vote], *rounds: Round) -> dict[int, str | None]:
    """Each rater once. A rater who judged two joined wordings differently backs neither verdict."""
    verdicts: dict[int, str | None] = {}
    for vote in votes:
        if vote.round in rounds:
            agrees_with_self = verdicts.get(vote.rater, vote.verdict) == vote.verdict
            verdicts[vote.rater] = vote.verdict if agrees_with_self else None
    return verdicts


def is_serious(category: str | None, severity: str | None, origin: str | None) -> bool:
    """A critical or high runtime defect that the change introduced."""
    return severity in GRAVE and category == Category.RUNTIME and origin == Origin.INTRODUCED


def _first_round_as_resolved(votes: Sequence[Vote]) -> dict[int, str | None]:
    """A joint resolution replaces its own raters' votes. It cannot speak for others whom a later join brings in."""
    first = verdict_by_rater(votes, Round.FIRST)
    resolved = verdict_by_rater(votes, Round.RESOLUTION)
    if len(resolved) < 2 or len(set(resolved.values())) > 1:
        return first
    return resolved | {rater: verdict and resolved.get(rater, verdict) for rater, verdict in first.items()}


def _by_majority(votes: Sequence[Vote], raters: int) -> Standing:
    first = _first_round_as_resolved(votes)
    everyone = verdict_by_rater(votes, Round.TIEBREAK) | first
    if len(everyone) < raters:
        return Standing(PENDING, wanted=raters - len(everyone))

    leader, backers = _leader(first)
    if len(first) >= raters and 2 * backers > len(first):
        return Standing(leader)

    leader, backers = _leader(everyone)
    backing_any = sum(verdict is not None for verdict in everyone.values())
    if len(everyone) > len(first):
        return Standing(leader if 2 * backers > backing_any else Verdict.UNRESOLVED)
    if 2 * (backers + 1) > backing_any + 1:
        return Standing(PENDING, wanted=1, round=Round.TIEBREAK)
    return Standing(Verdict.UNRESOLVED)


def _leader(verdicts: dict[int, str | None]) -> tuple[str, int]:
    backed = [verdict for verdict in verdicts.values() if verdict]
    leader = max(backed, key=backed.count, default=Verdict.UNRESOLVED)
    return leader, backed.count(leader)


def _most_common(vocabulary: type[StrEnum], choices: Iterable[tuple[int, str | None]]) -> str | None:
    counts = Counter(value for _, value in set(choices) if value)
    # Vocabularies run gravest first, and max keeps the first of equals.
    return max(vocabulary, key=lambda value: counts[value]) if counts else None
