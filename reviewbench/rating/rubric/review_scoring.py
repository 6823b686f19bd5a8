"""Deals whole reviews for scoring on the rubric, and saves the scores."""

import time
from collections import defaultdict
from collections.abc import Mapping

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import Exposure
from reviewbench.rating.eligibility import OPEN_TO_ME, my_cases, rater_pool
from reviewbench.rating.rubric.whole_reviews import BlindReview, blind_review
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.current_scores import current_scores, rates_claims, review_bases
from reviewbench.store.derived.current_state import IS_LIVE
from reviewbench.store.engine.bulk_rows import AnyRow, insert_rows
from reviewbench.store.events import has_seen_arms
from reviewbench.store.exposure import expose
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, findings, rubric_scores, runs
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest

TICKET_PREFIX = "review."
_FETCHED_AHEAD = 8


class ReviewCard(BlindReview):
    ticket: str
    case: str | None
    """The key of the case, where it has a diff to check the review against."""


class Reviews(BaseModel):
    cards: list[ReviewCard]
    left: int


def next_reviews(store: Store, person: Person) -> Reviews:
    with store.write(changes_results=False) as connection:
        waiting = waiting_reviews(connection, store.secret, person)
        dealt = list(waiting.items())[:_FETCHED_AHEAD]
        if rates_claims(connection):
            # A review shows which claims share an arm, and its gold review what the defects are.
            for _, run in dealt:
                expose(connection, person.id, run.case_id, Exposure.MATCHING)
        cards = [
            ReviewCard(
                ticket=ticket, case=run.key if run.has_diff else None, **blind_review(connection, run.id).model_dump()
            )
            for ticket, run in dealt
        ]
    return Reviews(cards=cards, left=len(waiting))


def waiting_reviews(connection: Connection, secret: str, person: Person) -> dict[str, AnyRow]:
    """By ticket, case by case. Each case goes first to as many raters as it needs, and to others after their own."""
    bases, raters = review_bases(connection), stored_protocol(connection).raters
    if not bases:
        return {}
    query = select(
        runs.c.id, runs.c.case_id, cases.c.key, cases.c.position, cases.c.diff.is_not(None).label("has_diff")
    )
    query = query.join(cases)
    query = query.where(cases.c.id.not_in(my_cases(Exposure.RECUSAL)))
    if rates_claims(connection):
        cards_to_come = select(findings.c.case_id).where(IS_LIVE, ~findings.c.blinded)
        query = query.where(cases.c.id.not_in(select(concerns.c.case_id).where(OPEN_TO_ME).union(cards_to_come)))
    scorers = _scorers(connection, bases)
    waiting = {
        _ticket(secret, person, row.key, row.id, bases[row.id]): row
        for row in connection.execute(query, {"me": person.id})
        if row.id in bases and person.id not in scorers[row.id] and len(scorers[row.id]) < raters
    }
    pool = rater_pool(connection, present_only=True) | {person.id}
    mine = {
        key: person.id in sorted(pool, key=lambda other: digest(key, other))[:raters]
        for key in {row.key for row in waiting.values()}
    }
    return dict(sorted(waiting.items(), key=lambda item: (not mine[item[1].key], item[1].position, item[0])))


def record_scores(
    connection: Connection,
    secret: str,
    person: Person,
    *,
    submission: str,
    ticket: str,
    scores: Mapping[str, int],
    seconds: float | None,
) -> None:
    """A person's newest scores for a review replace their earlier ones."""
    case_key = ticket.removeprefix(TICKET_PREFIX).partition(".")[0]
    bases = review_bases(connection, connection.scalar(select(cases.c.id).filter_by(key=case_key)) or 0)
    run_id = next(
        (run for run, basis in bases.items() if _ticket(secret, person, case_key, run, basis) == ticket), None
    )
    rubric = stored_protocol(connection).rubric
    if run_id is None or rubric is None:
        raise UserError("This review was not dealt to you, or it or the rubric has changed since. Reload the page.")
    rubric.check(scores)
    row = {"run_id": run_id, "basis": bases[run_id], "person_id": person.id, "scores": dict(scores), "seconds": seconds}
    stamps = {"submission": submission, "at": time.time(), "after_reveal": has_seen_arms(connection, person.name)}
    insert_rows(connection, rubric_scores, [row | stamps])


def kinds_of_work(store: Store) -> tuple[bool, bool]:
    """Whether raters check claims, and whether they score whole reviews."""
    with store.read() as connection:
        return rates_claims(connection), stored_protocol(connection).rubric is not None


def scores_needed(connection: Connection) -> int:
    bases, raters = review_bases(connection), stored_protocol(connection).raters
    scorers = _scorers(connection, bases)
    return sum(max(0, raters - len(scorers[run_id])) for run_id in bases)


def _scorers(connection: Connection, bases: dict[int, str]) -> dict[int, set[int]]:
    scorers = defaultdict(set)
    for row in current_scores(connection, bases):
        scorers[row.run_id].add(row.person_id)
    return scorers


def _ticket(secret: str, person: Person, case_key: str, run_id: int, basis: str) -> str:
    return f"{TICKET_PREFIX}{case_key}.{digest(secret, 'review', person.id, run_id, basis)}"
