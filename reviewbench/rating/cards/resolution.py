"""Where no third rater can break a tie, those who disagree read each other's evidence and settle it together."""

from collections import defaultdict

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.blinding.blinder import blind_texts
from reviewbench.domain.verdict import Vote, verdict_by_rater
from reviewbench.domain.vocabulary import Exposure, Round
from reviewbench.rating.cards.card import Card, Dealt, make_cards
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.eligibility import rater_pool, stuck_concerns
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.current_state import IS_RATING
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.exposure import expose
from reviewbench.store.study_store import Store
from reviewbench.store.tables import findings, people, ratings


class Opinion(BaseModel):
    rater: str
    """The rater's name, or `You`."""
    is_proposal: bool
    """A proposed outcome, not a first rating."""
    verdict: str
    evidence: str


class Disagreement(BaseModel):
    card: Card
    opinions: list[Opinion]
    replaces: str | None
    """This person's earlier proposal, which a new one replaces."""


class Disagreements(BaseModel):
    disagreements: list[Disagreement]


def open_disagreements(store: Store, person: Person) -> Disagreements:
    """Show this person the other ratings. That locks their own, so agreement keeps what they first said."""
    tickets = Tickets(store.secret, person.id)
    shown = []
    with store.write(changes_results=False) as connection:
        for concern, votes in _awaiting(connection, person):
            mine = [vote for vote in votes if vote.person_id == person.id]
            for vote in mine:
                expose(connection, person.id, concern.case_id, Exposure.DISCUSSION, vote.finding_id)
            proposal = next((vote for vote in mine if vote.round == Round.RESOLUTION), None)
            dealt = Dealt(proposal.finding_id if proposal else concern.card_id, Round.RESOLUTION)
            # Another rater may have written down a guess at the arm.
            notes = blind_texts(connection, concern.case_id, [vote.evidence or "" for vote in votes], plain=False)
            opinions = [
                Opinion(
                    rater="You" if vote in mine else vote.name,
                    is_proposal=vote.round == Round.RESOLUTION,
                    verdict=vote.verdict,
                    evidence=note,
                )
                for vote, note in zip(votes, notes, strict=True)
            ]
            (card,) = make_cards(connection, tickets, [dealt])
            shown.append(Disagreement(card=card, opinions=opinions, replaces=proposal.submission if proposal else None))
    return Disagreements(disagreements=shown)


def _vote(row: AnyRow) -> Vote:
    return Vote(row.person_id, row.round, row.verdict)


def _awaiting(connection: Connection, person: Person) -> list[tuple[AnyRow, list[AnyRow]]]:
    """Ties that this person is part of, with their votes, where theirs is not the latest proposal."""
    ties = {concern.id: concern for concern in stuck_concerns(connection) if concern.round == Round.TIEBREAK}
    query = (
        select(ratings, findings.c.concern_id, people.c.name)
        .join_from(ratings, findings)
        .join(people)
        .where(IS_RATING, findings.c.confirmed, ratings.c.round.in_([Round.FIRST, Round.RESOLUTION]))
        .order_by(ratings.c.id)
    )
    votes: dict[int, list[AnyRow]] = defaultdict(list)
    for vote in rows_where_in(connection, query, findings.c.concern_id, ties):
        votes[vote.concern_id].append(vote)
    pool = rater_pool(connection)
    awaiting = [
        (ties[concern_id], cast)
        for concern_id, cast in votes.items()
        if person.id in (first := verdict_by_rater(map(_vote, cast), Round.FIRST))
        # A rater who judged two joined wordings differently has no one vote to resolve.
        and all(first.values())
        and first.keys() <= pool
        and (cast[-1].round, cast[-1].person_id) != (Round.RESOLUTION, person.id)
    ]
    return sorted(awaiting, key=lambda pair: pair[0].case_id)
