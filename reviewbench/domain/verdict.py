"""What a concern's ratings add up to. The queue and the report both rest on this one rule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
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
    own_category: str | None = None
    wording: int | None = None
    """The finding that the rater saw."""


class Standing(NamedTuple):
    verdict: str
    wanted: int = 0
    """How many more ratings the concern needs now."""
    round: str = Round.FIRST
    """The round that those ratings belong to."""
    category: str | None = None
    severity: str | None = None
    origin: str | None = None
    own_category: str | None = None


def standing(votes: Sequence[Vote], raters: int) -> Standing:
    """The verdict of a concern that needs `raters` ratings, or what it still waits for."""
    votes = after_outcomes(votes)
    result = _by_majority(votes, raters)
    if result.verdict == PENDING and any(vote.round == Round.CLOSED for vote in votes):
        return Standing(Verdict.UNRESOLVED)
    if result.verdict != Verdict.SUPPORTED:
        return result
    counting = (Round.FIRST, Round.TIEBREAK, Round.RESOLUTION)
    supporting = [vote for vote in votes if vote.verdict == Verdict.SUPPORTED and vote.round in counting]
    category = _most_common(Category, ((vote.rater, vote.category) for vote in supporting))
    own = [(vote.rater, vote.own_category) for vote in supporting if vote.category == category]
    return result._replace(
        category=category,
        severity=_most_common(Severity, ((vote.rater, vote.severity) for vote in supporting)),
        origin=_most_common(Origin, ((vote.rater, vote.origin) for vote in supporting)),
        own_category=_most_common(sorted(name for _, name in own if name), own),
    )


def after_outcomes(votes: Sequence[Vote]) -> Sequence[Vote]:
    """The votes that count: each outcome that does, in place of the verdict that its rater gave that wording.

    An outcome counts once a second rater records the same one, or where its rater chooses between their own verdicts.
    It cannot speak for another rater, or for another verdict that a later merge brings in.
    """
    outcomes = [vote for vote in votes if vote.round == Round.RESOLUTION]
    if not outcomes:
        return votes
    first = [vote for vote in votes if vote.round == Round.FIRST]
    verdict_of = _verdict_by_rater(first, Round.FIRST)
    counting = [
        outcome
        for outcome in outcomes
        if any(other.rater != outcome.rater and other.verdict == outcome.verdict for other in outcomes)
        or verdict_of.get(outcome.rater, outcome.verdict) is None
    ]
    replaced: dict[int, set[str]] = defaultdict(set)
    for outcome in counting:
        own = [vote for vote in first if vote.rater == outcome.rater]
        on_wording = [vote for vote in own if vote.wording == outcome.wording]
        replaced[outcome.rater].update(vote.verdict for vote in on_wording or own)
    others = [vote for vote in votes if vote.round not in (Round.FIRST, Round.RESOLUTION)]
    return [*(vote for vote in first if vote.verdict not in replaced[vote.rater]), *counting, *others]


def is_serious(category: str | None, severity: str | None, origin: str | None) -> bool:
    """A critical or high runtime defect that the change introduced."""
    return severity in GRAVE and category == Category.RUNTIME and origin == Origin.INTRODUCED


def _verdict_by_rater(votes: Iterable[Vote], *rounds: Round) -> dict[int, str | None]:
    """Each rater once. A rater who judged two joined wordings differently backs neither verdict."""
    verdicts: dict[int, str | None] = {}
    for vote in votes:
        if vote.round in rounds:
            agrees_with_self = verdicts.get(vote.rater, vote.verdict) == vote.verdict
            verdicts[vote.rater] = vote.verdict if agrees_with_self else None
    return verdicts


def _by_majority(votes: Sequence[Vote], raters: int) -> Standing:
    first = _verdict_by_rater(votes, Round.FIRST, Round.RESOLUTION)
    everyone = _verdict_by_rater(votes, Round.TIEBREAK) | first
    if len(everyone) < raters:
        return Standing(PENDING, wanted=raters - len(everyone))

    leader, backers = _leader(first)
    if len(first) >= raters and 2 * backers > len(first):
        return Standing(leader)

    leader, backers = _leader(everyone)
    backing_any = sum(verdict is not None for verdict in everyone.values())
    if len(everyone) > len(first) and 2 * backers > backing_any:
        return Standing(leader)
    # A tie-break that only fills the place of a withdrawn rating has not had its turn at the tie.
    if len(everyone) <= max(len(first), raters) and 2 * (backers + 1) > backing_any + 1:
        return Standing(PENDING, wanted=1, round=Round.TIEBREAK)
    return Standing(Verdict.UNRESOLVED)


def _leader(verdicts: dict[int, str | None]) -> tuple[str, int]:
    backed = [verdict for verdict in verdicts.values() if verdict]
    leader = max(backed, key=backed.count, default=Verdict.UNRESOLVED)
    return leader, backed.count(leader)


def _most_common(vocabulary: Iterable[str], choices: Iterable[tuple[int, str | None]]) -> str | None:
    counts = Counter(value for _, value in set(choices) if value)
    # Vocabularies run gravest first, and max keeps the first of equals.
    return max(vocabulary, key=lambda value: counts[value]) if counts else None
