"""On a case that is already rated, new cards plainly come from the new arm. Rated concerns are mixed in to hide it."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, literal, select

from reviewbench.domain.vocabulary import Round
from reviewbench.rating.eligibility import CLOSED_TO_ME
from reviewbench.store.derived.current_state import IS_ANSWER, IS_LIVE
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.tables import cases, concerns, findings, ratings
from reviewbench.support.hashing import digest

_EARLIER_WORDINGS = (
    select(concerns.c.id, concerns.c.case_id, findings.c.id.label("card_id"), literal(Round.DECOY.value).label("round"))
    .add_columns(cases.c.position, findings.c.key, (findings.c.id == concerns.c.card_id).label("was_the_card"))
    .add_columns(*findings.c["neutral_text", "path", "line"])
    .join_from(findings, concerns)
    .join(cases, cases.c.id == concerns.c.case_id)
    .where(IS_LIVE, findings.c.blinded, findings.c.confirmed, ~findings.c.late, (concerns.c.wanted == 0) | CLOSED_TO_ME)
)


def decoys_for(connection: Connection, person_id: int, cards: Sequence[AnyRow]) -> list[AnyRow]:
    """Enough decoys that, on each case, a card is no more likely to be late than not."""
    decoys = []
    for case_id in {card.case_id for card in cards if card.late and card.round == Round.FIRST}:
        query = select(findings.c.concern_id, findings.c.late, ratings.c.round).join_from(ratings, findings)
        mine = connection.execute(
            query.where(IS_ANSWER, ratings.c.person_id == person_id, findings.c.case_id == case_id)
        )
        answered = mine.all()
        used = {row.concern_id for row in answered if row.round == Round.DECOY}
        waiting = Counter(card.late for card in cards if card.case_id == case_id)
        needed = waiting[True] + sum(row.late for row in answered) - waiting[False] - len(used)

        unavailable = used | {card.id for card in cards}
        wordings = connection.execute(_EARLIER_WORDINGS.where(findings.c.case_id == case_id), {"me": person_id})
        # A wording that the rater has not seen makes the better decoy, so it comes last and wins.
        ordered = sorted(wordings, key=lambda row: (not row.was_the_card, row.key))
        by_concern = {row.id: row for row in ordered if row.id not in unavailable}
        decoys += sorted(by_concern.values(), key=lambda row: digest("decoy", person_id, row.key))[: max(0, needed)]
    return decoys


def has_enough_decoys(connection: Connection, case_id: int) -> bool:
    """Whether the case has as many earlier concerns as late ones, for those to hide among."""
    query = select(findings.c.late).join(concerns, concerns.c.card_id == findings.c.id)
    lateness = Counter(connection.scalars(query.where(concerns.c.case_id == case_id)))
    return lateness[False] >= lateness[True]
