"""Asks raters whether two claims came from one reviewer. If blinding holds, they do no better than chance."""

import random
from itertools import combinations

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import EventKind
from reviewbench.rating.eligibility import OPEN_TO_ME
from reviewbench.rating.sign_in import HAS_WORKING_LINK, Person
from reviewbench.store.derived.current_state import IS_LIVE, IS_RATING
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.events import has_seen_arms, log_event, read_events
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, findings, links, ratings, runs
from reviewbench.support.hashing import digest

_CLAIMS_CONSIDERED = 60


class ClaimPair(BaseModel):
    """It does not say whether the two share an arm, and the rater is never told."""

    key: str
    claims: tuple[str, str]
    remaining: int


def next_pair(store: Store, person: Person) -> ClaimPair | None:
    with store.read() as connection:
        pairs = _unanswered(connection, store.secret, person)
    for key, (first, second) in pairs.items():
        return ClaimPair(key=key, claims=(first.neutral_text, second.neutral_text), remaining=len(pairs))
    return None


def record_guess(store: Store, person: Person, key: str, guess: bool) -> bool:
    """Whether it was saved. It is not if the pair has been answered already, or the person's link has ended."""
    with store.write() as connection:
        has_access = connection.scalar(select(links.c.id).where(links.c.person_id == person.id, HAS_WORKING_LINK))
        pair = _unanswered(connection, store.secret, person).get(key)
        if not (has_access and pair):
            return False
        same = pair[0].arm == pair[1].arm
        log_event(connection, EventKind.BLINDING_GUESS, person.name, key, case=pair[0].case, same=same, guess=guess)
        return True


def _unanswered(connection: Connection, secret: str, person: Person) -> dict[str, tuple[AnyRow, AnyRow]]:
    """Pairs of claims that this person rated, once their rating is done. A fair coin decides whether each shares
    an arm, so that chance is one half however many arms there are."""
    asked = {event.submission for event in read_events(connection, EventKind.BLINDING_GUESS, actor=person.name)}
    total = stored_protocol(connection).rating.blinding_checks
    still_rating = connection.execute(select(concerns.c.id).where(OPEN_TO_ME).limit(1), {"me": person.id}).first()
    if len(asked) >= total or still_rating or has_seen_arms(connection, person.name):
        return {}

    query = (
        select(findings.c.key, findings.c.neutral_text, runs.c.arm, cases.c.name.label("case"))
        .join_from(ratings, findings)
        .join(runs)
        .join(cases, cases.c.id == findings.c.case_id)
        .where(ratings.c.person_id == person.id, IS_RATING, IS_LIVE, findings.c.blinded)
    )
    claims = connection.execute(query.distinct().order_by(findings.c.key).limit(_CLAIMS_CONSIDERED)).all()
    pools: dict[bool, list[tuple[AnyRow, AnyRow]]] = {True: [], False: []}
    for first, second in combinations(claims, 2):
        if first.neutral_text != second.neutral_text:
            pools[first.arm == second.arm].append((first, second))

    dice = random.Random(digest(secret, person.id))
    pairs: dict[str, tuple[AnyRow, AnyRow]] = {}
    while len(pairs) < total and all(pools.values()):
        pool = pools[dice.random() < 0.5]
        first, second = pool.pop(dice.randrange(len(pool)))
        pairs[digest(secret, person.id, first.key, second.key)] = (first, second)
    return dict([item for item in pairs.items() if item[0] not in asked][: total - len(asked)])
