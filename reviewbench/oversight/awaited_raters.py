"""Who the study is waiting for, and on which page."""

import time

from sqlalchemy import ColumnElement, Connection, select

from reviewbench.domain.vocabulary import Role
from reviewbench.oversight.progress_counts import RatersPage
from reviewbench.rating.cards.resolution import open_ties
from reviewbench.rating.eligibility import MATCHED_BY_ME, OPEN_TO_ME, rater_pool
from reviewbench.rating.matching.matching_work import ready_cases
from reviewbench.rating.rubric.review_scoring import awaited_scorers
from reviewbench.rating.sign_in import HAS_WORKING_LINK, Person
from reviewbench.store.derived.current_scores import rates_claims
from reviewbench.store.tables import cases, concerns, links, matching_holds, people


def awaited_raters(connection: Connection, stuck: set[int]) -> dict[str, list[RatersPage]]:
    invited = select(people.c.id, people.c.name, links.c.role).join(links).where(HAS_WORKING_LINK)
    everyone = [Person(row.id, row.name, Role(row.role)) for row in connection.execute(invited.order_by("folded_name"))]
    pool = rater_pool(connection)
    raters = [person for person in everyone if person.id in pool]
    awaited = _awaited_on_claims(connection, raters, stuck) if rates_claims(connection) else {}
    awaited[RatersPage.SCORE] = awaited_scorers(connection, pool)
    pages = {person.name: [page for page, ids in awaited.items() if person.id in ids] for person in everyone}
    return {name: found for name, found in pages.items() if found}


def _awaited_on_claims(connection: Connection, raters: list[Person], stuck: set[int]) -> dict[RatersPage, set[int]]:
    def with_cards(condition: ColumnElement[bool]) -> set[int]:
        query = select(concerns.c.id).where(condition).limit(1)
        return {person.id for person in raters if connection.scalar(query, {"me": person.id})}

    ties = open_ties(connection, stuck)
    # A lead who does not rate may hold a case too.
    holds = select(matching_holds.c.person_id).join(cases).where(cases.c.needs_matching)
    holders = set(connection.scalars(holds.where(matching_holds.c.expires_at > time.time())))
    return {
        # A case's matcher is dealt its cards only after others have had their chance.
        RatersPage.RATE: with_cards(OPEN_TO_ME & ~MATCHED_BY_ME) or with_cards(OPEN_TO_ME),
        RatersPage.RESOLVE: {person_id for tie in ties for person_id in tie.present if tie.awaits(person_id)},
        RatersPage.MATCH: holders | {person.id for person in raters if ready_cases(connection, person)},
    }
