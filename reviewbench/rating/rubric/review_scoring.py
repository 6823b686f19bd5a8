"""Deals whole reviews for scoring on the rubric, and saves the scores."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice, takewhile

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import Action, Exposure
from reviewbench.rating.eligibility import OPEN_TO_ME, my_cases, rater_pool
from reviewbench.rating.rubric.whole_reviews import BlindReview, blind_review
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.current_scores import questions_asked, rates_claims, review_bases, standing_answers
from reviewbench.store.derived.current_state import IS_LIVE, IS_RATING
from reviewbench.store.engine.bulk_rows import AnyRow, insert_rows
from reviewbench.store.events import has_seen_arms
from reviewbench.store.exposure import IS_RECUSAL, expose
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, exposures, findings, ratings, rubric_scores, runs
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest

TICKET_PREFIX = "review."
_FETCHED_AHEAD = 8

_REVIEWS = (
    select(runs.c.id, runs.c.case_id, cases.c.key, cases.c.position, cases.c.diff.is_not(None).label("has_diff"))
    .add_columns(runs.c.import_id)
    .join(cases)
    .where(cases.c.id.not_in(my_cases(Exposure.RECUSAL)))
)


class ReviewCard(BlindReview):
    ticket: str
    case: str | None
    """The key of the case, where it has a diff to check the review against."""


class ReviewsRequest(BaseModel):
    rubric: str | None = None
    """The `rubric_version` of the questions on the screen."""
    may_lock: bool = False
    """The person has agreed that their ratings on the next review's case will lock."""


class Reviews(BaseModel):
    cards: list[ReviewCard]
    left: int
    would_lock: bool
    """The next review is held back, because seeing it would lock this person's ratings on its case."""
    last: ReviewCard | None
    """The review that they scored or skipped last, so that they can undo that after a reload."""


def next_reviews(store: Store, person: Person, request: ReviewsRequest | None = None) -> Reviews:
    request = request or ReviewsRequest()
    with store.write(changes_results=False) as connection:
        if request.rubric not in (None, _rubric_version(connection)):
            raise UserError("The rubric has changed. Reload the page to see its questions.")
        waiting = list(waiting_reviews(connection, store.secret, person).items())
        unlocked = _cases_with_unlocked_ratings(connection, person)
        if waiting and request.may_lock:
            unlocked.discard(waiting[0][1].case_id)
        dealt = list(islice(takewhile(lambda item: item[1].case_id not in unlocked, waiting), _FETCHED_AHEAD))
        if rates_claims(connection):
            # A review shows which claims share an arm, and its gold review what the defects are.
            for _, run in dealt:
                expose(connection, person.id, run.case_id, Exposure.MATCHING)
        return Reviews(
            cards=[_card(connection, ticket, run) for ticket, run in dealt],
            left=len(waiting),
            would_lock=bool(waiting) and not dealt,
            last=_last_answered(connection, store.secret, person),
        )


def waiting_reviews(connection: Connection, secret: str, person: Person) -> dict[str, AnyRow]:
    """By ticket, case by case. Each case goes first to as many raters as it needs, and to others after their own."""
    bases, raters = review_bases(connection), stored_protocol(connection).raters
    if not bases:
        return {}
    questions = questions_asked(connection)
    waiting = {
        _ticket(secret, person, row, bases[row.id], questions): row
        for row in _open_reviews(connection, person.id, _short_of_scores(connection, bases))
    }
    pool = rater_pool(connection, present_only=True) | {person.id}
    mine = {
        key: person.id in sorted(pool, key=lambda other: digest(key, other))[:raters]
        for key in {row.key for row in waiting.values()}
    }
    return dict(sorted(waiting.items(), key=lambda item: (not mine[item[1].key], item[1].position, item[0])))


def awaited_scorers(connection: Connection, person_ids: Iterable[int]) -> set[int]:
    """Those of these people for whom a review is waiting."""
    short = _short_of_scores(connection, review_bases(connection))
    return {person_id for person_id in person_ids if short and _open_reviews(connection, person_id, short)}


def record_scores(
    connection: Connection,
    secret: str,
    person: Person,
    *,
    submission: str,
    ticket: str,
    action: str,
    scores: Mapping[str, int],
    seconds: float | None,
) -> None:
    """A person's newest answer on a review replaces their earlier one."""
    if not isinstance(action, Action):
        raise UserError("A review can only be scored or skipped.")
    case_key = ticket.removeprefix(TICKET_PREFIX).partition(".")[0]
    bases = review_bases(connection, connection.scalar(select(cases.c.id).filter_by(key=case_key)) or 0)
    questions = questions_asked(connection)
    reviews = connection.execute(_REVIEWS.where(cases.c.key == case_key), {"me": person.id})
    dealt = {_ticket(secret, person, run, bases[run.id], questions): run.id for run in reviews if run.id in bases}
    run_id, rubric = dealt.get(ticket), stored_protocol(connection).rubric
    if run_id is None or rubric is None:
        raise UserError("This review was not dealt to you, or it or the rubric has changed since. Reload the page.")
    if action == Action.RATE:
        rubric.check(scores)
    subject = {"run_id": run_id, "basis": bases[run_id], "questions": questions, "person_id": person.id}
    answer = {"action": action, "scores": dict(scores) if action == Action.RATE else {}, "seconds": seconds}
    stamps = {"submission": submission, "at": time.time(), "after_reveal": has_seen_arms(connection, person.name)}
    insert_rows(connection, rubric_scores, [subject | answer | stamps])


def kinds_of_work(store: Store) -> tuple[bool, bool]:
    """Whether raters check claims, and whether they score whole reviews."""
    with store.read() as connection:
        return rates_claims(connection), stored_protocol(connection).rubric is not None


def rubric_version(store: Store) -> str:
    with store.read() as connection:
        return _rubric_version(connection)


def scores_needed(connection: Connection) -> int:
    """Where someone has skipped a review or stepped back from its case, it waits only for those who are left."""
    bases, raters = review_bases(connection), stored_protocol(connection).raters
    if not bases:
        return 0
    scorers, declined = _scorers_and_skippers(connection, bases)
    recusals = select(runs.c.id, exposures.c.person_id).where(exposures.c.case_id == runs.c.case_id, IS_RECUSAL)
    for run_id, person_id in connection.execute(recusals):
        declined[run_id].add(person_id)
    pool, total = rater_pool(connection), 0
    for run_id in bases:
        wanted = max(0, raters - len(scorers[run_id]))
        total += min(wanted, len(pool - scorers[run_id] - declined[run_id])) if declined[run_id] else wanted
    return total


def _rubric_version(connection: Connection) -> str:
    rubric = stored_protocol(connection).rubric
    return digest(rubric and rubric.scale, questions_asked(connection))


def _cases_with_unlocked_ratings(connection: Connection, person: Person) -> set[int]:
    if not rates_claims(connection):
        return set()
    query = select(findings.c.case_id).join_from(ratings, findings).where(ratings.c.person_id == person.id, IS_RATING)
    query = query.where(findings.c.case_id.not_in(my_cases(Exposure.MATCHING)))
    return set(connection.scalars(query.distinct(), {"me": person.id}))


def _last_answered(connection: Connection, secret: str, person: Person) -> ReviewCard | None:
    mine = [row for row in standing_answers(connection, review_bases(connection)) if row.person_id == person.id]
    if not mine:
        return None
    last = max(mine, key=lambda row: row.id)
    run = connection.execute(_REVIEWS.where(runs.c.id == last.run_id), {"me": person.id}).first()
    if run is None:
        return None
    return _card(connection, _ticket(secret, person, run, last.basis, questions_asked(connection)), run)


def _card(connection: Connection, ticket: str, run: AnyRow) -> ReviewCard:
    shown = blind_review(connection, run.id).model_dump()
    return ReviewCard(ticket=ticket, case=run.key if run.has_diff else None, **shown)


def _short_of_scores(connection: Connection, bases: dict[int, str]) -> dict[int, set[int]]:
    """The runs that need another score, each with those who have scored or skipped it."""
    scorers, skippers = _scorers_and_skippers(connection, bases)
    raters = stored_protocol(connection).raters
    return {run_id: scorers[run_id] | skippers[run_id] for run_id in bases if len(scorers[run_id]) < raters}


def _open_reviews(connection: Connection, person_id: int, short: dict[int, set[int]]) -> list[AnyRow]:
    """A review waits until this person has no cards left on its case."""
    query = _REVIEWS
    if rates_claims(connection):
        cards_to_come = select(findings.c.case_id).where(IS_LIVE, ~findings.c.blinded)
        query = query.where(cases.c.id.not_in(select(concerns.c.case_id).where(OPEN_TO_ME).union(cards_to_come)))
    rows = connection.execute(query, {"me": person_id})
    return [row for row in rows if row.id in short and person_id not in short[row.id]]


def _scorers_and_skippers(
    connection: Connection, bases: dict[int, str]
) -> tuple[dict[int, set[int]], dict[int, set[int]]]:
    scorers: dict[int, set[int]] = defaultdict(set)
    skippers: dict[int, set[int]] = defaultdict(set)
    for row in standing_answers(connection, bases):
        (skippers if row.action == Action.SKIP else scorers)[row.run_id].add(row.person_id)
    return scorers, skippers


def _ticket(secret: str, person: Person, run: AnyRow, basis: str, questions: str) -> str:
    # After an import is taken back, another import's run can get the same id.
    return f"{TICKET_PREFIX}{run.key}.{digest(secret, 'review', person.id, run.id, run.import_id, basis, questions)}"
