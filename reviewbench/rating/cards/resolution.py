"""Where no third rater can break a tie, those who disagree read each other's evidence and settle it together."""

from collections import defaultdict
from dataclasses import dataclass

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.blinding.blinder import blind_texts
from reviewbench.domain.verdict import Vote, standing
from reviewbench.domain.vocabulary import PENDING, Category, Exposure, Origin, Round, Severity, Verdict
from reviewbench.rating.cards.card import Card, Dealt, make_cards
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.eligibility import rater_pool, stuck_concerns
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.standings import VOTES
from reviewbench.store.engine.bulk_rows import AnyRow, Values, rows_where_in
from reviewbench.store.exposure import expose, exposures_on
from reviewbench.store.rows.outcome_rows import spread_outcome
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import concerns, findings, people, ratings
from reviewbench.support.errors import UserError

_EXPLAINED_VOTES = (
    VOTES.add_columns(people.c.name, findings.c.neutral_text, *ratings.c["submission", "evidence"])
    .join(people, people.c.id == ratings.c.person_id)
    .where(ratings.c.round.in_([Round.FIRST, Round.RESOLUTION]))
    .order_by(ratings.c.id)
)


class Opinion(BaseModel):
    rater: str
    """The rater's name, or `You`."""
    is_proposal: bool
    """A proposed outcome, not a first rating."""
    verdict: str
    evidence: str
    wording: str | None
    """What they rated, where that was not the card's own words."""


class OwnProposal(BaseModel):
    verdict: Verdict
    category: Category | None
    severity: Severity | None
    origin: Origin | None
    own_category: str | None
    evidence: str | None


class Disagreement(BaseModel):
    card: Card
    opinions: list[Opinion]
    replaces: str | None
    """The id of this person's earlier proposal, which a new one replaces."""
    proposal: OwnProposal | None
    is_my_turn: bool
    others: list[str]
    """The other raters who can still record an outcome."""
    departed: list[str]


class Disagreements(BaseModel):
    disagreements: list[Disagreement]


@dataclass(frozen=True)
class Tie:
    concern: AnyRow
    votes: list[AnyRow]
    """First ratings and outcomes, oldest first."""
    present: set[int]
    """Its raters who still have a link."""
    is_stuck: bool
    raters: int

    def votes_of(self, person_id: int) -> list[AnyRow]:
        return [vote for vote in self.votes if vote.rater == person_id]

    def awaits(self, person_id: int) -> bool:
        """Whether this person has an outcome to record, or someone else's to answer."""
        if not (self.is_stuck and person_id in self.present and self._can_be_settled()):
            return False
        mine = self.votes_of(person_id)
        proposed = [vote for vote in mine if vote.round == Round.RESOLUTION]
        if {vote.wording for vote in mine} != {vote.wording for vote in proposed}:
            return True
        since = self.votes[self.votes.index(proposed[-1]) :]
        return len({vote.verdict for vote in (*proposed, *since) if vote.round == Round.RESOLUTION}) > 1

    def _can_be_settled(self) -> bool:
        """Whether it would have a verdict if those who are present all recorded some one outcome."""
        votes = [Vote(vote.rater, vote.round, vote.verdict, wording=vote.wording) for vote in self.votes]
        theirs = [vote._replace(round=Round.RESOLUTION) for vote in votes if vote.rater in self.present]
        kept = [vote for vote in votes if vote.round == Round.FIRST or vote.rater not in self.present]
        agreements = ([*kept, *(vote._replace(verdict=verdict) for vote in theirs)] for verdict in Verdict)
        return any(standing(agreed, self.raters).verdict != PENDING for agreed in agreements)


def open_ties(connection: Connection, stuck: set[int] | None = None) -> list[Tie]:
    """The ties that nobody else can break, and any other that its raters have begun to settle.

    A caller that already knows which concerns are `stuck` can say so.
    """
    stuck = {concern.id for concern in stuck_concerns(connection)} if stuck is None else stuck
    begun = set(connection.scalars(VOTES.where(ratings.c.round == Round.RESOLUTION)))
    query = select(*concerns.c["id", "case_id", "card_id"]).where(concerns.c.round == Round.TIEBREAK)
    tied = list(rows_where_in(connection, query.where(concerns.c.wanted > 0), concerns.c.id, stuck | begun))
    votes: dict[int, list[AnyRow]] = defaultdict(list)
    for vote in rows_where_in(connection, _EXPLAINED_VOTES, findings.c.concern_id, [concern.id for concern in tied]):
        votes[vote.concern_id].append(vote)
    pool, raters = rater_pool(connection), stored_protocol(connection).raters
    return [
        Tie(each, votes[each.id], pool & {vote.rater for vote in votes[each.id]}, each.id in stuck, raters)
        for each in sorted(tied, key=lambda concern: (concern.case_id, concern.id))
    ]


def open_disagreements(store: Store, person: Person) -> Disagreements:
    """Show this person the other ratings. That locks their own, so agreement keeps what they first said."""
    tickets = Tickets(store.secret, person.id)
    shown = []
    with store.write(changes_results=False) as connection:
        for tie in open_ties(connection):
            mine = tie.votes_of(person.id)
            if mine and (tie.is_stuck or any(vote.round == Round.RESOLUTION for vote in mine)):
                for vote in mine:
                    expose(connection, person.id, tie.concern.case_id, Exposure.DISCUSSION, vote.wording)
                shown.append(_disagreement(connection, tickets, tie))
    return Disagreements(disagreements=shown)


def outcome_rows(connection: Connection, outcome: Values, finding: AnyRow) -> list[Values]:
    """An outcome stands for each wording whose rating its rater saw under Resolve. A tie that others ended stays so."""
    votes = connection.execute(VOTES.where(findings.c.concern_id == finding.concern_id)).all()
    if connection.scalar(select(concerns.c.verdict).filter_by(id=finding.concern_id)) != PENDING:
        rounds = {vote.round for vote in votes}
        if Round.CLOSED in rounds:
            raise UserError("Your lead has closed this claim as unresolved, so it takes no outcome.")
        first_raters = {vote.rater for vote in votes if vote.round == Round.FIRST}
        if any(vote.round == Round.TIEBREAK and vote.rater not in first_raters for vote in votes):
            raise UserError("Another rater has broken this tie, so it takes no outcome.")
    person_id = outcome["person_id"]
    seen = exposures_on(connection, person_id, finding.case_id)
    discussed = {vote.wording for vote in votes if (Exposure.DISCUSSION, vote.wording) in seen}
    return [outcome, *spread_outcome(connection, outcome, discussed - {finding.id})]


def _disagreement(connection: Connection, tickets: Tickets, tie: Tie) -> Disagreement:
    me = tickets.person_id
    mine = tie.votes_of(me)
    chosen = min(mine, key=lambda vote: (vote.round == Round.FIRST, vote.wording != tie.concern.card_id))
    is_proposed = chosen.round == Round.RESOLUTION
    (card,) = make_cards(connection, tickets, [Dealt(chosen.wording, Round.RESOLUTION)])
    # Another rater may have written down a guess at the arm.
    notes = blind_texts(connection, tie.concern.case_id, [vote.evidence or "" for vote in tie.votes], plain=False)
    opinions: list[Opinion] = []
    for vote, note in zip(tie.votes, notes, strict=True):
        opinion = Opinion(
            rater="You" if vote.rater == me else vote.name,
            is_proposal=vote.round == Round.RESOLUTION,
            verdict=vote.verdict,
            evidence=note,
            wording=vote.neutral_text if vote.round == Round.FIRST and vote.neutral_text != card.claim else None,
        )
        if opinion not in opinions:
            opinions.append(opinion)
    names = {vote.rater: vote.name for vote in tie.votes if vote.rater != me}
    return Disagreement(
        card=card,
        opinions=opinions,
        replaces=chosen.submission if is_proposed else None,
        proposal=OwnProposal.model_validate(chosen, from_attributes=True) if is_proposed else None,
        is_my_turn=tie.awaits(me),
        others=[name for rater, name in names.items() if rater in tie.present],
        departed=[name for rater, name in names.items() if rater not in tie.present],
    )
