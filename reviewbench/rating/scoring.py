"""Deals whole reviews for scoring on the rubric, and saves the scores."""

import time
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.domain.errors import UserError
from reviewbench.domain.hashing import digest
from reviewbench.domain.protocol import Protocol
from reviewbench.rating.eligibility import my_cases, rater_pool
from reviewbench.rating.people import Person
from reviewbench.rating.reviews import IS_PLAIN_PROMPT, IS_SCORABLE, BlindReview, blind_review
from reviewbench.store.amendments import stored_protocol
from reviewbench.store.events import has_seen_arms
from reviewbench.store.exposure import Exposure
from reviewbench.store.rows import insert_rows
from reviewbench.store.study import Study
from reviewbench.store.tables import cases, rubric_scores, runs

TICKET_PREFIX = "review."
_FETCHED_AHEAD = 8


class ReviewCard(BlindReview):
    ticket: str


class Reviews(BaseModel):
    cards: list[ReviewCard]
    left: int


def next_reviews(study: Study, person: Person) -> Reviews:
    """Case by case. Each case goes first to as many raters as it needs, and to others once their own are done."""
    with study.read() as connection:
        protocol = stored_protocol(connection)
        scorers = _scorers(connection)
        query = select(runs.c.id, cases.c.key, cases.c.position).join(cases).where(IS_SCORABLE)
        rows = connection.execute(query.where(cases.c.id.not_in(my_cases(Exposure.RECUSAL))), {"me": person.id})
        waiting = [row for row in rows if person.id not in scorers[row.id] and len(scorers[row.id]) < protocol.raters]
        if protocol.rubric is None:
            waiting = []
        pool = rater_pool(connection, present_only=True) | {person.id}
        mine = {
            key: person.id in sorted(pool, key=lambda other: digest(key, other))[: protocol.raters]
            for key in {row.key for row in waiting}
        }
        tickets = {row.id: _ticket(study.secret, person, row.key, row.id) for row in waiting}
        waiting.sort(key=lambda row: (not mine[row.key], row.position, tickets[row.id]))
        cards = [
            ReviewCard(ticket=tickets[row.id], **blind_review(connection, row.id).model_dump())
            for row in islice(waiting, _FETCHED_AHEAD)
        ]
    return Reviews(cards=cards, left=len(waiting))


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
    on_case = connection.scalars(select(runs.c.id).join(cases).where(cases.c.key == case_key, IS_SCORABLE))
    run_id = next((run for run in on_case.all() if _ticket(secret, person, case_key, run) == ticket), None)
    rubric = stored_protocol(connection).rubric
    if run_id is None or rubric is None:
        raise UserError("This review was not dealt to you in this study.")
    rubric.check(scores)
    row = {"run_id": run_id, "person_id": person.id, "scores": dict(scores), "seconds": seconds}
    stamps = {"submission": submission, "at": time.time(), "after_reveal": has_seen_arms(connection, person.name)}
    insert_rows(connection, rubric_scores, [row | stamps])


def rates_claims(connection: Connection) -> bool:
    """The answer to a plain prompt is a whole review, which makes no one claim to check."""
    rubric = stored_protocol(connection).rubric
    if rubric is None or rubric.rate_claims is not None:
        return rubric is None or bool(rubric.rate_claims)
    return connection.scalar(select(cases.c.id).where(~IS_PLAIN_PROMPT).limit(1)) is not None


def kinds_of_work(study: Study) -> tuple[bool, bool]:
    """Whether raters check claims, and whether they score whole reviews."""
    with study.read() as connection:
        return rates_claims(connection), stored_protocol(connection).rubric is not None


def scores_needed(connection: Connection, protocol: Protocol) -> int:
    if protocol.rubric is None:
        return 0
    scorers = _scorers(connection)
    reviews = connection.scalars(select(runs.c.id).where(IS_SCORABLE))
    return sum(max(0, protocol.raters - len(scorers[run_id])) for run_id in reviews)


def _scorers(connection: Connection) -> dict[int, set[int]]:
    scorers = defaultdict(set)
    for run_id, person_id in connection.execute(select(rubric_scores.c.run_id, rubric_scores.c.person_id)):
        scorers[run_id].add(person_id)
    return scorers


def _ticket(secret: str, person: Person, case_key: str, run_id: int) -> str:
    return f"{TICKET_PREFIX}{case_key}.{digest(secret, 'review', person.id, run_id)}"
